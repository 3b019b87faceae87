"""How each model's scores are spread."""

from collections.abc import Mapping

import numpy as np

from reportgen.comparison.board import Board
from reportgen.content import Chart, Guide, Key, Line, Panels, Section
from reportgen.metrics.sketches.binary import ScoreSketch
from reportgen.wording import named


def distributions(board: Board, sketches: Mapping[str, ScoreSketch], classes: list[str]) -> Section:
    charts = []
    for place, (model, sketch) in enumerate(sketches.items(), 1):
        edges, (positives, negatives) = sketch.scale.orient(sketch.edges), sketch.bars
        top, threshold = 1.05 * float(max(positives.max(), negatives.max())), board.models[model].threshold
        inside = threshold is not None and edges.min() <= threshold <= edges.max()
        charts.append(
            Chart(
                f"scores-{place}",
                "",
                "Score",
                "Share of class",
                [
                    Line(edges, np.append(shares, shares[-1]), owner, "post", filled=True)
                    for shares, owner in ((negatives, None), (positives, model))
                ],
                guides=[Guide((threshold, 0), (threshold, top))] if threshold is not None and inside else [],
                legend=[Key("Positives", model, "area"), Key("Negatives", None, "area")],
                x_limits=(float(edges.min()), float(edges.max())),
                y_limits=(0, top),
                size="third",
                model=model,
            )
        )
    caption = (
        f"The less the positives (“{named(classes[1])}”) and the negatives overlap, the better. "
        "An upright line marks the threshold."
    )
    return Section("Score distributions", [Panels(charts, caption)] if charts else [])
