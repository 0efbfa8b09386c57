"""The neutral pose. A file's rest pose will not do, as it is often just a frame of some clip."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np

from npckit.anatomy import roles as vocabulary
from npckit.anatomy.body import Body, skinning_joints
from npckit.anatomy.bones import draft, rejoined, with_keyed_limbs, with_limbs_attached
from npckit.anatomy.symmetry import Mirror, find_mirror
from npckit.core import affine, quat
from npckit.core.arrays import Array, unit
from npckit.core.character import AXES, Character
from npckit.core.clip import Clip
from npckit.core.rig import SIDES, Rig
from npckit.core.rig_update import as_vector
from npckit.core.sampling import keyed_poses
from npckit.core.skeleton import Pose, Skeleton
from npckit.core.surface import Surface
from npckit.core.transform import nearest_axis

# A rest pose within this angle of a quarter turn from the bind pose owes the rest to its posing.
_POSING = np.radians(30)
# The most that a spine or a leg of a posed, bare skeleton is taken to be off straight.
_STOOP = np.radians(44)
# Of its stature: a pose that is this much shorter than its takes does not stand.
_STOOPED = 0.02


def neutral_body(
    character: Character, roles: Mapping[str, int], rivals: Sequence[int]
) -> tuple[Body, Mirror | None]:
    """Draft the body in the best of the bind pose, the rest pose and a bare take's mean pose."""
    skeleton, surface = character.skeleton, Surface.of(character)
    weighted = skinning_joints(surface)
    stated = np.isin(np.arange(len(skeleton)), list(roles.values()))
    left_out = np.zeros(len(skeleton), dtype=bool)
    kept = roles.get("hips", rivals[0] if rivals else -1)
    for rival in rivals:
        if rival not in skeleton.lineage(kept) and kept not in skeleton.lineage(rival):
            left_out |= skeleton.subtree(rival) & ~stated
    if not (weighted & ~left_out).any():
        weighted = np.zeros_like(weighted)
    feet = {}
    for prefix in (side + pair for side in SIDES for pair in vocabulary.PAIRS):
        leg = vocabulary.of_limb(roles, prefix, vocabulary.LEG[:3])
        if "Foot" in leg and len(leg) > 1:
            *_, above, foot = leg.values()
            if above not in skeleton.lineage(foot):
                feet[foot] = above

    def posed(pose: Pose) -> tuple[float, Body, Mirror | None]:
        body = draft(surface, pose, weighted, stated=stated, left_out=left_out)
        body = rejoined(body, {foot: body.path(above)[-1] for foot, above in feet.items()})
        mirror = find_mirror(body)
        return mirror.fit if mirror else 0.0, body, mirror

    best = posed(skeleton.rest)
    if (matrices := bind_matrices(skeleton, weighted)) is not None:
        other = posed(skeleton.pose_from(matrices))
        best = other if other[0] > best[0] - 0.05 else best
    elif character.clips and not weighted.any():
        other = posed(_mean_pose(skeleton, _frames(skeleton, character.clips)))
        best = other if other[0] > best[0] + 0.05 or _is_folded(best[1], other[1]) else best
    _, body, mirror = best
    if mirror:
        body = with_limbs_attached(with_keyed_limbs(body, mirror, character.clips), mirror)
    return body, mirror


def _is_folded(rest: Body, usual: Body) -> bool:
    """Tell whether `rest` is no body, as in takes whose bones all lie along X until they play."""
    long = np.flatnonzero(rest.rig.bones & (rest.reach > 0.25 * usual.extent))
    # Bones that hang apart in use, as a spine and a thigh do, never point one way in a real pose.
    ours, theirs = (unit((body.ends - body.places)[long]) for body in (rest, usual))
    forks = rest.rig.parents[long][:, None] == rest.rig.parents[long]
    return bool(np.any(forks & (ours @ ours.T > 0.9) & (theirs @ theirs.T < -0.5)))


