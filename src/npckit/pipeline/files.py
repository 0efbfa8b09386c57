"""How the verbs take their inputs and guard their outputs."""

import os
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import TypeAlias

from npckit.anatomy.classify import renamed
from npckit.core.character import Character, Note
from npckit.core.clip import Clip
from npckit.core.errors import NpckitError
from npckit.core.references import pruned
from npckit.formats import load
from npckit.formats.bedrock import Dialect
from npckit.formats.frame import Frame
from npckit.formats.ogre.clips import NOTE as DIFFERENCE
from npckit.rigging.saving import written

Source: TypeAlias = Character | str | os.PathLike[str]

ADDED = "added"
# The gates hold these faults against a file that was read, but a result no longer has them.
_MENDED = ("weights", "influences", "finite")


def as_character(
    source: Source,
    *,
    units: str | float | None = None,
    up: str | None = None,
    front: str | None = None,
    dialect: Dialect = "blockbench",
) -> Character:
    """`source` itself, or the character in that file. The options are those of `load`."""
    if isinstance(source, Character):
        return Frame.parse(units=units, up=up, front=front).convert(source)
    if not isinstance(source, str | os.PathLike):
        raise NpckitError(
            f"a {type(source).__name__} is neither a path nor a character",
            hint="give one at a time; `merge` takes several as `merge(model, *files)`",
        )
    return load(source, units=units, up=up, front=front, dialect=dialect)


def check_output(output: str | os.PathLike[str], *inputs: Source) -> None:
    """Refuse an `output` that is one of the `inputs`, under any spelling or link."""
    target = Path(output)
    for source in inputs:
        file = source.source if isinstance(source, Character) else source
        if file and target.exists() and Path(file).exists() and target.samefile(file):
            raise NpckitError(
                "this is an input, and npckit overwrites none",
                file=target,
                hint="give the output another name",
            )


def as_names(names: Iterable[str]) -> list[str]:
    """`names` as a list. One name alone is one name, not its letters."""
    return [names] if isinstance(names, str) else list(names)


def deliver(character: Character, output: str | os.PathLike[str] | None) -> Character:
    """The result of a verb: saved, if there is an `output`, and no longer its input's file."""
    character = pruned(character) if output is None else written(character, output)
    notes = tuple(replace(n, id="mended") if n.id in _MENDED else n for n in character.notes)
    return replace(character, notes=notes, source=None if output is None else os.fspath(output))


def added(character: Character) -> list[str]:
    """The names of the clips that `merge` or `animate` has just given `character`."""
    return [note.where for note in character.notes if note.id == ADDED and note.where]


def pick_clip(character: Character, wish: str) -> tuple[Clip, str | None]:
    """The clip that `NAME` or `NEW=OLD` asks for, and its new name if it is to have one."""
    new, _, old = wish.partition("=")
    if not (new and old) or any(clip.name == wish for clip in character.clips):
        return character.clip(wish), None
    return character.clip(old), new


def renamed_clips(
    character: Character, wishes: Iterable[str] | None
) -> tuple[Character, list[str]]:
    """`character` with clips renamed as `wishes` ask, and the names of those asked for."""
    if wishes is None:
        return character, [clip.name for clip in character.clips]
    picked = dict(pick_clip(character, wish) for wish in as_names(wishes))
    names = [picked.get(clip) or clip.name for clip in character.clips]
    if twice := [name for name in names if names.count(name) > 1]:
        raise NpckitError(
            f'two clips would be called "{twice[0]}"',
            file=character.source,
            hint="choose another name",
        )
    clips = tuple(renamed(character, *pair) for pair in zip(character.clips, names, strict=True))
    return replace(character, clips=clips), [new or clip.name for clip, new in picked.items()]


def notes_of(others: Iterable[Character]) -> list[Note]:
    """What was guessed, lost or measured in reading the other files, under each one's name."""
    return [
        replace(note, message=f"{Path(other.source or other.name).name}: {note.message}")
        for other in others
        for note in other.notes
        if note.level != "info" or note.id == DIFFERENCE
    ]
