"""Whether meshes decode, and follow the shared rig."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from npckit.core import affine, quat
from npckit.core.agreement import TOLERANCE, anchor
from npckit.core.arrays import Array
from npckit.core.character import Character
from npckit.core.errors import NpckitError, did_you_mean
from npckit.core.skeleton import Skeleton
from npckit.formats.bedrock.model import SIGNS
from npckit.wardrobe.art import Art, is_gltf
from npckit.wardrobe.linting.wording import broken, quoted
from npckit.wardrobe.model import Finding


def faults(art: Art) -> Iterator[Finding]:
    """Of the rig and of every part's meshes."""
    has_rig = False
    try:
        rig = art.rig
        has_rig = len(rig.skeleton) > 0
    except NpckitError as error:
        file = art.rig_file or Path(error.file or art.home)
        yield broken("broken_mesh" if art.rig_file else "no_rig", file, error, "no NPC can show")
    else:
        file = Path(rig.source or art.home)
        yield from _losses(file, rig)
        if not has_rig:
            remedy = "export it with its armature"
            yield Finding("no_rig", "error", file, "the shared rig has no joints", remedy)
    for file in (file for part in art.parts.values() for file in part.meshes.values()):
        try:
            model = art.model(file)
        except NpckitError as error:
            yield broken("broken_mesh", file, error, "the part is skipped")
            continue
        yield from _losses(file, model)
        if has_rig:
            yield from _names(file, model, art.rig.skeleton)
            yield from _places(art, file)


def _losses(file: Path, model: Character) -> Iterator[Finding]:
    for note in model.notes:
        if is_gltf(file):
            # What its reader drops (cameras, custom properties) is no fault of a part.
            if note.level == "warning" and note.id != "dropped":
                remedy = "correct it in the modelling program, and export it again"
                yield Finding("mended", "warning", file, note.message, remedy)
        elif note.id == "parent":
            remedy = 'add the bone that its "parent" names, or correct the name'
            yield Finding("missing_joint", "error", file, note.message, remedy)
        elif note.level == "warning":
            remedy = "export it again from Blockbench, as one model made of cubes"
            yield Finding("ignored", "warning", file, note.message, remedy)


def _names(file: Path, model: Character, rig: Skeleton) -> Iterator[Finding]:
    own = model.skeleton
    if loose := [mesh.name for mesh in model.meshes if mesh.joints is None]:
        message = f"no joint moves {quoted(loose)}, so it cannot follow the rig"
        remedy = "skin it to the shared rig, or make it the child of one of its joints"
        yield Finding("missing_joint", "error", file, message, remedy)
        return
    missing = [n for j, n in enumerate(rig.names) if not rig.helpers[j] and n not in own.indices]
    lines = [[own.names[k] for k in own.lineage(joint)] for joint in _carriers(model)]
    astray = [line for line in lines if rig.indices.keys().isdisjoint(line)]
    for name in dict.fromkeys(line[0] for line in astray):
        below = [line[-1] for line in astray if line[0] == name]
        message = f'the rig has no joint "{name}", so what is on {quoted(below)} cannot follow it'
        remedy = f"rename it, or hang it under a joint of the rig: {did_you_mean(name, rig.names)}"
        yield Finding("missing_joint", "error", file, message, remedy)
    # A game copies each joint's own turn, so a part loses that of a joint which it leaves out.
    followed = {rig.indices[name] for line in lines for name in line if name in rig.indices}
    above = {rig.names[k] for joint in followed for k in rig.lineage(joint)}
    remedy = "repeat the shared rig's joints in the part, under the same names"
    if needed := [name for name in missing if name in above]:
        message = f"it lacks {quoted(needed)}, from which its own joints hang in the rig"
        yield Finding("missing_joint", "error", file, message, remedy)
    if others := [name for name in missing if name not in above]:
        message = f"it lacks the rig's {quoted(others)}"
        yield Finding("missing_joint", "warning", file, message, remedy)


def _carriers(model: Character) -> list[int]:
    """The joints that move a vertex."""
    joints: set[int] = set()
    for mesh in model.meshes:
        if mesh.joints is not None and mesh.weights is not None:
            joints.update(np.unique(mesh.joints[mesh.weights > 0]).tolist())
    return sorted(joints)


def _places(art: Art, file: Path) -> Iterator[Finding]:
    own, rig = art.model(file).skeleton, art.rig.skeleton
    shared = {name for name in own.names if name in rig.indices}
    rests = [affine.decompose(skeleton.rest_matrices) for skeleton in (own, rig)]
    pivots = [_pivots(art, model) for model in (file, art.rig_file)]
    for joint, name in enumerate(own.names):
        if name not in shared or rig.helpers[rig.indices[name]]:
            continue
        twin = rig.indices[name]
        parent, above = anchor(own, joint, shared)
        wanted, rig_above = anchor(rig, twin, shared)
        if parent != wanted:
            message = f'"{name}" hangs from {parent or "nothing"}, not from {wanted or "nothing"}'
            yield Finding("wrong_parent", "error", file, message, "give it its parent in the rig")
            continue
        places, turns, _ = affine.decompose(
            np.stack([above @ own.rest_locals[joint], rig_above @ rig.rest_locals[twin]])
        )
        if pivots[0] and pivots[1]:
            stated, right = pivots[0][name], pivots[1][name]
            if np.linalg.norm(stated - right) > 16 * TOLERANCE:
                message = f'"{name}" has its pivot at {_text(stated)}, not at {_text(right)}'
                remedy = f"set its pivot to {_text(right)}, as in the shared rig"
                yield Finding("moved_pivot", "error", file, message, remedy)
        else:
            # One that only went along with its parent, or stayed behind it, is not at fault.
            gap = float(np.linalg.norm(rests[0][0][joint] - rests[1][0][twin]))
            if min(gap, float(np.linalg.norm(places[0] - places[1]))) > TOLERANCE:
                message = f'"{name}" has its pivot {gap * 1000:.1f} mm from where the rig has it'
                remedy = "bind the part to the shared rig, and export it in the rest pose"
                yield Finding("moved_pivot", "error", file, message, remedy)
        if (angle := float(quat.distance(turns[0], turns[1]))) > TOLERANCE:
            message = f'at rest, "{name}" is turned {np.degrees(angle):.1f} degrees from the rig\'s'
            remedy = "give it the rig's rotation, and turn a bone of the part's own under it"
            yield Finding("turned_joint", "warning", file, message, remedy)


def _pivots(art: Art, file: Path | None) -> dict[str, Array]:
    """Each bone's pivot as a .geo.json states it. A glTF states none."""
    bones = art.geometry(file).bones if file and not is_gltf(file) else ()
    return {bone.name: bone.pivot * SIGNS["translation"] for bone in bones}


def _text(pivot: Array) -> str:
    return f"[{', '.join(f'{value + 0.0:g}' for value in pivot)}]"
