"""Packs made of the user's own files, and of the clips that a model has already."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from npckit.anatomy.infer import body_of
from npckit.anatomy.kinds import is_generic
from npckit.anatomy.plans import PLANS
from npckit.core.character import Character
from npckit.core.errors import NpckitError
from npckit.core.names import unique, words
from npckit.formats.registry import SUFFIXES, load
from npckit.motion.library.index import PACKS, ClipPack, Take
from npckit.motion.library.likeness import Proportions
from npckit.storage.files import files_in, record_names, refuse, warn
from npckit.storage.tables import package_tables

# The name of the pack that holds the model's own clips, and that for no pack at all.
MODEL, NO_PACK = "model", "none"

_NAMES = package_tables(__package__, "roles.toml")
_NOISE = frozenset(_NAMES["words"]["noise"].split())
_SYNONYMS = {word: own for own, text in _NAMES["synonyms"].items() for word in text.split()}


def own_packs(folders: Iterable[Path]) -> dict[ClipPack, Character]:
    """Read each file with clips in or below `folders` as a pack, named after the file."""
    found = []
    for folder in folders:
        if not folder.is_dir():
            hint = "name a folder of clips; `npckit merge` takes a single file"
            raise NpckitError("there is no such folder", file=folder, hint=hint)
        record_names(folder)
        held = []
        for file in files_in(folder, SUFFIXES, deep=True, on_error=refuse):
            try:
                held.append(load(file))
            except NpckitError as error:
                warn(error)
        if not (held := [each for each in held if each.clips and len(each.skeleton)]):
            hint = f"it should hold files of motion, such as {', '.join(SUFFIXES[:4])} or .bvh"
            raise NpckitError("there is no clip in this folder", file=folder, hint=hint)
        found += held
    names = unique(
        (Path(each.source or each.name).stem for each in found), taken=[MODEL, NO_PACK, *PACKS]
    )
    named = (_named_takes(each, name) for each, name in zip(found, names, strict=True))
    return {as_pack(each, name): each for each, name in zip(named, names, strict=True)}


def as_pack(character: Character, name: str) -> ClipPack:
    """Describe the clips of `character` as a pack. A clip's name gives it its role."""
    body = body_of(character)
    plan = body.rig.plan
    kin = (other for pack in PACKS.values() if plan in pack.suits for other in pack.suits)
    suited = dict.fromkeys((plan, *kin, *PLANS[plan].alike))
    said = {clip.name: _words(clip.name) for clip in character.clips if not clip.layer}
    # A word in every name, as in `Rat_Walk` and `Rat_Idle`, is the creature's or the rig's.
    shared = set.intersection(*said.values()) if len(said) > 1 else set()
    # So are the words of the file's name, unless that is named after its clip: `Injured Run`.
    called = _words(character.name)
    called = set() if any(own and own <= called for own in said.values()) else called
    aside = (shared | called) - set().union(*_ROLES)
    takes = tuple(Take(name, take, _role(own - aside)) for take, own in said.items())
    file = Path(character.source or name)
    return ClipPack(name, file.name, plan, tuple(suited), takes, Proportions.of(body), file=file)


def _named_takes(character: Character, name: str) -> Character:
    """Call a file's only clip after the file, if its own name says nothing, as Mixamo's do."""
    clip, *others = character.clips
    if others or not is_generic(clip.name):
        return character
    return replace(character, clips=(replace(clip, name=name),))


def _role(said: set[str]) -> str | None:
    # `Jump_Loop` is a role of its own, and `Walk_Loop` a `Walk`.
    said = said - {"walk"} if "strafe" in said else said
    return _ROLES.get(frozenset(said)) or _ROLES.get(frozenset(said - {"loop"}))


def _words(name: str) -> set[str]:
    said = (_SYNONYMS.get(word, word) for word in words(name.split("|")[-1]))
    return {word for word in said if len(word) > 1 and not word.isdigit()} - _NOISE


_KNOWN = (*_NAMES["words"]["roles"].split(), *(t.role for p in PACKS.values() for t in p.takes))
_ROLES = {frozenset(_words(role)): role for role in reversed(_KNOWN) if role}
