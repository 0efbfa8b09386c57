"""Reading a skeleton file, binary or XML, with the animations that it borrows."""

import os
from dataclasses import replace
from pathlib import Path

import numpy as np

from npckit.core import limits, quat
from npckit.core.arrays import Array, unit
from npckit.core.character import Note
from npckit.core.errors import NpckitError, located
from npckit.core.skeleton import Pose
from npckit.formats import sidecars
from npckit.formats.ogre import xml
from npckit.formats.ogre.chunks import version_of
from npckit.formats.ogre.posing import Keys
from npckit.formats.ogre.rigs import Animation, Rig, Track
from npckit.formats.ogre.skeleton_syntax import Stated, Take, from_binary, from_xml
from npckit.formats.plaintext import refuse_lfs_pointer
from npckit.formats.scene import parents_first
from npckit.storage.files import is_remote, read_bytes, resolve

_AGAIN = "export the skeleton again"


def is_skeleton(data: bytes) -> bool:
    """Whether `data` starts as a skeleton file does."""
    return (version_of(data) or "").startswith("[Serializer") or xml.root_tag(data) == "skeleton"


def find_skeleton(folder: Path, name: str) -> Path:
    """The file that a link to `name` means: as written or by bare name, binary or else XML.

    If there is none, the result is the path as written.
    """
    bare = sidecars.file_name(name)
    name = bare if is_remote(name, folder) else name  # a share of the author's
    for spelling in dict.fromkeys((name, f"{name}.xml", bare, f"{bare}.xml")):
        if sidecars.is_file(path := resolve(folder, spelling)):
            return path
    return resolve(folder, name)


def read_skeleton(path: str | os.PathLike[str]) -> Rig:
    """The skeleton in a file, whatever its suffix."""
    return decode_skeleton(read_bytes(path), Path(path))


def decode_skeleton(data: bytes, path: Path) -> Rig:
    """The skeleton in `data`, which was read from `path`; the files that it links lie beside."""
    rig = _own(data, path)
    known = {animation.name: animation for animation in rig.animations}
    borrowed, notes = [], list(rig.notes)
    seen: set[Path] = set()
    for link in rig.links:
        try:
            if (file := find_skeleton(path.parent, link.file)) in seen:
                continue
            seen.add(file)
            lender = _own(read_bytes(file), file)
        except NpckitError as error:
            message = f"the animations that {path.name} borrows are left out: {error.headline}"
            notes.append(Note("dropped", message, where=link.file))
            continue
        notes += lender.notes
        for animation in lender.animations:
            if known.setdefault(animation.name, animation) is animation:
                borrowed.append(_borrowed(animation, lender, rig, link.scale))
    return replace(rig, borrowed=tuple(borrowed), notes=tuple(notes))


def _borrowed(animation: Animation, lender: Rig, rig: Rig, scale: float) -> Animation:
    """A link goes by handle, and takes no account of the lender's binding pose."""
    tracks = {
        handle: replace(t, translations=t.translations * scale, scales=1 + (t.scales - 1) * scale)
        for handle, t in animation.tracks.items()
        if handle in rig.bones
    }
    lost = (lender.names[lender.bones[h]] for h in animation.tracks if h not in tracks)
    return replace(animation, tracks=tracks, dropped=tuple(lost))


def _own(data: bytes, path: Path) -> Rig:
    with located(path), np.errstate(all="ignore"):
        refuse_lfs_pointer(data)
        is_xml = version_of(data) is None and b"<" in data[:256]
        stated = from_xml(data, path) if is_xml else from_binary(data)
        limits.at_most(len(stated.bones), limits.MAX_OGRE_BONES, "bones")
        limits.at_most(len(stated.takes), limits.MAX_OGRE_ANIMATIONS, "animations")
        limits.at_most(len(stated.links), limits.MAX_LINKS, "links to other skeletons")
        rig = _bones(stated)
        notes: list[Note] = []
        if stated.unknown:
            kinds = ", ".join(f"0x{kind:04X}" for kind in sorted(set(stated.unknown))[:8])
            notes.append(Note("dropped", f"{path.name} has chunks of unknown kinds: {kinds}"))
        animations = [_animation(take, rig, notes) for take in stated.takes]
        firsts: dict[str, int] = {}
        for index, animation in enumerate(animations):
            firsts.setdefault(animation.name, index)
        for index, animation in enumerate(animations):
            if animation.base is not None:
                name = animation.base[0]
                named = [animations[firsts[name]]] if name in firsts else []
                animations[index] = _less_base(animation, animation.base, named)
    links = tuple(stated.links)
    if not np.isfinite([link.scale for link in links]).all():
        raise NpckitError("the scale of a link is not a number", file=path, hint=_AGAIN)
    return replace(rig, animations=tuple(animations), links=links, notes=tuple(notes), source=path)


