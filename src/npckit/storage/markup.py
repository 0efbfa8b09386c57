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
    text = decode_text(data, file, legacy=legacy, declared=_declared(data))
    return re.sub(r"<\?xml\s[^<>\n]*\?>", "", text, count=1)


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


def _declared(data: bytes) -> str | None:
    """The code page that the declaration names, if Python has it."""
    if found := re.match(rb"""<\?xml[^>]*encoding\s*=\s*["'](?!(?i:utf))([\w-]+)""", data):
        with suppress(LookupError, ValueError):
            b"<".decode(name := found[1].decode(), "replace")
            return name
    return None
