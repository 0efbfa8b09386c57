"""The one reader of XML. It expands no entity and opens no other file."""

import os
import re
from contextlib import suppress
from xml.parsers import expat

from npckit.core.errors import NpckitError
from npckit.storage.text import decode_text


def xml_text(data: bytes, file: str | os.PathLike[str] | None, *, legacy: bool = False) -> str:
    """The text of `data`, less its declaration. `legacy` is as for `decode_text`.

    Editors leave a declaration as it was, so it counts only where the file is not Unicode.
    """
    return re.sub(r"<\?xml\s[^<>\n]*\?>", "", _decoded(data, file, legacy), count=1)


def feed(parser: expat.XMLParserType, text: str) -> None:
    """Run `parser`, which has the caller's element handlers, over a whole document."""

    def refuse(name: str, *_: object) -> None:
        raise NpckitError(
            f'it declares the entity "{name}", and npckit expands none',
            place=f"line {parser.CurrentLineNumber}",
            hint="write its text where it is used, and remove the <!DOCTYPE>",
        )

    parser.EntityDeclHandler = refuse
    try:
        parser.Parse(text, True)
    except expat.ExpatError as error:
        raise NpckitError(
            f"this is not valid XML: {expat.ErrorString(error.code)}",
            place=f"line {error.lineno}",
            hint="check that tags are closed, values are in quotes, and & is written &amp;",
        ) from None


def _decoded(data: bytes, file: str | os.PathLike[str] | None, legacy: bool) -> str:
    try:
        return decode_text(data, file)
    except NpckitError:
        if declared := re.match(rb"""<\?xml[^>]*encoding\s*=\s*["']([\w-]+)""", data):
            with suppress(LookupError, ValueError):
                return decode_text(data.decode(declared[1].decode()).encode(), file)
        return decode_text(data, file, legacy=legacy)
