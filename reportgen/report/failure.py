"""A nightly run that ends in an error says so in summary.md and gate.xml, so that nobody posts the last night's."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from reportgen.config.uris import is_uri, without_credentials
from reportgen.errors import CLUSTER_ADVICE, ReportgenError, describe
from reportgen.report.folder import AmongInputs, replace_own
from reportgen.signatures import FILE_NAMES, SIGNATURE
from reportgen.wording import day, printable

_FROM_THE_DATA = r"(?<!column )(?<!\w)'(?=\S).*'(?!\w)|(?<=/)[^/:]+(?=\.(png|tiff?|bmp|jpe?g|npy)\b)"
"""What an error quotes from a file, and the names of images. Any of it may be an id."""
_NIGHTLY = rb'\n\*\*Gate |Since the last run|classname="gate"'


@contextmanager
def errors_posted(
    sources: Sequence[str], assignments: Sequence[str], options: Mapping[str, Any], output: Path | None
) -> Iterator[None]:
    """It takes what `load_job` does, since the error may be that there is no valid job."""
    try:
        yield
    except AmongInputs:
        raise
    except BaseException as error:
        with suppress(ReportgenError, OSError, ValueError):
            _post(describe(error), sources, assignments, options, output)
        raise


def _settings(config: Path | None, assignments: Sequence[str], options: Mapping[str, Any]) -> dict[str, Any]:
    """As far as they can be read. In a config that is not valid YAML, a line that is valid on its own counts."""
    from reportgen.config.document import MAX_BYTES, Document, read_document

    document = Document("")
    try:
        document = read_document(config) if config else document
    except ReportgenError:
        import yaml

        text = config.read_bytes()[:MAX_BYTES].decode("utf-8-sig", "replace") if config and config.is_file() else ""
        for line in re.findall(r"(?m)^(?:output|history|formats|title):.*", text):
            with suppress(yaml.YAMLError):
                document.tree |= yaml.load(line.replace(":", ": ", 1), yaml.BaseLoader)  # It makes only text.
    document.tree |= {key: value for key, value in options.items() if value is not None}
    for assignment in assignments:
        with suppress(ReportgenError):
            document.override(assignment)
    return document.tree


def _post(
    message: str, sources: Sequence[str], assignments: Sequence[str], options: Mapping[str, Any], output: Path | None
) -> None:
    from reportgen.config.job import DEFAULT_TITLE, is_config, output_folder
    from reportgen.config.privacy import without_folders
    from reportgen.report.escaping import escaped
    from reportgen.report.junit import junit

    config = next((path for path in map(Path, sources) if is_config(path) and not is_uri(path)), None)
    tree = _settings(config, assignments, options)
    folder = output or output_folder(config, str(tree.get("output") or ""))
    there = [kind for kind in ("md", "junit") if (folder / FILE_NAMES[kind]).is_file()]
    # A config that cannot be read, or whose `gate` is misspelt, leaves the last outputs to say that it had one.
    said = b"".join((folder / FILE_NAMES[kind]).read_bytes() for kind in there)
    if not (tree.get("gate") or tree.get("history") or re.search(_NIGHTLY, said)):
        return
    title = without_credentials(str(tree.get("title") or (config.stem if config else DEFAULT_TITLE)))[:300]
    formats = re.findall(r"\w+", " ".join(_texts(tree.get("formats", "md"))))
    message = without_folders(message, [*sources, str(folder), f"{Path.cwd()}/", *_texts(tree)])
    of_config = message.startswith("--set") or (config and config.name in message.partition(": ")[0])
    if not (of_config or str(tree.get("show_ids")).lower() in ("true", "yes")):
        message = CLUSTER_ADVICE.join(re.sub(_FROM_THE_DATA, "…", part) for part in message.split(CLUSTER_ADVICE))
    headline = f"The run of {day(datetime.now(UTC).isoformat())} ended in an error, so nothing was checked."
    texts = {
        "md": f"# {escaped(title)}\n\n**Gate not run.** {headline}\n\n{escaped(message)}\n\n{SIGNATURE}\n",
        "junit": junit(title, [("run", "error", printable(message))]),
    }
    replace_own(
        folder, {FILE_NAMES[kind]: text.encode() for kind, text in texts.items() if kind in there or kind in formats}
    )


def _texts(value: object) -> list[str]:
    """Any of a config's values may be a path."""
    if isinstance(value, dict | list):
        return [text for each in (value.values() if isinstance(value, dict) else value) for text in _texts(each)]
    return [str(value)]
