"""s3:// and gs:// paths as text. Credentials in one are refused, so that no output or message can repeat them.

An object is located at a `Path` such as /s3:/bucket/key, which has parts and endings as any other does, and holds
nothing that must not be pickled. Only `stores.py` can read it.
"""

import re
from pathlib import Path
from urllib.parse import quote, unquote

from reportgen.errors import InputError

CREDENTIALS = (
    "a URI may hold no credentials, and no options but region, endpoint_override and scheme. "
    "Put credentials in the environment, as in AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY."
)

# A `Path` has lost one of the two slashes.
_START = re.compile(r"(?i)(s3|gs):/+")
_OTHER_START = re.compile(r"(?i)([a-z][a-z0-9+.-]+)://")
_LOCATED = re.compile(r"/(s3|gs):([^/]*)/(.+)", re.DOTALL)
_OPTION = r"(?:region|endpoint_override|scheme)=(?:[\w.:/-]|%3[Aa]|%2[Ff])+"
_OPTIONS = rf"\?{_OPTION}(?:&{_OPTION})*"
_WITH_SECRET = re.compile(
    r"\b(?i:s3[an]?|gc?s):/++"
    r"(?:[\w.%+=-]*+(?:@|:[^\s*)])"  # A user where the bucket should be.
    r"|[^\s:]*+:[^\s@]*+@"  # A user with a slash in it, or one in the endpoint.
    rf"|[^\s?\]]*+(?!{_OPTIONS}(?:$|[\s,)\]}}'\"`]))\?\w).*",
    re.DOTALL,
)


def is_uri(path: str | Path) -> bool:
    """Of a path as the user gave it."""
    return bool(_START.match(str(path)))


def is_remote(located: Path) -> bool:
    return bool(_LOCATED.match(located.as_posix()))


def without_credentials(text: str) -> str:
    """Nothing says where a secret ends, so the rest of the text goes too.

    >>> without_credentials("see s3://key:se/cret@bucket/a.csv"), without_credentials("s3://bucket/a@2.csv?region=x")
    ('see …', 's3://bucket/a@2.csv?region=x')
    """
    return _WITH_SECRET.sub("…", text)


def split_options(path: str) -> tuple[str, str]:
    """
    >>> split_options("s3://bucket/*.csv?region=eu-west-1"), split_options("seed?.csv")
    (('s3://bucket/*.csv', '?region=eu-west-1'), ('seed?.csv', ''))
    """
    bare, mark, options = path.partition("?") if is_uri(path) else (path, "", "")
    return bare, mark + options


def check_uri(path: str) -> None:
    """Any local path passes. No message quotes the path, which may hold a secret of a kind that is not known."""
    bare, options = split_options(path)
    if start := _START.match(bare):
        if _WITH_SECRET.match(path) or (options and not re.fullmatch(_OPTIONS, options)):
            raise InputError(CREDENTIALS)
        if not re.fullmatch(r"\w[\w.-]*", bare[start.end() :].partition("/")[0], re.ASCII):
            raise InputError("a URI must start with the name of one bucket, with no wildcard or placeholder in it.")
    elif other := _OTHER_START.match(path):
        raise InputError(f"{other[1]} URIs are not read. Give a local path, or a URI that starts with s3 or gs.")


def located(uri: str) -> Path:
    """
    >>> located("s3://bucket/a.csv?scheme=http").as_posix()
    '/s3:scheme%3Dhttp/bucket/a.csv'
    """
    bare, options = split_options(uri)
    scheme, _, key = bare.partition(":")
    return Path(f"/{scheme.lower()}:{quote(options[1:], safe='')}/{key}")


def address(path: Path) -> tuple[str, str, str]:
    """A located object's scheme, its options, and its bucket and key."""
    parts = _LOCATED.match(path.as_posix())
    assert parts
    return parts[1], unquote(parts[2]), parts[3]


def spelt(path: Path) -> str:
    """A located path as a user would write it."""
    return "{0}://{2}".format(*address(path)) if is_remote(path) else str(path)


def only_local(what: str) -> str:
    return f"{what} cannot be a URI: only tables are read from S3 and Google Cloud Storage. Give a local path."