def bind_matrices(skeleton: Skeleton, weighted: Array) -> Array | None:
    """Recover the bind pose [J, 4, 4] in model space; None if that is the rest pose or no pose.

    Only the binds of the `weighted` joints (bool [J]) are sure to mean anything.
    """
    weighted = weighted & ~skeleton.helpers
    if weighted.sum() < 3:
        return None
    rest, bound = skeleton.rest_matrices, affine.inverse(skeleton.inverse_binds)
    moves = (rest @ skeleton.inverse_binds)[weighted]
    size = float(np.ptp(rest[weighted, :3, 3], axis=0).max())
    if np.abs((moves - moves[0])[:, :3] / [1, 1, 1, size or 1]).max() < 1e-3:
        return None
    carried = skeleton.totals(np.ones(len(skeleton)))[weighted]
    left, scales, right = np.linalg.svd(np.average(moves[:, :3, :3], axis=0, weights=carried))
    if np.linalg.det(left @ right) < 0 or scales[-1] < 1e-9:
        return None
    # Bends add up along a spine, so the joint that carries most may be a better guide than all.
    turns = np.array([left @ right, unit(moves[carried.argmax(), :3, :3])])
    best = turns[np.abs(turns).max(axis=1).sum(axis=1).argmax()]
    turn = turns[0] if (square := _squared(best)) is best else square
    place = np.eye(4)
    place[:3, :3] = turn * np.median(np.abs(np.linalg.det(moves[:, :3, :3]))) ** (1 / 3)
    shift = (rest - place @ bound)[weighted, :3, 3][carried.argmax()]
    if not np.allclose(place, np.eye(4), atol=1e-2) or np.linalg.norm(shift) > 0.5 * size:
        place[:3, 3] = shift
    matrices: Array = place @ bound

    # Parts that were each modelled at the origin have binds that make no body.
    parents = skeleton.parents
    ours, theirs = (
        np.linalg.norm((m - m[parents])[:, :3, 3], axis=1) * (parents >= 0)
        for m in (matrices, rest)
    )
    fits = np.abs(ours - theirs) <= 0.2 * theirs + 0.01 * size
    linked = weighted & weighted[parents] & (parents >= 0)
    if linked.any() and fits[linked].mean() < 0.8:
        return None
    for joint in np.flatnonzero(~weighted & (parents >= 0)).tolist():
        above = matrices[parents[joint]]
        length = np.linalg.norm((matrices[joint] - above)[:3, 3])
        stray = abs(length - theirs[joint]) > 0.2 * theirs[joint] + 0.01 * size
        if (stray or skeleton.helpers[joint]) and weighted[skeleton.lineage(joint)].any():
            matrices[joint] = above @ affine.inverse(rest[parents[joint]]) @ rest[joint]
    return matrices


def _frames(skeleton: Skeleton, clips: Sequence[Clip]) -> Pose:
    return keyed_poses(skeleton, max(clips, key=lambda clip: clip.duration), 48)


def _mean_pose(skeleton: Skeleton, poses: Pose) -> Pose:
    """Average `poses` [F, J, ...]."""
    turns = poses.rotations.copy()
    carried = skeleton.totals(np.ones(len(skeleton)))
    steady = {-1: quat.IDENTITY}
    for joint in np.flatnonzero(carried > 0.8 * carried.max()).tolist():
        # A take may go round in circles, and the mean of all headings is none.
        above = steady[int(skeleton.parents[joint])]
        world = quat.multiply(above, turns[:, joint])
        heading = quat.yaw(quat.multiply(world, quat.inverse(world[0])))
        steady[joint] = unit(quat.multiply(quat.from_yaw(-heading), world))
        turns[:, joint] = quat.multiply(quat.inverse(above), steady[joint])
    mean = np.linalg.eigh(np.einsum("fja,fjb->jab", turns, turns))[1][..., -1]
    return replace(skeleton.rest, translations=poses.translations[0], rotations=unit(mean))


