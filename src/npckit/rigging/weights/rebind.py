"""Rebinding: making the rest pose and the bind pose one, so that meshes stand as stored."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from npckit.anatomy.neutral import bind_matrices
from npckit.core import affine
from npckit.core.bind import at_rest, total_loads
from npckit.core.character import Character
from npckit.core.clip import Channel, Clip
from npckit.core.mesh import Mesh
from npckit.core.sampling import properties
from npckit.core.skeleton import Pose, Skeleton
from npckit.core.topology import triangle_areas
from npckit.rigging.weights.skin import deformable_meshes, weighted_joints


def repair_inverse_binds(character: Character) -> Character:
    """Derive real inverse binds for unused joints, which some exporters bind at the origin."""
    skeleton, binds = character.skeleton, character.skeleton.inverse_binds.copy()
    unused = total_loads(character.meshes, len(skeleton)) == 0
    for joint in np.flatnonzero(unused & (skeleton.parents >= 0)):
        if not binds[joint, :3, 3].any():
            derived = affine.inverse(skeleton.rest_locals[joint]) @ binds[skeleton.parents[joint]]
            if not np.allclose(derived[:3, 3], 0, atol=1e-6):
                binds[joint] = derived
    return replace(character, skeleton=replace(skeleton, inverse_binds=binds))


def bound_at_rest(character: Character) -> Character:
    """Rebind `character` in its rest pose, with its meshes as that pose shows them."""
    skeleton = character.skeleton
    return replace(
        character,
        skeleton=replace(skeleton, inverse_binds=affine.inverse(skeleton.rest_matrices)),
        meshes=tuple(_skin_at_rest(mesh, skeleton) for mesh in character.meshes),
    )


def resting_as_bound(character: Character) -> Character | None:
    """Make the bind pose the rest pose. Returns None if there is no other bind pose.

    Its clips play as before.
    """
    old = character.skeleton
    matrices = bind_matrices(old, weighted_joints(character))
    # In a body of rigid parts, the binds of a few skinned pieces are no pose of the whole.
    if matrices is None or 2 * _area(deformable_meshes(character)) < _area(character.meshes):
        return None
    above = np.concatenate([matrices, np.eye(4)[None]])[old.parents]
    rest = Pose(*affine.decompose(affine.inverse(above) @ matrices))
    return bound_at_rest(with_rest(character, rest))


def with_rest(character: Character, rest: Pose) -> Character:
    """Give `character` another `rest` pose. Its binds stay, and its clips play as before."""
    old, new = character.skeleton, replace(character.skeleton, rest=rest)
    clips = tuple(_key_old_rest(clip, old, new) for clip in character.clips)
    return replace(character, skeleton=new, clips=clips)


def _area(meshes: Sequence[Mesh]) -> float:
    return sum(float(triangle_areas(mesh.positions, mesh.triangles).sum()) for mesh in meshes)


def _skin_at_rest(mesh: Mesh, skeleton: Skeleton) -> Mesh:
    if mesh.joints is None or mesh.weights is None:
        return mesh
    moves = (skeleton.rest_matrices @ skeleton.inverse_binds)[mesh.joints[mesh.weights > 0]]
    if np.allclose(moves, np.eye(4), atol=1e-6):
        return mesh
    if np.allclose(moves, moves[0], atol=1e-4 * np.abs(moves[0, :3]).max()):
        return mesh.transformed(moves[0])
    base = replace(mesh, morphs=())
    shown = at_rest(base, skeleton)
    morphs = []
    for morph in mesh.morphs:
        moved = at_rest(replace(base, positions=mesh.positions + morph.positions), skeleton)
        offsets = moved.positions - shown.positions
        morphs.append(replace(morph, positions=offsets, normals=None, tangents=None))
    return replace(shown, joints=mesh.joints, weights=mesh.weights, morphs=tuple(morphs))


def _key_old_rest(clip: Clip, old: Skeleton, new: Skeleton) -> Clip:
    """Key in `clip` what it left to the `old` rest pose and the `new` one has changed."""
    keyed = {(channel.target, channel.path) for channel in clip.channels}
    now = properties(new.rest)
    held = [
        Channel(name, path, np.zeros(1), values[joint][None])
        for path, values in properties(old.rest).items()
        for joint, name in enumerate(old.names)
        if (name, path) not in keyed and not np.allclose(values[joint], now[path][joint], atol=1e-6)
    ]
    return replace(clip, channels=(*clip.channels, *held))