def _bones(stated: Stated) -> Rig:
    if not stated.bones:
        raise NpckitError("it has no bones", hint=_AGAIN)
    handles, names, rows = zip(*sorted(stated.bones, key=lambda bone: bone[0]), strict=True)
    for handle in (handles[0], handles[-1]):
        if not 0 <= handle <= 0xFFFF:
            raise NpckitError(f"a bone's handle is {handle}, not from 0 to 65,535", hint=_AGAIN)
    for what, values in (("handle", handles), ("name", names)):
        if len(set(values)) < len(values):
            twice = next(value for value in values if values.count(value) > 1)
            raise NpckitError(f'two bones have the {what} "{twice}"', hint=_AGAIN)
    index = {handle: bone for bone, handle in enumerate(handles)}
    if lacking := {*stated.parents, *stated.parents.values()} - index.keys():
        raise NpckitError(f"its hierarchy names bone {min(lacking)}, which it lacks", hint=_AGAIN)
    parents = [index[stated.parents[h]] if h in stated.parents else -1 for h in handles]
    order = parents_first(parents)
    place = {-1: -1} | {bone: position for position, bone in enumerate(order)}
    bind = np.array(rows, dtype=np.float64)[order]
    if (broken := ~np.isfinite(bind).all(axis=1)).any():
        name = names[order[int(broken.argmax())]]
        raise NpckitError(f'the binding pose of "{name}" is not finite', hint=_AGAIN)
    return Rig(
        tuple(names[bone] for bone in order),
        tuple(handles[bone] for bone in order),
        tuple(place[parents[bone]] for bone in order),
        Pose(bind[:, :3], unit(_turning(bind[:, 3:7])), bind[:, 7:]),
    )


def _turning(rotations: Array) -> Array:
    """A quaternion of zeros turns nothing."""
    return np.where(rotations.any(axis=1, keepdims=True), rotations, quat.IDENTITY)


def _animation(take: Take, rig: Rig, notes: list[Note]) -> Animation:
    place = f'animation "{take.name}"'
    if not 0 <= take.length < np.inf:
        raise NpckitError(f"its length is {take.length}", place=place, hint=_AGAIN)
    limits.clip_fits(take.name, take.length)
    tracks = {}
    for handle, keys in take.tracks:
        if handle not in rig.bones:
            raise NpckitError(
                f"it moves bone {handle}, and there is none", place=place, hint=_AGAIN
            )
        name = rig.names[rig.bones[handle]]
        if not np.isfinite(keys).all():
            raise NpckitError(f'a key of "{name}" is not finite', place=place, hint=_AGAIN)
        if handle in tracks:
            message = f'"{take.name}" has more than one track for "{name}": took the first'
            notes.append(Note("dropped", message, where=take.name))
        elif len(keys):
            keys = keys[np.argsort(keys[:, 0], kind="stable")]
            tracks[handle] = Track(keys[:, 0], keys[:, 5:8], _turning(keys[:, 1:5]), keys[:, 8:])
    return Animation(take.name, take.length, tracks, take.base)


def _less_base(animation: Animation, base: tuple[str, float], others: list[Animation]) -> Animation:
    """An additive animation as OGRE plays it, with its base pose taken out of every key."""
    name, time = base[0] or animation.name, base[1]
    source = next((each for each in (animation, *others) if each.name == name), None)
    if source is None or not np.isfinite(time):
        raise NpckitError(
            f'it is added to "{name}" at {time:g} s, and the file has no such pose',
            place=f'animation "{animation.name}"',
            hint="export the two animations into one skeleton",
        )
    handles = list(animation.tracks)
    keys = Keys(source, handles)
    pose = keys.at(np.arange(len(handles)), keys.wrapped(np.full(len(handles), time)))
    tracks = {
        handle: Track(
            track.times,
            track.translations - pose.translations[row],
            quat.multiply(quat.inverse(pose.rotations[row]), track.rotations),
            track.scales / np.where(pose.scales[row] == 0, 1, pose.scales[row]),
        )
        for row, (handle, track) in enumerate(animation.tracks.items())
    }
    return replace(animation, tracks=tracks, base=(name, time))