def standing_body(body: Body, found: Rig, clips: Sequence[Clip], *, posed: bool) -> Body | None:
    """Stand up the bare biped `found` in `body`, if that is `posed` or its takes are taller.

    A take's own file may hold no sound pose. Returns None if it needs no other, or has none.
    """
    pelvis, head, skeleton = found.pelvis, found.head, body.skeleton
    if body.weighted.any() or len(found.legs) != 2 or pelvis is None or head is None:
        return None
    named = found.legs[0].evidence.basis in ("stated", "standard")
    if not named and unit(body.places[head] - body.places[pelvis]) @ found.up < 0.8:
        return None
    feet, crown = [leg.foot for leg in found.legs], [head, *skeleton.children[head]]

    def stature(pose: Pose) -> Array:
        places = skeleton.model_matrices(pose)[..., :3, 3]
        ends = places[..., crown, :].mean(axis=-2, keepdims=True) - places[..., feet, :]
        lengths: Array = np.linalg.norm(ends, axis=-1).mean(axis=-1)
        return lengths

    pose = body.pose
    if clips:
        frames = _frames(skeleton, clips)
        statures = stature(frames)
        tall = _mean_pose(skeleton, frames[statures >= np.median(statures)])
        if stature(tall) > (1 + _STOOPED) * stature(pose):
            pose, posed = tall, True
    bones = np.array(_upright_bones(found)[2:], int).reshape(-1, 2)
    length = np.linalg.norm(np.diff(body.places[bones], axis=1), axis=2).sum()
    folded = named and stature(pose) < (1 - 3 * _STOOPED) * length
    if not (posed or folded):
        return None
    # The hips of one frame are turned with its stride, and are no guide to the take's front.
    found = replace(found, front=as_vector(AXES[nearest_axis(np.array(found.front))]))
    pose = _straightened(skeleton.model_matrices(pose), found)
    return Body(body.surface, replace(body.rig, neutral=pose), pose)


def _upright_bones(rig: Rig) -> list[tuple[int, int]]:
    """List the first and last joint of each thigh and shin, then of each bone up to the head."""
    legs = [[leg.hip, *(() if leg.knee is None else (leg.knee, leg.foot))] for leg in rig.legs]
    trunk = [j for chain in rig.of_kind("spine", "neck", "head") for j in chain.joints]
    return [bone for line in (*legs, trunk) for bone in pairwise(line)]


def _straightened(matrices: Array, rig: Rig) -> Pose:
    """Turn the spine and legs of a biped at `matrices` [J, 4, 4] to stand straight."""
    skeleton, up, axes = rig.skeleton, np.array(rig.up), rig.frame[:3, :3]
    hips, bones = [leg.hip for leg in rig.legs], dict(_upright_bones(rig))
    joints = [joint for joint in rig.below(-1) if joint in bones or joint == rig.head]
    in_legs = {joint for leg in rig.legs for joint in leg.joints}

    def turn(joint: int, by: Array) -> None:
        move = np.eye(4)
        move[:3, :3], move[:3, 3] = by, matrices[joint, :3, 3] - by @ matrices[joint, :3, 3]
        moved = skeleton.subtrees(np.isin(np.arange(len(skeleton)), rig.below(joint)))
        matrices[moved] = move @ matrices[moved]

    def own_axes(joint: int) -> Array:
        turned: Array = axes @ unit(matrices[joint, :3, :3].T).T
        return turned

    places = matrices[:, :3, 3]
    for joint in joints:
        way = places[bones.get(joint, joint)] - places[joint]
        if joint == rig.pelvis:
            way = places[bones.get(bones.get(joint, joint), joints[-1])] - places[hips].mean(axis=0)
        if way.any():
            turn(joint, quat.to_matrix(quat.between(way, -up if joint in in_legs else up)))
        if joint == rig.pelvis:
            line = (places[hips[0]] - places[hips[1]]) @ axes.T
            turn(joint, quat.to_matrix(quat.from_rotvec(up * np.arctan2(line[2], line[0]))))
    # Joints' axes nearly always lie along the body, and then show its curves and its twist too.
    if np.mean([_squared(own := own_axes(joint)) is not own for joint in joints]) > 0.7:
        for joint in joints:
            own = own_axes(joint)
            turn(joint, axes.T @ _squared(own, within=_STOOP) @ own.T @ axes)
    return skeleton.pose_from(matrices)


def _squared(turn: Array, *, within: float = _POSING) -> Array:
    """Snap the rotation `turn` [3, 3] to one that only swaps axes, if that is near."""
    square = np.where(np.abs(turn) > 0.71, np.sign(turn), 0.0)
    if np.linalg.det(square) > 0.5 and quat.angle(quat.from_matrix(square.T @ turn)) < within:
        return square
    return turn
