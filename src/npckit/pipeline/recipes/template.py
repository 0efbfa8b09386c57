"""The text of a starter recipe."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from npckit import formats
from npckit.anatomy.infer import rig_of
from npckit.anatomy.kinds import is_generic
from npckit.core.character import Character
from npckit.core.clip import Clip
from npckit.core.names import unique, words
from npckit.core.skeleton import Skeleton
from npckit.runtime.controllers.roles import guess_clips
from npckit.storage.files import files_in, relative

# Packs have hundreds of clips. Beyond this many, only the usual ones start switched on.
_FEW = 16
_USUAL = ("idle", "walk", "run", "jump", "attack", "hit", "death")
# A clip with one of these is only a piece of a jump or a hit, or goes with another motion.
_PIECES = {"start", "land", "end", "loop", "pose", *_USUAL}

_TEMPLATE = """\
# Build it with: npckit build {recipe}
# Only model.file is required. Paths are relative to this file. Remove a # to use a line.
format_version = 1

[model]
file = {file}
{up}
# units = "cm" # the file's own, if its size comes out wrong
# height = 1.8 # metres, standing in Idle, with the soles on the ground
# facing = "-Z" # if the game wants that; otherwise +Z
# drop = {meshes} # meshes to leave out; these are all of them
{clips}{creature}
# [tint]
# color = "#8fa9bf" # recolours the clothing; skin, eyes and hair stay

# [props.sword]
# file = "sword.glb"
# joint = {hand}

# [sockets]
# hand = {{ joint = {hand} }}

# [[credits]]
# title = {title}
# author = "Who made it"
# license = "The name of its licence"
# license_file = {licence}
"""

_CREATURE = """
# It has no skeleton. If it is a creature, these tables give it one, and Idle, Walk and Attack.
# [rig]
# profile = "quadruped_heavy" # guessed if left out
# [generate]
# attack.style = "braced_bash" # as suits the profile if left out
# [animate] # the rest of a move set, from artists' clips where they suit it
"""

_RIGGED = """
# A skeleton is fitted to its shape. Markers correct joints, in shares of the height.
[rig]

# Idle, Walk and Attack, from the creature's own proportions.
[generate]

# In its place, this gives a whole move set, from artists' clips where they suit it.
# [animate]
"""


@dataclass(frozen=True, eq=False)
class Asset:
    """What pairing needs to know of a file; a whole pack's meshes would not fit in memory."""

    file: Path
    skeleton: Skeleton
    meshes: tuple[str, ...]
    clips: tuple[str, ...]
    legs: int
    triangles: int
    stands_on_z: bool

    @classmethod
    def of(cls, character: Character, file: Path) -> "Asset":
        """The names in `character`, and its skeleton."""
        meshes = tuple(dict.fromkeys(mesh.name for mesh in character.meshes))
        clips = tuple(clip.name for clip in character.clips)
        on_z = any(note.id == "up" and note.level == "warning" for note in character.notes)
        legs = len(rig_of(character).legs)
        return cls(file, character.skeleton, meshes, clips, legs, character.triangle_count, on_z)


def starter_text(
    model: Asset, donors: Sequence[Asset], kin: Sequence[Asset], recipe: Path, *, rig: bool = False
) -> str:
    """The TOML for the file `recipe`: `model`, with the clips of `donors` and offers from `kin`.

    With `rig`, the tables that give it a skeleton and clips start switched on.
    """
    home = recipe.parent
    hands = [name for name in model.skeleton.names if "hand" in name.casefold()]
    hands.sort(key=lambda name: ("slot" not in name, not re.search(r"(?i)right|[._]r$", name)))
    licences = [
        file
        for folder in list(model.file.absolute().parents)[:2]
        for file in files_in(folder, ("",))
        if re.match("licen[cs]e", file.name.casefold())
    ]
    licences.sort(key=lambda file: (-len(file.parts), len(file.name)))
    return _TEMPLATE.format(
        recipe=_quoted(recipe.name),
        file=_quoted(relative(model.file, home)),
        up='up = "+Z" # it seems to stand on z = 0; remove this if it comes out lying down'
        if model.stands_on_z
        else '# up = "+Z" # the file\'s own up axis, if it comes out lying down',
        meshes=f"[{', '.join(map(_quoted, model.meshes))}]",
        clips=_clips(model, donors, kin, home),
        creature=_RIGGED if rig else "" if len(model.skeleton) else _CREATURE,
        hand=_quoted(hands[0] if hands else "the name of a joint"),
        title=_quoted(formats.stem(model.file)),
        licence=_quoted(relative(licences[0], home) if licences else "LICENSE.txt"),
    )


def _clips(model: Asset, donors: Sequence[Asset], kin: Sequence[Asset], home: Path) -> str:
    lines = []
    if model.clips:
        own = ", ".join(map(_quoted, model.clips))
        lines += [
            f"# Its own clips: {own}",
            'keep_clips = ["*"] # names or patterns of those to keep',
        ]
    takes = [(donor, take) for donor in donors for take in donor.clips]
    if not takes and not kin:
        example = '# Walk = { file = "moves.glb", take = "Walking", loop = true }'
        return "\n".join([*lines, "", "# [clips] # from other files", example, ""])

    wanted = [_name(donor, take) for donor, take in takes]
    names = unique(wanted, taken=model.clips)
    new = [name for name, wish in zip(names, wanted, strict=True) if name == wish]
    chosen = new if len(new) <= _FEW else [] if model.clips else _usual(new)
    lines += ["", "[clips] # rename them as you like"]
    for name, (donor, take) in zip(names, takes, strict=True):
        lines.append(f"{'' if name in chosen else '# '}{_entry(name, donor, take, home)}")
    used = [*model.clips, *names]
    for donor in kin:
        offers = {_name(donor, take): take for take in donor.clips}
        shown = list(offers) if len(offers) <= len(_USUAL) else _usual(list(offers))
        part = f" These are {len(shown)} of its {len(offers)}." * (len(shown) < len(offers))
        lines.append(f"# Clips of another rig with {donor.legs} legs, to be retargeted.{part}")
        for name, wish in zip(unique(shown, taken=used), shown, strict=True):
            used.append(name)
            lines.append(f"# {_entry(name, donor, offers[wish], home)}")
    return "\n".join([*lines, ""])


def _name(donor: Asset, take: str) -> str:
    return formats.stem(donor.file) if is_generic(take) else take.split("|")[-1] or take


def _entry(name: str, donor: Asset, take: str, home: Path) -> str:
    key = name if re.fullmatch(r"[A-Za-z0-9_-]+", name) else _quoted(name)
    file, up = _quoted(relative(donor.file, home)), ', up = "+Z"' * donor.stands_on_z
    return f"{key} = {{ file = {file}, take = {_quoted(take)}{up} }}"


def _usual(names: Sequence[str]) -> list[str]:
    """For each usual motion, the clip that a controller would play; failing all, the first few."""
    named = Character("named", clips=tuple(Clip(name, ()) for name in names))
    found = []
    for role in _USUAL:
        if guessed := guess_clips(named, role):
            found.append(guessed[0].name)
        elif role in ("jump", "hit"):
            whole = [name for name in names if _PIECES & {*words(name)} == {role}]
            found += sorted(whole, key=len)[:1]
    return list(dict.fromkeys(found)) or list(names[:_FEW])


def _quoted(text: str) -> str:
    """A TOML string. JSON's escapes are TOML's too, except that TOML also forbids a raw DEL."""
    return json.dumps(text, ensure_ascii=False).replace("\x7f", "\\u007f")
