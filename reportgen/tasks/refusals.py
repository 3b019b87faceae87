"""Settings and results that a task refuses."""

from reportgen.comparison.board import Board
from reportgen.config.job import Job


def refuse_keys(job: Job, task: str, *keys: str) -> None:
    """A setting that would do nothing is an error, since whoever wrote it expects it to count."""
    for key in keys:
        message = f"`{key}` does not apply to a {task} task. Remove it, or set `task`."
        if key in job.config.model_dump(exclude_defaults=True, include={key}):
            raise job.error(key, message)
        for name, model in job.config.models.items():
            if key in model.model_dump(exclude_defaults=True, include={key}):
                raise job.error(("models", name, key), message)


def refuse_negative_focus(job: Job) -> None:
    if job.config.focus == "negative":
        raise job.error("focus", "`focus: negative` needs a binary task. Use `positive` or `both`.")


def refuse_inverted_scores(job: Job, board: Board, key: str, cause: str) -> None:
    """Ranking scores that point the wrong way would crown the worst model, and flipping them would be a guess."""
    highs = {name: board.value(name, key).high for name in board.values(key)}
    unstated = all(job.setting(name, "direction") is None for name in highs)
    if highs and unstated and all(high is not None and high < 0.5 for high in highs.values()):
        raise job.error(
            "models",
            f"every model ranks clearly worse than guessing (AUROC {max(board.values(key).values()):.3f} at best), so "
            f"{cause}. Set `direction: lower` if low scores mean positive, or `direction: higher` to take them as "
            "they are.",
        )
