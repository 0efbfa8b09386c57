"""From a mesh with its skeleton and materials, or from a skeleton alone, to a character."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from npckit.core.character import AXES, Character, Note
from npckit.core.finite import require_finite
from npckit.core.mesh import Mesh
from npckit.core.weight_fit import as_read
from npckit.formats import sidecars
from npckit.formats.frame import Frame, up_axis_of
from npckit.formats.ogre import mesh_files, xml
from npckit.formats.ogre.chunks import version_of
from npckit.formats.ogre.clips import assemble
from npckit.formats.ogre.materials import Materials
from npckit.formats.ogre.meshes import to_meshes
from npckit.formats.ogre.rigs import Rig
from npckit.formats.ogre.skeletons import decode_skeleton, find_skeleton, is_skeleton, read_skeleton
from npckit.formats.ogre.stated import damaged

SKELETON_FOLDERS = ("", "skeletons", "../skeletons", "..")


def recognises(data: bytes) -> bool:
    """Whether `data` starts as a mesh or a skeleton does, of any version."""
    return version_of(data) is not None or xml.root_tag(data) in ("mesh", "skeleton")


def decode(data: bytes, path: Path, frame: Frame) -> Character:
    """The model or clips in `data`, which was read from `path`. `frame` is what the user stated."""
    name, notes = sidecars.stem(path), list[Note]()
    rig, meshes = (
        (decode_skeleton(data, path), []) if is_skeleton(data) else _model(data, path, notes)
    )
    character = Character(name, source=str(path))
    if rig:
        weighted = [
            (mesh.positions, mesh.joints, mesh.weights)
            for mesh in meshes
            if mesh.joints is not None and mesh.weights is not None
        ]
        made = assemble(rig, vertices=weighted or None)
        by_handle = np.zeros(max(made.joints) + 1, np.int64)
        by_handle[list(made.joints)] = list(made.joints.values())
        meshes = [mesh.renumbered(by_handle) for mesh in meshes]
        character = replace(character, skeleton=made.skeleton, clips=made.clips)
        notes += made.notes(metres=frame.units or 1)
    character = replace(character, meshes=tuple(meshes))
    frame = _guessed(frame, character, notes)
    character = frame.convert(character)
    require_finite(character.skeleton, character.meshes, character.clips)
    return as_read(character.noting(*notes))


def _model(data: bytes, path: Path, notes: list[Note]) -> tuple[Rig | None, list[Mesh]]:
    """A mesh file's skeleton, and its meshes, weighted to bone handles."""
    file, name = mesh_files.parse(data, path), sidecars.stem(path)
    notes += [Note("dropped", f"dropped its {what}") for what in file.dropped]
    rig = _linked(path, file.skeleton, notes) if file.skeleton else None
    if not file.skeleton and (file.assignments or any(s.assignments for s in file.submeshes)):
        notes.append(Note("dropped", "dropped its weights, as it links to no skeleton"))
    handles = rig.bones.keys() if rig else None
    meshes = list(to_meshes(file, name, handles, Materials(path, name, notes), notes))
    if not meshes:
        raise damaged("it has no triangles")
    return rig, meshes


def _linked(model: Path, link: str, notes: list[Note]) -> Rig | None:
    # An XML mesh links to the binary name, though the XML skeleton is the one exported with it.
    names = [f"{link}.xml", link] if model.suffix.lower() == ".xml" else [link]
    for folder in SKELETON_FOLDERS:
        for name in names:
            if sidecars.is_file(file := find_skeleton(model.parent / folder, name)):
                return read_skeleton(file)
    message = f'its skeleton "{link}" is missing, so it has no joints or clips'
    notes.append(Note("skeleton", f"{message}; put that file beside the model"))
    return None


def _guessed(frame: Frame, character: Character, notes: list[Note]) -> Frame:
    """Never by shape: a model and its files of clips are read apart, and must come out alike."""
    shapes = [mesh.positions for mesh in character.meshes]
    points = np.vstack(shapes or [character.skeleton.rest_positions])
    low, high = points.min(axis=0), points.max(axis=0)
    frame, on_up = frame.guessing_up("+Y")
    if on_up and frame.up == "+Y" and len(character.skeleton) and up_axis_of(low, high) == "+Z":
        message = "took +Y as up, as OGRE does, but it seems to stand on z = 0, with +Z up"
        on_up = [Note("up", message, option="up")]
    frame, on_units = frame.guessing_units(1.0, float(abs((high - low) @ AXES[frame.up or "+Y"])))
    notes += [*on_up, *on_units]
    return frame
