"""Reading one score a row from each file."""

from dataclasses import replace

import pyarrow.compute as pc

from reportgen.arrays import Floats
from reportgen.config.job import Job
from reportgen.inputs.assemble import assemble
from reportgen.inputs.columns.ids import first_repeat
from reportgen.inputs.columns.numbers import numbers, refuse_huge
from reportgen.inputs.dataset import Dataset, Output
from reportgen.inputs.roles.source import LESSER_NAMES, Source, Sources
from reportgen.inputs.table import is_text

EXAMPLE_IDS = ("doc_id", "example_id", "item_id", "prompt_id", "question_id", "sample_id")


def refuse_other_settings(job: Job) -> None:
    config = job.config
    if config.truth and config.truth.columns.label:
        raise job.error("truth", "a scores task has no truth. Pass None in its place, or remove `task`.")
    for name, model in config.models.items():
        if model.direction:
            raise job.error(("models", name, "direction"), "all scores need one `direction`. Set it at the top level.")
    for role in filter(config.names_column, ("label", "prediction", "confidence")):
        raise job.error(("columns", role), f"a scores task has no {role}. Use `columns: {{score: NAME}}`.")


def read_scores(sources: Sources) -> Dataset:
    sources = sources.map(_with_score, truth=False)
    if not any({"id", "group"} & source.roles.keys() for source in sources.test_set):
        for source in sources.runs:
            _refuse_repeated_examples(source)
    return assemble(sources, {}, {source: Output(_scores(source)) for source in sources.runs})


def _with_score(source: Source) -> Source:
    spare = source.spare()
    source = source.with_usual("score", *(source.called(*LESSER_NAMES["score"]) or (spare if len(spare) == 1 else [])))
    if len(source.roles.get("score", ())) != 1:
        raise source.lacks("the scores", "score")
    return source


def _refuse_repeated_examples(source: Source) -> None:
    """They would pass for independent rows, and might be scored in different ways."""
    table = source.table
    for at in source.called(*EXAMPLE_IDS):
        if repeat := first_repeat(table.column(at)):
            raise table.error(
                f"{table.title(at)} has the same value on {table.place(repeat[1])}. If these are several answers to "
                f"one example, set {source.naming(group=table.names[at])}. Otherwise pick some rows with "
                "`where: {NAME: VALUE}`.",
                repeat[0],
            )


def _scores(source: Source) -> Floats:
    """True and false count as 1 and 0."""
    table, at = source.table, source.roles["score"][0]
    column = table.column(at)
    if is_text(column) and pc.any(pc.ends_with(column, "e", ignore_case=True)).as_py():
        for word, digit in (("true", "1"), ("false", "0")):
            column = pc.replace_substring_regex(column, rf"(?i)^\s*{word}$", digit)
        table = replace(table, fetch=lambda _: column, _fetched={})
    return refuse_huge(table, numbers(table, at))
