"""The verb `animate`."""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TypeAlias

from npckit.anatomy.infer import rig_of
from npckit.anatomy.kinds import idle_clip
from npckit.core.attribution import crediting, with_notices
from npckit.core.character import Character, Note
from npckit.core.clip import Clip
from npckit.core.errors import NpckitError, located
from npckit.core.memo import remembering
from npckit.core.names import listed
from npckit.core.sampling import still
from npckit.formats.registry import SUFFIXES, glb_path
from npckit.mesh.simplify import simplify
from npckit.motion.derive import DERIVED, mirrored
from npckit.motion.finish.repair import RepairOptions
from npckit.motion.generate.refusals import check_settings
from npckit.motion.generate.settings import EVENTS, Usage
from npckit.motion.library.own import MODEL
from npckit.pipeline.animating.credits import write_credits
from npckit.pipeline.animating.filling import Filling
from npckit.pipeline.animating.shelf import Shelf
from npckit.pipeline.animating.slots import Menu, Slot
from npckit.pipeline.checking import limits_for
from npckit.pipeline.files import (
    ADDED,
    Source,
    added,
    as_character,
    as_names,
    check_output,
    deliver,
    pick_clip,
)
from npckit.pipeline.fixing import LACKING, finish
from npckit.pipeline.generating import move_set
from npckit.pipeline.rig_verb import Rigging, apply_rigging
from npckit.pipeline.touches import with_touches
from npckit.rigging.fit import known_profile
from npckit.rigging.stand import stand
from npckit.storage.files import files_in

Folders: TypeAlias = str | os.PathLike[str] | Iterable[str | os.PathLike[str]]

LEFT_OUT = "left_out"
# A move set needs an Idle, and one of these.
_WAYS_TO_GO = ("Walk", "Run", "Fly", "Swim")


@dataclass(frozen=True)
class Wishes:
    """What is asked of a move set. The fields are the options of `animate`."""

    clips: Sequence[str] | None = None
    also: Sequence[str] = ()
    mirror: Sequence[str] = ()
    library: Sequence[Path] = ()
    pack: str | None = None
    offline: bool = False
    usage: Usage = "enemy"


def animate(
    source: Source,
    output: str | os.PathLike[str] | None = None,
    *,
    clips: Iterable[str] | None = None,
    also: Iterable[str] = (),
    mirror: Iterable[str] = (),
    library: Folders = (),
    pack: str | None = None,
    offline: bool = False,
    usage: Usage = "enemy",
    profile: str | None = None,
    units: str | float | None = None,
    up: str | None = None,
    front: str | None = None,
    height: float | None = None,
    triangles: int | None = None,
) -> Character:
    """`source`, rigged if it was not, with a whole [move set](animate.md). Its own clips stay.

    Each new clip has a note `added`, which says where it is from. One that passes its gates in no
    way is left out, with a note `left_out`; if it was asked for, or the body cannot do without it,
    the note is `lacking`.

    Args:
        output: where to save the result too, with a `CREDITS.md` beside it.
        clips: only these, each a role, a take of the library, `PACK/TAKE`, or `NEW=` any of those.
        also: the same, on top of the move set.
        mirror: clips of the result to add a mirror image of, as `NAME` or `NEW=NAME`.
        library: folders of the user's own clips, which come before the library's.
        pack: the one to try first, in place of that whose body is most like this one;
            `none` borrows from none of npckit's packs.
        offline: download nothing.
        usage: `enemy` or `companion`, which names the impact event of its attacks.
        profile: the [kind of body](rigging.md#profiles), where the guess is wrong.
        units, up, front: describe the source, as for `load`.
        height: scale it to stand so many metres tall.
        triangles: the most that it may have.
    """
    folders = as_folders(library)
    if output is not None:
        held = (file for folder in folders for file in files_in(folder, SUFFIXES, deep=True))
        check_output(glb_path(output), source, *held)
    only = None if clips is None else as_names(clips)
    wishes = Wishes(only, as_names(also), as_names(mirror), folders, pack, offline, usage)
    character = as_character(source, units=units, up=up, front=front)
    rigging = Rigging(profile, height=height, triangles=triangles, up_stated=up is not None)
    character = as_creature(character, rigging)
    with remembering():
        character = with_move_set(character, wishes)
        character = character if height is None else stand(character, height=height)
        character = with_touches(character, added(character), impact=EVENTS[usage])
    result = deliver(character, output)
    if output is not None:
        result = result.noting(*write_credits(result, Path(output)))
    return result


