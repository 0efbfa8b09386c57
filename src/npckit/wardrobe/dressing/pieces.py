"""Putting one part's mesh file on the shared rig, and joining the bones of several."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from npckit.core import affine
from npckit.core.agreement import TOLERANCE
from npckit.core.arrays import Array
from npckit.core.attribution import notices
from npckit.core.bind import total_loads
from npckit.core.character import Character, Note, Socket
from npckit.core.mesh import Mesh
from npckit.core.names import unique
from npckit.core.skeleton import Pose, Skeleton
from npckit.wardrobe.animation.items import HANDS
from npckit.wardrobe.art import Art, is_gltf
from npckit.wardrobe.dressing.shapes import deformed, with_normals
from npckit.wardrobe.showing import Shown


@dataclass(frozen=True, eq=False)
class Piece:
    """A mesh file as it stands on the rig at rest.

    Attributes:
        skeleton: the rig's joints and then the part's own, bound at rest.
        meshes: skinned to `skeleton`, with normals.
        bones: for each of its own bones, by its name in the file: the name in `skeleton`, and the
            matrix [4, 4] from its old parent's space to its new parent's.
        blocky: it is Bedrock cubes, so each four vertices are one face.
        notices: the attribution in its file.
    """

    label: str
    skeleton: Skeleton
    meshes: tuple[Mesh, ...]
    sockets: tuple[Socket, ...]
    bones: Mapping[str, tuple[str, Array]]
    blocky: bool
    notes: tuple[Note, ...]
    notices: Sequence[str]


def piece_of(art: Art, file: Path, label: str) -> Piece:
    """The mesh `file` on the rig. The names of its own bones start with `label`."""
    return art.cached(("piece", file, label), lambda: _fitted(art, file, label))


def piece_for(art: Art, shown: Shown) -> Piece:
    """That of a part which shows."""
    return piece_of(art, shown.mesh, f"{shown.slot}_{shown.part.name}")


def bound_at_rest(skeleton: Skeleton) -> Skeleton:
    """`skeleton` with its rest pose as its bind pose."""
    return replace(skeleton, inverse_binds=affine.inverse(skeleton.rest_matrices))


def joined(rig: Skeleton, pieces: Sequence[Piece]) -> tuple[Skeleton, list[Array]]:
    """The rig with all the pieces' own bones, and for each piece its joints' indices in that."""
    count, names, parents = len(rig), list(rig.names), [rig.parents]
    numbers = []
    for piece in pieces:
        own = piece.skeleton
        numbers.append(np.append(np.arange(count), len(names) + np.arange(len(own) - count)))
        parents.append(np.append(numbers[-1], -1)[own.parents[count:]])
        names += unique(own.names[count:], taken=names)
    rows = [(rig, slice(None)), *((piece.skeleton, slice(count, None)) for piece in pieces)]
    rest = Pose(
        np.concatenate([each.rest.translations[own] for each, own in rows]),
        np.concatenate([each.rest.rotations[own] for each, own in rows]),
        np.concatenate([each.rest.scales[own] for each, own in rows]),
    )
    binds = affine.inverse(np.concatenate([each.rest_matrices[own] for each, own in rows]))
    helpers = np.concatenate([each.helpers[own] for each, own in rows])
    return Skeleton(tuple(names), np.concatenate(parents), rest, binds, helpers), numbers


def _fitted(art: Art, file: Path, label: str) -> Piece:
    part, skeleton = art.model(file), art.rig.skeleton
    own, blocky = part.skeleton, not is_gltf(file)
    numbers = np.array([skeleton.indices.get(name, -1) for name in own.names], np.int64)
    shared = numbers >= 0
    same_format = art.rig_file is not None and is_gltf(art.rig_file) != blocky
    carries = _carries(own, skeleton, numbers, blocky) if same_format else None
    standing = own.rest_matrices if carries is None else carries @ own.rest_matrices
    loads = total_loads(part.meshes, len(own))
    holders = {socket.joint for socket in part.sockets}
    bones, notes = {}, list(part.notes)
    for joint in np.flatnonzero(~shared).tolist():
        name, above = own.names[joint], own.parents[joint]
        if shared[own.subtree(joint)].any() and not loads[joint] and name not in holders:
            # Only a link between the rig's joints, whose places the rig decides.
            numbers[joint] = numbers[above] if above >= 0 else 0
            continue
        parent = int(numbers[above]) if above >= 0 else 0
        if above < 0 and loads[own.subtree(joint)].any():
            message = f'in {file.name}, "{name}" hangs from no joint of the rig, so it follows '
            notes.append(Note("unattached", f'{message}"{skeleton.names[0]}"', where=name))
        old_parent = standing[above] if above >= 0 else np.eye(4)
        offset = affine.inverse(skeleton.rest_matrices[parent]) @ old_parent
        rest = own.rest[joint]
        local = offset @ affine.compose(rest.translations, rest.rotations, rest.scales)
        (called,) = unique([f"{label}_{name}"], taken=skeleton.names)
        numbers[joint], bones[name] = len(skeleton), (called, offset)
        skeleton = skeleton.with_joint(called, parent, local, np.eye(4), helper=own.helpers[joint])
    skeleton = bound_at_rest(skeleton)
    posed = replace(
        own, inverse_binds=affine.inverse(own.rest_matrices) @ standing @ own.inverse_binds
    )
    meshes = []
    for mesh in _without_proxies(part, art.rig.skeleton, notes):
        if mesh.joints is not None:
            meshes.append(_standing(mesh, posed).renumbered(numbers))
            continue
        gaps = np.linalg.norm(skeleton.rest_positions - mesh.positions.mean(axis=0), axis=1)
        nearest = int(np.argmin(np.where(skeleton.helpers, np.inf, gaps)))
        message = f'in {file.name}, "{mesh.name}" has no skin, so it follows the nearest joint, '
        notes.append(Note("unattached", f'{message}"{skeleton.names[nearest]}"', "guess"))
        meshes.append(mesh.carried_by(nearest))

    def hung(socket: Socket) -> Socket:
        if socket.joint is None:
            return socket
        joint = own.indices[socket.joint]
        matrix = skeleton.inverse_binds[numbers[joint]] @ standing[joint]
        place, turn, _ = affine.decompose(matrix @ affine.compose(socket.position, socket.rotation))
        name = skeleton.names[numbers[joint]]
        return Socket(socket.name, name, tuple(place.tolist()), tuple(turn.tolist()))

    shaded = tuple(replace(with_normals(mesh), rigid=False) for mesh in meshes)
    sockets = tuple(map(hung, part.sockets))
    return Piece(label, skeleton, shaded, sockets, bones, blocky, tuple(notes), notices(part))


def _carries(own: Skeleton, rig: Skeleton, numbers: Array, blocky: bool) -> Array | None:
    """[J, 4, 4]: what takes each of a part's joints from its rest to the rig's, or None."""
    shared = np.flatnonzero(numbers >= 0)
    theirs = numbers[shared]
    moved = np.zeros((len(shared), 3))
    if blocky:
        # Cubes are stated in model space, so they stay where they are if only a pivot differs.
        moved = _pivots(own)[shared] - _pivots(rig)[theirs]
    elif np.allclose(own.rest_positions[shared], rig.rest_positions[theirs], atol=TOLERANCE):
        # The same stance, whatever axes its exporter gave the joints.
        return None
    carries = np.tile(np.eye(4), (len(own) + 1, 1, 1))
    wanted = rig.rest_matrices[theirs] @ affine.compose(moved)
    carries[shared] = wanted @ affine.inverse(own.rest_matrices[shared])
    for joint in np.flatnonzero(numbers < 0):
        carries[joint] = carries[own.parents[joint]]
    return carries[:-1]


def _pivots(skeleton: Skeleton) -> Array:
    """[J, 3]: the joints before any of them turns."""
    offsets = skeleton.rest.translations
    return np.array([offsets[skeleton.lineage(j)].sum(axis=0) for j in range(len(skeleton))])


def _standing(mesh: Mesh, skeleton: Skeleton) -> Mesh:
    """`mesh` as the rest pose shows it, still with its weights and morphs."""
    assert mesh.joints is not None and mesh.weights is not None
    skinning = skeleton.rest_matrices @ skeleton.inverse_binds
    return deformed(mesh, skinning) if np.abs(skinning - np.eye(4)).max() > 1e-7 else mesh


def _without_proxies(part: Character, rig: Skeleton, notes: list[Note]) -> list[Mesh]:
    """Less what stands in for a held item while modelling: all on the rig's joints of the hands."""
    hands = [rig.subtree(rig.indices[hand]) for hand in HANDS if hand in rig.indices]
    names = {rig.names[joint] for inside in hands for joint in np.flatnonzero(inside)}
    is_proxy = np.array([name in names for name in part.skeleton.names], bool)
    meshes = []
    for mesh in part.meshes:
        hidden = np.zeros(len(mesh.triangles), bool)
        if mesh.joints is not None and mesh.weights is not None:
            held = np.sum(is_proxy[mesh.joints] * mesh.weights, axis=1) > 0.999
            hidden = held[mesh.triangles].all(axis=1)
        if hidden.any():
            message = f"left out what {part.name} has on an item's joint, as a modelling proxy"
            notes.append(Note("proxy", message, "info"))
        if not hidden.all():
            meshes.append(mesh.subset(~hidden) if hidden.any() else mesh)
    return meshes
