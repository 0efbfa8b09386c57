"""Swinging spring chains through one clip."""

from collections.abc import Sequence

import numpy as np

from npckit.anatomy.body import Body
from npckit.core import affine, quat
from npckit.core.arrays import Array, unit
from npckit.core.clip import Clip
from npckit.motion.springs.chains import GRAVITY, SpringChain, neighbours
from npckit.motion.springs.colliders import NORMALS, Colliders

# Seconds for which a loop plays before the cycle that is kept. Its start has died away by then.
_SETTLING = 1.5
# Of the body's size: how far above the ground a chain is kept.
_CLEARANCE = 0.012
# In gravities. A cut in a clip is no blow to swing from.
_HARDEST = 12.0
_BATCH = 512


def overlaps(body: Body, chain: SpringChain, colliders: Colliders, idle: Clip | None) -> Array:
    """Measure how deep [B, P, C] each probe may be in each hull: as modelled, or as it stands."""
    depths = colliders.depths(chain.probes[:, :, None])
    if not chain.outwards.any():  # the base of an ear is set in the flesh that folds round it
        depths[0] = np.inf
    if idle is None:
        return depths
    moves = body.surface.matrices(idle, np.zeros(1), np.zeros(1, int))[0] @ body.to_bind
    between = affine.inverse(moves[colliders.joints]) @ moves[chain.joints, None, None]
    return np.maximum(depths, colliders.depths(affine.points(between, chain.probes[:, :, None])))


def simulate(
    body: Body,
    chains: Sequence[SpringChain],
    colliders: Colliders,
    allowed: Array,
    clip: Clip,
    *,
    loop: bool,
    velocity: Array,
    floors: Array,
) -> Array:
    """Simulate `chains`. Returns each bone's rotation vector [F, B, 3] in its parent's space.

    The frames are the clip's `even_times`. `allowed` [B, P, C] are the `overlaps`, `velocity` [3]
    is that of a clip in place through the air, and `floors` [F] the height of the ground.
    """
    from npckit.motion.springs.kernels import swing

    times, skeleton = clip.even_times(), body.skeleton
    joints = np.concatenate([chain.joints for chain in chains])
    counts, step = [len(chain.joints) for chain in chains], float(times[1])
    amounts = np.concatenate([chain.amounts for chain in chains])
    probes = np.concatenate([chain.probes for chain in chains])
    numbers = {joint: bone for bone, joint in enumerate(joints.tolist())}
    lines = ([numbers[j] for j in skeleton.lineage(joint) if j in numbers] for joint in numbers)
    above = np.array([[-1, *line][-2] for line in lines])

    parents = skeleton.parents[joints]
    moves = _moves(body, clip, np.concatenate([joints, parents, colliders.joints]))
    moves, carriers, hulls = np.split(moves, [len(joints), 2 * len(joints)], axis=1)
    heads, tips = (affine.points(moves, each[joints]) for each in (body.places, body.ends))
    keyed = unit(affine.directions(moves, (body.ends - body.places)[joints]))
    # From the last frame's space to the first's, which differ in a loop that turns.
    wrap = _axes(moves[0]) @ _axes(moves[-1]).swapaxes(1, 2)
    forces = _forces(body, (heads + tips) / 2, step, wrap if loop else None)
    air = np.gradient(tips, step, axis=0) + velocity
    forces -= amounts[:, 2:3] * GRAVITY * air
    # It was modelled as it hangs, so only a change in the way of gravity bends it.
    forces += GRAVITY * body.size * (_axes(moves)[..., 1] - [0, 1, 0])
    forces /= np.repeat([chain.length for chain in chains], counts)[:, None]

    to_hull = affine.inverse(hulls)
    outwards = np.concatenate([chain.outwards for chain in chains])
    arms = probes - body.places[joints, None]
    bones = above, amounts, arms, allowed, outwards, neighbours(body, chains)
    keys = tuple(map(np.ascontiguousarray, (moves[..., :3, :], heads, keyed, forces)))
    shapes = to_hull[..., :3, :].copy(), NORMALS, colliders.offsets, colliders.spheres
    state, ways = np.array([keyed[0], np.zeros_like(keyed[0])]), np.empty_like(keyed)
    for _ in range(1 + loop * min(int(np.ceil(_SETTLING / clip.duration)), 8)):
        swing(bones, keys, shapes, floors + _CLEARANCE * body.size, step, state, ways)
        state = np.ascontiguousarray(np.einsum("bij,sbj->sbi", wrap, state))

    turns = quat.between(keyed, ways)
    inherited = np.where(above[:, None] < 0, quat.IDENTITY, turns[:, above])
    own = quat.to_rotvec(quat.multiply(quat.inverse(inherited), turns))
    axes = _axes(carriers @ body.matrices[parents])
    # An axis of rotation changes sign in a mirrored space.
    handed = np.sign(np.linalg.det(axes[0]))[:, None]
    return np.asarray(np.einsum("fbij,fbi->fbj", axes, own) * handed)


def _moves(body: Body, clip: Clip, joints: Array) -> Array:
    """Follow `joints` [n]: [F, n, 4, 4] from the neutral pose in body space to model space."""
    times = clip.even_times()
    batches = np.array_split(np.arange(len(times)), len(times) // _BATCH + 1)
    found = [body.surface.matrices(clip, times, frames)[:, joints] for frames in batches]
    return np.asarray(np.concatenate(found) @ body.to_bind[joints])


def _axes(matrices: Array) -> Array:
    """Take the scale and the translation out of `matrices` [..., 4, 4], leaving [..., 3, 3]."""
    return unit(matrices[..., :3, :3].swapaxes(-1, -2)).swapaxes(-1, -2)


def _forces(body: Body, points: Array, step: float, wrap: Array | None) -> Array:
    """Find the inertial force [F, B, 3] on a unit mass at each of `points` [F, B, 3]."""
    velocities = np.diff(points, axis=0) / step
    after = velocities[-1] if wrap is None else np.einsum("bji,bj->bi", wrap, velocities[0])
    forces = -np.diff(velocities, axis=0, prepend=velocities[:1], append=after[None]) / step
    sizes = np.linalg.norm(forces, axis=-1, keepdims=True)
    return np.asarray(forces / np.maximum(1, sizes / (_HARDEST * GRAVITY * body.size)))
