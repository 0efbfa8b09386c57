"""The CREDITS.md beside what `animate` writes: a section for each model of that folder."""

import re
from pathlib import Path

from npckit.core.attribution import notices
from npckit.core.character import Character, Note
from npckit.pipeline.markdown import plain, verbatim
from npckit.storage.atomic import write_bytes
from npckit.storage.files import fold, read_bytes, sha256

_OPENS = b"<!-- npckit animate replaces this section: "
_CLOSES = b"<!-- end of section -->"


def write_credits(character: Character, model: Path) -> list[Note]:
    """Write the attribution of `character` beside its file, `model`, if it has any.

    Only that model's own section changes. A CREDITS.md that has no such section is the user's,
    so the credits then go in a file named after the model.
    """
    if not (texts := notices(character)):
        return []
    opens = _OPENS + sha256(bytes(Path(fold(model.name))))[:12].encode() + b" -->"
    text = "\n\n".join((f"## {plain(model.name)}", *map(verbatim, texts)))
    section = b"\n".join((opens, text.encode(errors="backslashreplace"), _CLOSES))
    pages = (model.with_name("CREDITS.md"), model.with_name(f"{model.stem}.CREDITS.md"))
    for page in pages:
        old = read_bytes(page) if page.exists() else None
        if old is None or _OPENS in old:
            own = re.escape(opens) + b"(?:(?!%s).)*?%s" % (_OPENS, _CLOSES)
            new, found = re.subn(own, lambda _: section, old or b"# Credits\n", flags=re.DOTALL)
            write_bytes(page, new if found else b"%s\n%s\n" % (new, section))
            return [Note("credits", f"the credits are in the model, and in {page.name}", "info")]
    return [Note("credits", "the credits are only in the model, as both pages for them are yours")]
