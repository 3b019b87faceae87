"""Settling what a model's scores mean."""

import numpy as np

from reportgen.inputs.dataset import Output
from reportgen.inputs.roles.class_scores import all_within_unit
from reportgen.inputs.roles.source import Source
from reportgen.metrics.arrays import Floats
from reportgen.metrics.scores.scale import Scale


def scored(source: Source, scores: Floats) -> Output:
    stated, within = source.scale, all_within_unit(scores)
    if stated == "probability" and not within:
        cell = int(np.argmax((scores < 0) | (scores > 1)))
        raise source.table.error(
            f"the score {float(scores.flat[cell])!r} is not a probability. Mend it, or set `scale` to `logit` or "
            "`raw`.",
            cell // (scores.size // len(scores)),
        )
    scale = Scale(stated or ("probability" if within else "raw"), source.lower)
    return Output(scale.orient(scores), None, scale)
