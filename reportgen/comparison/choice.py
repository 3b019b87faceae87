"""The facts about the models beside their results, and the smallest model that is as good as the best."""

from collections.abc import Mapping
from dataclasses import replace

from reportgen.comparison.leaderboard import Leaderboard
from reportgen.config.job import Job
from reportgen.errors import suggest
from reportgen.inputs.about import Facts, own_facts, read_facts
from reportgen.inputs.table import plain
from reportgen.results import Results
from reportgen.wording import amount, named, quoted


def with_about(job: Job, results: Results, board: Leaderboard) -> tuple[Results, Leaderboard]:
    """Applies `about` and `prefer`, if the job has them."""
    if not (job.config.about or job.config.prefer or own_facts(job)):
        return results, board
    facts = read_facts(job, list(results.models))
    models = {name: own.model_copy(update={"about": facts[name]}) for name, own in results.models.items()}
    verdict, prefer = results.verdict, job.config.prefer and _fact_called(job, job.config.prefer, facts)
    if prefer and (sizes := _sizes(job, prefer, facts, verdict.as_good or [])):
        choice = min(sizes, key=sizes.__getitem__)  # They come best first, which settles a tie.
        text = f"{verdict.text} {_sentence(prefer, sizes, choice)}"
        verdict = verdict.model_copy(update={"choice": choice, "text": text})
    board = replace(board, models=models, prefer=prefer, choice=verdict.choice)
    return results.model_copy(update={"models": models, "verdict": verdict}), board


def _fact_called(job: Job, typed: str, facts: Mapping[str, Facts]) -> str:
    """It is found as a column is, without regard to case, spacing or punctuation."""
    known = dict.fromkeys(name for own in facts.values() for name in own)
    alike = [typed] if typed in known else [name for name in known if plain(name) == plain(typed)]
    if len(alike) != 1:
        advice = suggest(typed, known) if known else "Give each model one under `about`."
        raise job.error("prefer", f"no model has a fact called {quoted(typed)}. {advice}")
    return alike[0]


def _sizes(job: Job, prefer: str, facts: Mapping[str, Facts], as_good: list[str]) -> dict[str, float]:
    sizes = {}
    for model in as_good:
        if not isinstance(size := facts[model].get(prefer), int | float):
            fault = "has none" if size is None else f"has {quoted(size)}, which is not a plain number"
            raise job.error(
                "prefer",
                f"choosing by {quoted(prefer)} needs it of every model that is as good as the best, and "
                f"{quoted(model)} {fault}. Give it one, with no unit.",
            )
        sizes[model] = size
    return sizes


def _sentence(prefer: str, sizes: Mapping[str, float], choice: str) -> str:
    leader, size = next(iter(sizes)), amount(sizes[choice])
    start = f"By {named(prefer)}, the smallest model that is as good as the best is {named(choice)}"
    if choice == leader:
        return f"{start} itself, at {size}."
    return f"{start}: {size}, against {amount(sizes[leader])} for {named(leader)}."