def as_folders(folders: Folders) -> list[Path]:
    """List `folders` as paths. One alone is one folder."""
    return [Path(f) for f in ([folders] if isinstance(folders, str | os.PathLike) else folders)]


def needs_rig(character: Character) -> bool:
    """Tell whether `character` has no skeleton that carries it as a creature."""
    skinned = any(mesh.joints is not None for mesh in character.meshes)
    return not skinned or (rig_of(character).plan == "none" and not character.clips)


def as_creature(character: Character, rigging: Rigging) -> Character:
    """Rig `character` if it needs that, and else give it the size and profile of `rigging`."""
    if not character.meshes:
        raise NpckitError(
            "it has no surface to animate",
            file=character.source,
            hint="give a model; a folder of clips joins the library with --library",
        )
    if needs_rig(character):
        return apply_rigging(character, rigging)
    if rigging.profile:
        character = replace(character, profile=known_profile(rigging.profile), rig=None)
    if rigging.triangles is not None:
        character = simplify(character, rigging.triangles)
    return character if rigging.height is None else stand(character, height=rigging.height)


@remembering()
def with_move_set(
    character: Character,
    wishes: Wishes,
    limits: Mapping[str, float] | None = None,
    *,
    rehearsal: bool = False,
) -> Character:
    """Give the rigged `character` the clips that `wishes` ask for, but not their last touches.

    A `rehearsal` only reads the wishes, and gives it a still clip of each name.
    """
    rig = rig_of(character)
    with located(character.source):
        if rig.plan == "none":
            raise NpckitError(
                "its skeleton has no trunk, so it is no creature",
                hint="`npckit rig` fits a new one",
            )
        shelf = Shelf(character, wishes.library, offline=wishes.offline, prefer=wishes.pack)
        settings = replace(move_set(character), usage=wishes.usage)
        check_settings(settings)
        menu = Menu(shelf, settings.clips, has_legs=bool(rig.legs))
        slots = menu.slots(wishes.clips, wishes.also)
    if rehearsal:
        names = (slot.final or slot.name for slot in slots)
        stills = {name: Clip(name, still(character.skeleton, 1)) for name in names}
        return replace(
            character, clips=tuple((stills | {c.name: c for c in character.clips}).values())
        )
    for slot in slots:
        if slot.pinned and shelf.source(slot.takes[0].pack) is None:
            raise shelf.missing[slot.takes[0].pack]

    pinned = {slot.name: slot.takes[0] for slot in slots if slot.pinned}
    # To ask for one of its own clips by name is no wish to have it changed.
    itself = {name for name, take in pinned.items() if (take.pack, take.name) == (MODEL, name)}
    kept = (c for c in character.clips if c.name in (menu.roles.keys() - pinned) | itself)
    filling = Filling(character, shelf, settings, limits or {}, kept)
    filling.fill([*_groundwork(slots, menu), *slots])
    return _with_mirrored(_gathered(character, slots, filling, shelf), wishes.mirror, limits)


def _with_mirrored(
    character: Character, wishes: Sequence[str], limits: Mapping[str, float] | None
) -> Character:
    for wish in wishes:
        # The source's file does not list the clips that it has just been given.
        clip, name = pick_clip(replace(character, source=None), wish)
        name = name or f"{clip.name}_Mirrored"
        if name in (clip.name, *added(character)):
            raise NpckitError(f'two clips would be called "{name}"', hint="give it as NEW=NAME")
        twin = replace(mirrored(character, clip, limits_for(character, limits)), name=name)
        note = Note(ADDED, f'"{name}" is {clip.name}, mirrored', "info", where=name)
        others = tuple(other for other in character.clips if other.name != name)
        if len(others) < len(character.clips):
            character = character.noting(_replaced(name))
        character = replace(character, clips=(*others, twin)).noting(note)
        character = finish(character, {name: RepairOptions()}, limits)
    return character


