"""The sections that the author keeps. Each is known by its title, in lower case and with hyphens."""

import re
from collections.abc import Sequence

from reportgen.config.job import Job
from reportgen.content import Section
from reportgen.errors import suggest
from reportgen.wording import quoted

_SAME_SECTION = {
    "calibration-and-gain": "calibration",
    "cumulative-gain": "calibration",
    "confusion": "confusion-matrices",
    "the-hardest-images": "where-the-models-differ-most",
}
"""Titles that follow the data, while a config must mean the same whatever the data."""


def section_name(title: str) -> str:
    """
    >>> section_name("Paired differences"), section_name("every_metric"), section_name("Cumulative gain")
    ('paired-differences', 'every-metric', 'calibration')
    """
    name = "-".join(re.findall(r"[^\W_]+", title.casefold()))
    return _SAME_SECTION.get(name, name)


def is_kept(job: Job, title: str) -> bool:
    return job.config.sections is None or section_name(title) in map(section_name, job.config.sections)


def chosen_sections(job: Job, sections: Sequence[Section], on_page_one: Sequence[Section]) -> list[Section]:
    """`sections` includes the empty ones, so that their names are known. Those on page one stay there."""
    if job.config.sections is None:
        return [section for section in sections if section.blocks]
    known = [section_name(section.title) for section in (*sections, *on_page_one) if section.title]
    for place, typed in enumerate(job.config.sections):
        if section_name(typed) not in known:
            raise job.error(
                ("sections", place),
                f"this report has no section {quoted(typed)}. {suggest(section_name(typed), known)}",
            )
    wanted = dict.fromkeys(map(section_name, job.config.sections))
    return [each for name in wanted for each in sections if each.blocks and section_name(each.title) == name]
