"""CREDITS.md: whose work a character is made from, with the licence texts."""

from collections.abc import Sequence
from dataclasses import dataclass

from npckit.core.character import Note
from npckit.pipeline.builds.folders import SIGNATURE
from npckit.pipeline.markdown import plain, verbatim
from npckit.pipeline.recipes.reading import Recipe
from npckit.storage.files import read_bytes, relative
from npckit.storage.manifest import CreditRecord
from npckit.storage.text import code_page_guesses, decode_text


@dataclass(frozen=True)
class Credit:
    """A credit and the `text` of its licence, where the recipe names a file, with `notes`."""

    record: CreditRecord
    text: str | None
    notes: tuple[Note, ...]


def read_credits(recipe: Recipe) -> list[Credit]:
    """The recipe's credits. One with the title and author of an earlier one takes its place."""
    document = recipe.document
    credits = {}
    for index, stated in enumerate(recipe.keys.credits):
        fields, text, notes = stated.model_dump(), None, list[Note]()
        if stated.license_file:
            with document.at("credits", index, "license_file"), code_page_guesses() as guesses:
                path = document.path("credits", index, "license_file")
                text = decode_text(read_bytes(path), path, legacy=True)
            name = fields["license_file"] = relative(path, document.file.parent)
            notes = [Note("code_page", f"{name}: {guess}", "guess") for guess in guesses]
        credits[stated.title, stated.author] = Credit(CreditRecord(**fields), text, tuple(notes))
    return list(credits.values())


def credits_page(name: str, credits: Sequence[Credit], notices: Sequence[str]) -> str:
    """The text of CREDITS.md. `notices` are the attribution that the source files hold."""
    blocks = [f"# Credits for {plain(name)}"]
    if not credits:
        blocks.append("The recipe has no `[[credits]]`. Check the licences of its source files.")
    for credit in credits:
        record = credit.record
        facts = {"Author": record.author, "Licence": record.license, "Source": record.url}
        blocks += [
            f"## {plain(record.title)}",
            "\n".join(f"- {label}: {plain(fact)}" for label, fact in facts.items() if fact),
            verbatim(credit.text) if credit.text else "",
        ]
    if notices:
        blocks += ["## Notices in the source files", *map(verbatim, notices)]
    return "\n\n".join([*filter(None, blocks), SIGNATURE])