def _replaced(name: str) -> Note:
    return Note("replaced", f'its own "{name}" was replaced', where=name)


def _groundwork(slots: Sequence[Slot], menu: Menu) -> list[Slot]:
    """List the clips that `slots` are made from or start in, and that are not among them."""
    names = {slot.name for slot in slots}
    gaits = (DERIVED[s.name] for s in slots if s.name in DERIVED and not s.pinned)
    needed = dict.fromkeys(("Idle", *gaits))
    return [menu.roles[name] for name in needed if name in menu.roles.keys() - names]


def _gathered(
    character: Character, slots: Sequence[Slot], filling: Filling, shelf: Shelf
) -> Character:
    """Put the filled `slots` into `character`, with their credits, and say what became of each."""
    own = {clip.name: clip for clip in character.clips}
    new: dict[str, Clip] = {}
    notes, packs = [], []
    goes = not filling.clips.keys().isdisjoint(_WAYS_TO_GO)
    for slot in slots:
        name, clip = slot.final or slot.name, filling.clips.get(slot.name)
        if clip is None:
            vital = slot.final or name == "Idle" or (name in _WAYS_TO_GO and not goes)
            tried = "; ".join(filling.tried.get(slot.name, ()))
            message = f'"{name}" is left out: {tried or "it is for a body that stands otherwise"}'
            if tried or vital:
                notes.append(Note(LACKING if vital else LEFT_OUT, message, where=name))
        elif name != slot.name or name not in filling.kept:
            new[name] = replace(clip, name=name)
            take = filling.takes.get(slot.name)
            packs += [take.pack] if take and take.pack != MODEL else []
            made = f"made from {DERIVED[slot.name]}" if slot.name in DERIVED else "generated"
            made = f"{MODEL}/{slot.name}" if slot.name in filling.kept else made
            how = f"{take.pack}/{take.name}" if take else made
            notes.append(Note(ADDED, f'"{name}" is {how}', "info", where=name))
            if name in own:
                notes.append(_replaced(name))
            users = tuple(f"{p.name}/" for p in shelf.packs.values() if p.file)
            if passed := [t for t in filling.tried.get(slot.name, ()) if t.startswith(users)]:
                message = f'"{name}" could not be made from your own clip: {"; ".join(passed)}'
                notes.append(Note("passed_over", message, where=name))
    # A clip that is made from an artist's gait is that artist's work too.
    gaits = (filling.takes.get(DERIVED.get(slot.name, "")) for slot in slots)
    packs += [take.pack for take in gaits if take and take.pack != MODEL]
    used = [shelf.packs[name] for name in dict.fromkeys(packs)]
    earlier = tuple(note for note in character.notes if note.id not in (ADDED, LEFT_OUT, LACKING))
    idle = idle_clip(replace(character, clips=tuple((own | new).values())))
    if idle and "Idle" in filling.clips and idle.channels is not filling.clips["Idle"].channels:
        # They start in the pose of an Idle that the result lacks, and not in this one's.
        new = {
            name: replace(clip, intent=clip.intent and replace(clip.intent, idle_ends=False))
            for name, clip in new.items()
        }
    if kept := [slot.name for slot in slots if slot.name in filling.kept]:
        message = f"it keeps its own {listed(kept)} unchanged; `npckit fix` repairs such clips"
        notes.append(Note("own_clips", message, "info"))
    result = replace(character, clips=tuple((own | new).values()), notes=earlier)
    result = with_notices(result, (pack.credit for pack in used if pack.file is None))
    result = crediting(result, filter(None, (shelf.source(p.name) for p in used if p.file)))
    return result.noting(*shelf.notes(borrowed=bool(used)), *filling.notes, *notes)
