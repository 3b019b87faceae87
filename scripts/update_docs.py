"""Rewrite the tables in docs/ that come from the code: the config's keys and the metrics. A test keeps them current."""

import re
from pathlib import Path
from typing import Literal, get_args, get_origin

from reportgen.config import schema
from reportgen.config.metric_names import parse_metric
from reportgen.tasks.start import task_class

DOCS = Path(__file__).parent.parent / "docs"
DEFAULTS = schema.Config(models={"a": "a.csv"})
TASKS = {name: task_class(name) for name in get_args(schema.TaskName)}


def choices(annotation):
    if get_origin(annotation) is Literal:
        return list(get_args(annotation))
    return [choice for argument in get_args(annotation) for choice in choices(argument)]


def keys_table(section):
    yield "| Key | Meaning | Default |\n|---|---|---|"
    for key, field in section.model_fields.items():
        listed = ", ".join(f"`{choice}`" for choice in choices(field.annotation)) if key != "threshold" else ""
        default = ", ".join(field.default) if isinstance(field.default, list) else field.default
        shown = f"`{default}`" if default and isinstance(default, str | int | float) else ""
        yield f"| `{key}` | {f'{listed}. ' * bool(listed)}{field.description} | {shown} |"


def metrics_table(metrics):
    yield "| Key | Better | Definition, at the default settings |\n|---|---|---|"
    for key, metric in metrics.items():
        meaning = "F1, with recall counting `beta` times as much as precision." if key == "fbeta" else metric.meaning
        yield f"| `{key}` | {metric.better} | {meaning} |"


def nameable(task):
    return {key: task.named_metric(DEFAULTS, parse_metric(key)) for key in task.nameable}


def options_table():
    yield "| Task | Further keys |\n|---|---|"
    for name, task in TASKS.items():
        yield f"| `{name}` | {', '.join(f'`{key}`' for key in task.options)} |"


def table(marker):
    if marker == "options":
        return options_table()
    if marker in TASKS:
        return metrics_table(TASKS[marker].catalogue(DEFAULTS))
    if marker.startswith("named_"):
        return metrics_table(nameable(TASKS[marker.removeprefix("named_")]))
    return keys_table(getattr(schema, marker))


def updated(text):
    def between_markers(match):
        return "\n".join([f"<!-- {match[1]} -->", *table(match[1]), "<!-- end -->"])

    return re.sub(r"(?s)<!-- (\w+) -->.*?<!-- end -->", between_markers, text)


if __name__ == "__main__":
    for page in DOCS.glob("*.md"):
        page.write_text(updated(page.read_text("utf-8")), "utf-8")
