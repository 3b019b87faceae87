"""Writing the formats that were asked for. Only what a format needs is imported."""

from collections.abc import Collection
from dataclasses import dataclass, field
from pathlib import Path

from reportgen.errors import ReportgenError
from reportgen.evaluation import Evaluation
from reportgen.parallel import Progress
from reportgen.report.folder import write_folder
from reportgen.report.junit import render_junit
from reportgen.report.markdown import render_markdown
from reportgen.report.printer import Printer
from reportgen.report.spreadsheet import render_csv
from reportgen.signatures import FILE_NAMES


@dataclass
class Outcome:
    evaluation: Evaluation
    written: list[Path] = field(default_factory=list)
    removed: list[Path] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    failure: ReportgenError | None = None
    """Why a format is missing. The others are still worth writing."""

    def warn_of_glyphs(self, missing: Collection[str], where: str) -> None:
        if missing:
            self.warnings.append(
                f"No installed font has {' '.join(sorted(missing)[:10])}, so there are boxes in {where}. Install Noto "
                "fonts (on Debian and Ubuntu: fonts-noto-core, fonts-noto-cjk and fonts-noto-color-emoji)."
            )


def write_report(
    evaluation: Evaluation,
    folder: Path,
    formats: Collection[str],
    printer: Printer | None,
    progress: Progress,
    *,
    strict: bool = False,
) -> Outcome:
    results, outcome = evaluation.results, Outcome(evaluation)
    texts = {"json": results.to_json()}
    if "html" in formats or printer:
        progress("Drawing", 0, None)
        from reportgen.report.html import Html

        html = Html(evaluation)
        if printer:
            printer.begin(html.for_print(), texts["json"], results.provenance.time)
            drawn = html.figures()
        if "html" in formats:
            texts["html"] = html.for_screen()
    if "csv" in formats:
        texts["csv"] = render_csv(results)
    if "md" in formats:
        texts["md"] = render_markdown(evaluation)
    if "tex" in formats:
        from reportgen.report.tex import render_tex

        texts["tex"] = render_tex(evaluation)
    if "junit" in formats:
        texts["junit"] = render_junit(results, strict=strict)
    figures: dict[str, bytes] = {}
    if "figures" in formats:
        progress("Drawing the figures", 0, None)
        from reportgen.report.figure_files import figure_files

        figures, missing = figure_files(evaluation)
        outcome.warn_of_glyphs(missing, "the PDF and PNG figures")
    made = {kind: text.encode() for kind, text in texts.items()}
    if printer:
        progress("Laying out the PDF", 0, None)
        try:
            made["pdf"], missing = printer.finish(drawn)
            outcome.warn_of_glyphs(missing, "report.pdf")
        except ReportgenError as failure:
            outcome.failure = failure
    files = {name: made[kind] for kind, name in FILE_NAMES.items() if kind in formats and kind in made} | figures
    outcome.removed = write_folder(folder, files, evaluation.job.inputs) if files else []
    outcome.written = [folder / name for name in files]
    return outcome
