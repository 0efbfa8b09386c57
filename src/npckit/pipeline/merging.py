"""`merge`: adding clips from other files to a character."""

import os
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace

from npckit.anatomy.classify import renamed
from npckit.anatomy.kinds import is_generic
from npckit.core.attribution import crediting
from npckit.core.character import Character, Note
from npckit.core.clip import Clip
from npckit.core.errors import NpckitError
from npckit.core.names import unique
from npckit.formats.registry import glb_path
from npckit.mesh.simplify import simplify
from npckit.motion.adopt import Adoption
from npckit.motion.finish.placing import Root
from npckit.motion.finish.repair import RepairOptions
from npckit.pipeline.files import (
    Source,
    as_character,
    as_names,
    check_output,
    deliver,
    notes_of,
    pick_clip,
)
from npckit.pipeline.fixing import finish_standing
from npckit.rigging.stand import stand

# A take by its source's place among the sources, and the name that the user gave it, if any.
_Choice = tuple[int, Clip, str | None]


def merge(
    model: Source,
    *sources: Source,
    output: str | os.PathLike[str] | None = None,
    clips: Iterable[str] | None = None,
    fix: bool = True,
    root: Root | None = None,
    units: str | float | None = None,
    up: str | None = None,
    front: str | None = None,
    height: float | None = None,
    triangles: int | None = None,
) -> Character:
    """`model` with clips of the `sources`: copied where the rigs agree, else retargeted.

    A take that has no name, a generic one (`mixamo.com`) or one that clashes is named after its
    file. The result has an `added` note for each. The model's own clips stay as they are.

    Args:
        output: where to save the result too.
        clips: the clips to take, as `NAME` or `NEW=OLD`; all of them if None. `NEW` may be a
            clip of the model, which is then replaced.
        fix: repair the new clips, as `fix` does.
        root: as for `fix`.
        units, up, front: describe the sources, as for `load`.
        height: scale the result to stand so many metres tall.
        triangles: reduce the result to at most so many.
    """
    if not sources:
        raise NpckitError("there is no file to take clips from", hint="name one after the model")
    if root is not None and not fix:
        raise NpckitError(
            "only the repair moves a clip's travel", hint="leave out `root`, or repair"
        )
    if output is not None:
        check_output(glb_path(output), model, *sources)
    character = as_character(model)
    if not len(character.skeleton):
        raise NpckitError(
            "it has no skeleton for clips to move",
            file=character.source,
            hint="`npckit rig` gives it one",
        )
    if fix and not character.meshes:
        raise NpckitError(
            "it has no surface to repair clips on",
            file=character.source,
            hint="give the model first, then files of clips; or turn the repair off (--no-fix)",
        )
    if triangles is not None:
        character = simplify(character, triangles)
    donors = [as_character(source, units=units, up=up, front=front) for source in sources]
    chosen = _chosen(donors, clips)
    names = _names(character, donors, chosen)
    adoptions = [Adoption(donor, character) for donor in donors]
    added = {
        name: renamed(character, adoptions[index].adopt(take), name)
        for name, (index, take, _) in zip(names, chosen, strict=True)
    }
    notes = [*notes_of(donors), *(note for adoption in adoptions for note in adoption.notes)]
    for name, (index, take, _) in zip(names, chosen, strict=True):
        message = f'"{name}" is the take "{take.name}" of {donors[index].name}'
        notes.append(Note("added", message, "info", where=name))
    notes += [
        Note("replaced", f'the model\'s own "{clip.name}" was replaced', where=clip.name)
        for clip in character.clips
        if clip.name in added
    ]
    merged = {clip.name: clip for clip in character.clips} | added
    # Given to `merge`, an option of the model's notes would describe the sources instead.
    earlier = tuple(note.advised() for note in character.notes if note.id != "added")
    character = replace(character, clips=tuple(merged.values()), notes=earlier).noting(*notes)
    character = crediting(character, (donors[index] for index, _, _ in chosen))
    if height is not None:
        character = stand(character, height=height)
    if fix:
        character = finish_standing(
            character, dict.fromkeys(added, RepairOptions(root=root)), height
        )
    return deliver(character, output)


def _chosen(donors: Sequence[Character], wishes: Iterable[str] | None) -> list[_Choice]:
    for donor in donors:
        if not donor.clips:
            raise NpckitError(
                "it has no clips",
                file=donor.source,
                hint="give the model first, then files of clips",
            )
    if wishes is None:
        return [(index, clip, None) for index, donor in enumerate(donors) for clip in donor.clips]
    chosen: list[_Choice] = []
    for wish in as_names(wishes):
        found, errors = [], []
        for index, donor in enumerate(donors):
            try:
                found.append((index, *_pick(donor, wish)))
            except NpckitError as error:
                errors.append(error)
        if not found:
            raise next((e for e in errors if "did you mean" in (e.hint or "")), errors[0])
        if len(found) > 1 and found[0][2]:
            files = " and ".join(donors[index].name for index, _, _ in found)
            raise NpckitError(
                f'"{wish}" could mean a clip of {files}', hint="merge one file at a time"
            )
        chosen += found
    return list(dict.fromkeys(chosen))


def _pick(donor: Character, wish: str) -> tuple[Clip, str | None]:
    """As `pick_clip`; the only take of a file also answers to the file's name."""
    new, _, old = wish.rpartition("=")
    if len(donor.clips) == 1 and old.casefold() == donor.name.casefold():
        return donor.clips[0], new or donor.name
    return pick_clip(donor, wish)


def _names(model: Character, donors: Sequence[Character], chosen: Sequence[_Choice]) -> list[str]:
    stated = [given for _, _, given in chosen if given]
    if twice := [name for name, count in Counter(stated).items() if count > 1]:
        raise NpckitError(f'two clips would be called "{twice[0]}"', hint="choose another name")
    own = [clip.name for clip in model.clips]
    uses = Counter([*own, *(given or take.name for _, take, given in chosen)])
    wanted = []
    for index, take, given in chosen:
        donor, generic = donors[index], is_generic(take.name)
        if given is None and not generic and uses[take.name] == 1:
            wanted.append(take.name)
        elif given is None:
            # In a file of many takes, the file's name alone would not say which this is.
            alone = generic or len(donor.clips) == 1
            wanted.append(donor.name if alone else f"{donor.name}_{take.name.split('|')[-1]}")
    free = iter(unique(wanted, taken=[*own, *stated]))
    return [given or next(free) for _, _, given in chosen]
