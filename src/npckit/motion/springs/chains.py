"""The bones that swing, measured once for a character. Lengths are metres in body space."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from npckit.anatomy import landmarks
from npckit.anatomy.body import Body
from npckit.core.arrays import Array, smoothstep, unit
from npckit.core.character import Character
from npckit.core.passthrough import VRM_0, Ref
from npckit.core.rig import Chain
from npckit.storage.tables import package_tables

# In body sizes a second squared: the earth's, for a person.
GRAVITY = 5.6
AMOUNTS = ("stiffness", "damping", "drag", "limit", "yielding")
_KINDS = package_tables(__package__, "springs.toml")
# Thickness over length, at which a chain begins to be stout and is wholly so.
_SLENDER, _STOUT = 0.45, 0.9
# How far skin stands from its seam with the body, over the seam's width: as a patch such as a
# belly does, and as anything does that hangs free.
_PATCH, _FREE = 0.45, 0.7
# Of the body's size. A shorter chain swings as one of this length, and not in a blur.
_SHORTEST = 0.12
# A bone that shares this fraction of its weights with other chains is part of one cloth.
_SEWN = 0.05
# Points of each bone's skin that are kept out of the body.
_PROBES = 24


@dataclass(frozen=True, eq=False)
class SpringChain:
    """A chain of B bones, in the neutral pose.

    Attributes:
        joints: int [B], from the base.
        length: of the pendulum that it swings as.
        amounts: [B, 5], the `AMOUNTS`: radians a second squared, then as in the table, in radians.
        outwards: [B, 3], the unit way off the body of each bone that hangs beside it, else 0.
        probes: [B, P, 3], points from all over the skin of each bone.
        vertices: the indices of those that it moves at all.
    """

    joints: Array
    length: float
    amounts: Array
    outwards: Array
    probes: Array
    vertices: Array


def spring_chains(character: Character, body: Body) -> list[SpringChain]:
    """Measure the spring chains that are free to swing, each after any that it hangs from."""
    rig, skeleton, surface = body.rig, body.skeleton, body.surface
    held = _live_joints(character)
    held[[joint for c in rig.chains if c.kind != "spring" for joint in c.joints]] = True
    fixed = np.zeros(len(surface), bool)
    for region in character.rigid:
        if region.joint in skeleton.indices:
            fixed[landmarks.region_vertices(body, region)] = True
    if not body.has_legs:  # what it stands on does not dangle
        fixed |= body.vertices[:, 1] < body.floor + body.band
    found: list[SpringChain] = []
    for chain in sorted(rig.of_kind("spring"), key=lambda chain: chain.joints[:1]):
        if not chain.joints or skeleton.parents[chain.joints[0]] < 0:
            continue
        below = skeleton.subtree(chain.joints[0])
        moved = (np.append(below, False)[surface.joints] & (surface.weights != 0)).any(axis=1)
        own = np.append(below, False)[surface.owners]
        if own.any() and not (held[below].any() or fixed[own].any()):
            found += _measured(body, chain, np.flatnonzero(moved))
    return found


def neighbours(body: Body, chains: Sequence[SpringChain]) -> Array:
    """Weigh [B, B] how much skin each bone of `chains` shares with each bone of another chain.

    A row sums to 1 in the middle of a cloth, and to 0 for a chain that is on its own.
    """
    surface, joints = body.surface, np.concatenate([chain.joints for chain in chains])
    owners = np.repeat(np.arange(len(chains)), [len(chain.joints) for chain in chains])
    moved = np.unique(np.concatenate([chain.vertices for chain in chains]))
    weights = np.einsum(
        "vk,vkb->vb", surface.weights[moved], surface.joints[moved, :, None] == joints
    )
    shared = weights.T @ weights * (owners[:, None] != owners)
    whole = np.maximum(shared.sum(axis=1), _SEWN * weights.sum(axis=0))
    return np.asarray(shared / (whole[:, None] + 1e-12), float)


def _measured(body: Body, chain: Chain, vertices: Array) -> Iterator[SpringChain]:
    joints = np.array(chain.joints)
    lengths = np.linalg.norm(body.ends[joints] - body.places[joints], axis=1)
    joints = joints[lengths > 1e-4 * body.size]
    if not len(joints):
        return
    skins = [_skin(body, joint) for joint in joints]
    span = body.ends[joints[-1]] - body.places[joints[0]]
    thickness = np.median([_thickness(skin) for skin in skins if len(skin) > 2] or [0.0])
    thick = (thickness / lengths.sum() - _SLENDER) / (_STOUT - _SLENDER)
    patch = (_FREE - _freedom(body, chain.joints[0])) / (_FREE - _PATCH)
    stout = smoothstep(np.maximum(thick, patch))
    hangs = smoothstep(-unit(span)[1] / 0.7)
    blend = {"stout": stout, "hanging": (1 - stout) * hangs, "erect": (1 - stout) * (1 - hangs)}
    mixed = {key: sum(_KINDS[k][key] * w for k, w in blend.items()) for key in _KINDS["erect"]}
    length = max(float(lengths.sum()), _SHORTEST * body.size)
    amounts = np.tile([mixed[key] for key in AMOUNTS], (len(joints), 1))
    softer = mixed["softening"] ** np.linspace(0, 1, len(joints))
    amounts[:, 0] *= softer * GRAVITY * body.size / length
    amounts[:, 3:] = np.radians(amounts[:, 3:])
    # The base bends least, since the skin round it belongs to the body too.
    amounts[:, 3] *= np.linspace(1, 0.6, len(joints))[::-1]
    probes = np.array(
        [_spread(skin, body.places[j]) for skin, j in zip(skins, joints, strict=True)]
    )
    bearer = body.joint_vertices([body.skeleton.parents[joints[0]]]).mean(axis=0)
    outwards = unit((probes.mean(axis=1) - bearer) * [1, 0, 1]) * (hangs > 0.5)
    yield SpringChain(joints, length, amounts, outwards, probes, vertices)


def _skin(body: Body, joint: int) -> Array:
    """Pick points [N, 3] on the skin of `joint`: its vertices, and amid its triangles."""
    surface = body.surface
    own = surface.owners == joint
    triangles = surface.triangles[own[surface.triangles].sum(axis=1) >= 2]
    points = np.concatenate([body.vertices[own], body.vertices[triangles].mean(axis=1)])
    return points.astype(float) if len(points) else body.ends[[joint]]


def _freedom(body: Body, top: int) -> float:
    """Measure how far the skin below `top` gets from the body's, over the width of their seam."""
    surface, rig = body.surface, body.rig
    tops = [chain.joints[0] for chain in rig.of_kind("spring") if chain.joints]
    loose = np.isin(surface.owners, [joint for each in tops for joint in rig.below(each)])
    own = np.isin(surface.owners, rig.below(top))
    joined = surface.triangles[own[surface.triangles].any(axis=1)]
    seam, skin = body.vertices[np.unique(joined[~loose[joined]])], body.vertices[own]
    if not len(seam):
        return np.inf
    seam, skin = (each[:: len(each) // 200 + 1] for each in (seam, skin))
    gaps = np.linalg.norm(skin[:, None] - seam, axis=-1).min(axis=1)
    return float(gaps.max() / (np.ptp(seam, axis=0).max() + 1e-12))


def _thickness(points: Array) -> float:
    """Measure `points` [N, 3] across the way in which they are thinnest."""
    centred = points - points.mean(axis=0)
    return float(np.ptp(centred @ np.linalg.eigh(centred.T @ centred)[1][:, 0]))


def _spread(points: Array, start: Array) -> Array:
    """Pick `_PROBES` of `points` [N, 3] by farthest-point sampling, away from `start` [3]."""
    gaps, chosen = np.linalg.norm(points - start, axis=1), []
    for _ in range(_PROBES):
        chosen.append(points[gaps.argmax()])
        gaps = np.minimum(gaps, np.linalg.norm(points - chosen[-1], axis=1))
    return np.array(chosen)


def _live_joints(character: Character) -> Array:
    """Mark [J] the joints that a VRM's own springs move as it plays."""
    skeleton, extensions = character.skeleton, character.passthrough.extensions
    groups = extensions.get(VRM_0, {}).get("secondaryAnimation"), extensions.get("VRMC_springBone")
    names = set(_joint_names(groups))
    return skeleton.subtrees(np.array([name in names for name in skeleton.names], bool))


def _joint_names(data: Any) -> Iterator[str]:
    """Find the joints in passthrough `data`. A collider or a centre is a `node`, and not one."""
    if isinstance(data, Ref) and data.kind == "joint":
        yield data.name
    elif isinstance(data, dict | list | tuple):
        for each in data.values() if isinstance(data, dict) else data:
            yield from _joint_names(each)
