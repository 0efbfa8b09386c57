"""Parsing TOML and JSON as people write them."""

import json
import os
import re
import tomllib
from typing import Any

from npckit.core.errors import NpckitError

File = str | os.PathLike[str] | None

# A string or a comment that is never closed matches too, or each opening would scan to the end.
_STRING = r'"(?:[^"\\\n]|\\.)*+"?'
_COMMENT = re.compile(rf"({_STRING}|/\*(?!.*?\*/).*)|//[^\n]*|/\*.*?\*/", re.DOTALL)
_TRAILING_COMMA = re.compile(rf"({_STRING})|,(?=\s*+[\]}}])")
# tomllib takes quadratic time over the parts of a dotted key.
_LONG_KEY = re.compile(rf"(?:\.[ \t]*+(?:[\w-]++|{_STRING}|'[^'\n]*+')[ \t]*+){{200}}")
_TOML_PLACE = re.compile(r"(.*) \(at (line (\d+), column \d+|end of document)\)", re.DOTALL)
# A Windows path such as "models\new\tank.glb" is valid in both syntaxes, but holds a line feed.
BACKSLASH_HINT = "in double quotes a backslash starts an escape: write paths with / instead"


def parse_json(text: str, file: File) -> Any:
    """JSON, which may have comments and trailing commas. A key given twice is an error."""

    def table(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        found: dict[str, Any] = {}
        for key, value in pairs:
            if key in found:
                raise NpckitError(f'the key "{key}" is given twice', file=file, hint="remove one")
            found[key] = value
        return found

    plain = strict_json(text)
    try:
        return json.loads(plain, object_pairs_hook=table)
    except json.JSONDecodeError as error:
        raise NpckitError(
            f"this is not valid JSON: {error.msg.removesuffix(' at')}",
            file=file,
            place=f"line {error.lineno}, column {error.colno}",
            hint=_hint(text, error.lineno, error.msg),
        ) from error
    except (RecursionError, ValueError) as error:
        raise _excessive(file) from error


def strict_json(text: str) -> str:
    """`text` with spaces for comments and trailing commas, so that lines and columns stay true."""

    def blank(match: re.Match[str]) -> str:
        return match[1] or re.sub(r"[^\n]", " ", match[0])

    return _TRAILING_COMMA.sub(blank, _COMMENT.sub(blank, text))


def parse_toml(text: str, file: File) -> dict[str, Any]:
    """TOML 1.0."""
    if _LONG_KEY.search(text):
        raise _excessive(file)
    try:
        return tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        found = _TOML_PLACE.fullmatch(str(error))
        cause, place, line = found.groups() if found else (str(error), None, None)
        raise NpckitError(
            f"this is not valid TOML: {cause}",
            file=file,
            place=place,
            hint=_hint(text, int(line or text.rstrip().count("\n") + 1), str(cause)),
        ) from error
    except (RecursionError, ValueError) as error:
        raise _excessive(file) from error


def _hint(text: str, number: int, cause: str) -> str:
    line = text.split("\n")[number - 1].strip()
    if "\\" in line and re.search("escape|hex|Unicode", cause):
        return BACKSLASH_HINT
    if re.search("[\u201c\u201d\u2018\u2019]", line):
        return 'the line has curly quotes: use straight ones (")'
    if "\u00a0" in text.split("\n")[number - 1]:
        return "the line has a no-break space: type it again with ordinary spaces"
    return f"correct it at or before: {line[:100]}" if line else "check its quotes and brackets"


def _excessive(file: File) -> NpckitError:
    return NpckitError(
        "this is nested too deeply, or holds a number that is too long",
        file=file,
        hint="check that it is the right file",
    )
