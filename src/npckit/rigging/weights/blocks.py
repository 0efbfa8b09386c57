"""Binding a block figure as an artist does. Lengths are fractions of the body's height.

A box has vertices only at its corners, which are often nearer to another limb than to its own, so
heat tells little. The boxes that bones run through are the frame. All others are trim, and go with
what they lie on.
"""

from itertools import product

import numpy as np

from npckit.core.arrays import Array
from npckit.core.rig import Leg, Rig
from npckit.rigging.boxes import Boxes
from npckit.rigging.weights.bones import Bones
from npckit.rigging.weights.welded import WeldedMesh

_ALONG = np.linspace(0.025, 0.975, 20)
_GRID = np.array(list(product(np.linspace(-1, 1, 5), repeat=3)))
# A box of the frame is at least this thick for its breadth.
_STOUT = 0.3
# The fraction of the bone in it that must be in no larger box. With less it is a lining.
_OWN = 0.4
# A box bends if it holds over this fraction of a second bone of a limb.
_SPANNED = 0.5
# What reaches this far below a leg's box is a shoe.
_SHOE = 0.02
# The weight in a piece that a leg has if it is hidden there, and that one joint has if it is rigid.
_HIDING, _RIGID = 0.2, 0.999
_TOUCH = 0.01
# How much more the top of a piece holds it than the bottom, and the head what heat gave it.
_HANGING, _HAIR = 4.0, 3.0
_OTHER, _TRUNK, _HEAD = -1, 0, 1


def block_weights(weights: Array, welded: WeldedMesh, bones: Bones, rig: Rig) -> Array:
    """Bind the boxes of the trunk, the head and the limbs anew. Others keep `weights` [W, J]."""
    boxes, parts = Boxes.around(welded.points, welded.triangles, welded.pieces), _parts(rig)
    means = welded.island_means(weights)
    heated = parts[means.argmax(axis=1)]
    if rig.head is not None and rig.head in bones.joints:
        # Long hair may have been given a cape's chain, but no cape is mostly above the neck.
        springs = [joint for chain in rig.of_kind("spring") for joint in chain.joints]
        capes = np.isin(means.argmax(axis=1), np.setdiff1d(springs, rig.below(rig.head)))
        nape = bones.heads[np.argmax(bones.joints == rig.head)]
        heated[capes & ((boxes.centres - nape) @ rig.up > 0) & (len(rig.legs) == 2)] = _HEAD
    free = (welded.blocks | (means.max(axis=1) > _RIGID)) & (heated != _OTHER)
    # What lies across the middle of the body, as a skirt does, is no part of one limb.
    middle = bones.heads[parts[bones.joints] == _TRUNK, 0]
    if not len(middle):
        return weights
    aside = np.abs(boxes.centres[:, 0] - np.median(middle))
    central = aside < 0.25 * np.ptp(welded.boxes[..., 0], axis=1)

    weights, owners = weights.copy(), np.where(free, _OTHER, heated)
    allowed = free[:, None] & ~(central[:, None] & (parts[bones.joints] > _HEAD))
    for island, held in _frame(boxes, bones, parts, allowed).items():
        own = welded.islands == island
        weights[own] = _frame_weights(welded, own, held, bones, rig)
        owners[island], free[island] = parts[bones.joints[held.argmax()]], False
    _stacked(weights, ~free[welded.islands], rig)
    # Legs that are hidden in one box have none of their own, and must still move it.
    for bare in np.setdiff1d(parts[[leg.hip for leg in rig.legs]], owners):
        hiding = free & (means[:, parts == bare].sum(axis=1) > _HIDING)
        owners[hiding], free[hiding] = bare, False
    contacts = _contacts(boxes, np.array(rig.up))

    def grips(host: int) -> Array:
        touch: Array = contacts[:, host]
        if owners[host] > _HEAD:
            # A cuff lies wholly on its limb. Hair or a coat's tail only brushes it.
            return np.asarray(touch**3 * ~central)
        return touch * np.where((heated == _HEAD) & (owners[host] == _HEAD), _HAIR, 1)

    # The piece that is held most firmly goes first, and may then hold others.
    hosts, best, placed = np.zeros(len(free), int), np.zeros(len(free)), np.flatnonzero(~free)
    while True:
        for host in placed.tolist():
            grip = grips(host)
            hosts[grip > best], best = host, np.maximum(best, grip)
        if not (best * free).any():
            return _settled(weights, welded, bones, rig)
        island = int((best * free).argmax())
        own = welded.islands == island
        _, corners, mix = welded.nearest(welded.points[own], welded.pieces[hosts[island]])
        weights[own] = np.einsum("wk,wkj->wj", mix, weights[corners])
        owners[island], free[island], placed = owners[hosts[island]], False, np.array([island])


def _settled(weights: Array, welded: WeldedMesh, bones: Bones, rig: Rig) -> Array:
    """Give the pieces below an ankle to its foot, and a skirt to the hips, in `weights` [W, J]."""
    heights, means = welded.island_means(welded.points @ rig.up), welded.island_means(weights)
    ends = [(leg.foot, leg.joints) for leg in rig.legs if leg.has_ankle]
    if len(rig.legs) == 2:
        ends += [(spine.joints[0], spine.joints) for spine in rig.of_kind("spine")]
    for joint, part in ends:
        if joint in bones.joints:
            level = bones.heads[np.argmax(bones.joints == joint)] @ rig.up
            below = (heights < level) & (means[:, list(part)].sum(axis=1) > _RIGID)
            weights[below[welded.islands]] = np.arange(weights.shape[1]) == joint
    return weights


def _stacked(weights: Array, framed: Array, rig: Rig) -> None:
    """Move the `framed` (bool [W]) boxes of a trunk to joints in a row, in `weights` [W, J].

    A seam that two joints bent would open twice as far.
    """
    for spine in rig.of_kind("spine"):
        whole = framed[:, None] & (weights[:, list(spine.joints)] == 1)
        used = np.flatnonzero(whole.any(axis=0))
        for step, at in enumerate(used):
            weights[whole[:, at]] = np.arange(weights.shape[1]) == spine.joints[used[0] + step]


def _parts(rig: Rig) -> Array:
    """Label [J] the joints by part: the trunk, the head, and after those each leg and arm."""
    parts = np.full(len(rig.skeleton), _OTHER)
    for chain in rig.of_kind("spine", "neck"):
        parts[list(chain.joints)] = _TRUNK
    parts[[arm.collar for arm in rig.arms if arm.collar is not None]] = _TRUNK
    parts[[rig.head] if rig.head is not None else []] = _HEAD
    for number, limb in enumerate((*rig.legs, *rig.arms), _HEAD + 1):
        parts[list(limb.joints)] = number
    return parts


def _frame(boxes: Boxes, bones: Bones, parts: Array, allowed: Array) -> dict[int, Array]:
    """Choose the boxes that are the body, with the fraction [B] of each bone that is theirs.

    `allowed` (bool [I, B]) are the bones that each may have.
    """
    points = bones.heads[:, None] + _ALONG[:, None] * bones.spans[:, None]
    lengths, own = np.linalg.norm(bones.spans, axis=1), parts[bones.joints]
    inside = (boxes.gaps(points.reshape(-1, 3)) == 0).reshape(-1, *points.shape[:2])
    inside &= (allowed & (own != _OTHER))[..., None]
    stout = boxes.halves[:, 0] > _STOUT * boxes.halves[:, 1]
    taken, frame = np.zeros(points.shape[:2], dtype=bool), {}
    for box in np.argsort(-boxes.halves.prod(axis=1), kind="stable").tolist():
        if stout[box] and inside[box].any():
            part = np.bincount(own.clip(0), inside[box].mean(axis=1) * lengths).argmax()
            held = inside[box] & (own == part)[:, None]
            new = (held & ~taken).mean(axis=1) @ lengths
            if new > max(_OWN * held.mean(axis=1) @ lengths, boxes.halves[box, 0]):
                frame[box], taken = held.mean(axis=1), taken | held
    return frame


def _frame_weights(welded: WeldedMesh, box: Array, held: Array, bones: Bones, rig: Rig) -> Array:
    """Weight [V, J] a `box` (bool [W]), given the fractions [B] of the bones `held` in it."""
    corners = welded.points[box]
    lengths = held * np.linalg.norm(bones.spans, axis=1)
    lengths[np.isin(bones.joints, [arm.top for arm in rig.arms if arm.collar is not None])] *= 1e-3
    # The bone in its middle, since a trunk of one box holds the whole spine.
    order = np.argsort(bones.joints, kind="stable")
    joint = int(bones.joints[order[np.searchsorted(lengths[order].cumsum(), lengths.sum() / 2)]])
    shares, whole = np.zeros(len(rig.skeleton)), np.eye(len(rig.skeleton))
    np.maximum.at(shares, bones.joints, held)
    for limb in (*rig.legs, *rig.arms):
        if joint not in limb.joints:
            continue
        # A hand is the end of the forearm's box, but a sole must stay flat. Toes are the foot's.
        last = limb.joints.index(limb.foot) if isinstance(limb, Leg) else len(limb.joints) - 1
        chain = limb.joints[: last + (limb.kind == "leg" and not _is_shod(welded, corners, rig))]
        spanned = [each for each in chain if shares[each] > _SPANNED]
        if len(spanned) > 1:
            first, final = (np.argmax(bones.joints == spanned[n]) for n in (0, -1))
            along = corners @ (bones.tails[final] - bones.heads[first])
            top = whole[spanned[0]]
            if spanned[0] == limb.joints[0]:
                # It runs straight to the limb's end, and so turns less than the first bone does.
                top = (top + whole[rig.parents[spanned[0]]]) / 2
            return np.asarray(np.where((along < along.mean())[:, None], top, whole[spanned[-1]]))
        joint = min(joint, limb.joints[last], key=limb.joints.index)
    return np.asarray(np.tile(whole[joint], (len(corners), 1)))


def _is_shod(welded: WeldedMesh, corners: Array, rig: Rig) -> bool:
    """Tell whether another piece lies under the box with these `corners` [V, 3]."""
    offsets = welded.boxes - corners.mean(axis=0)
    offsets -= (offsets @ rig.up)[..., None] * rig.up
    under = np.all((offsets[:, 0] <= 0) & (offsets[:, 1] >= 0), axis=1)
    return bool(np.any((welded.boxes[under] @ rig.up) < (corners @ rig.up).min() - _SHOE))


def _contacts(boxes: Boxes, up: Array) -> Array:
    """Measure the fraction [I, I] of each box in or on each other. Its top counts most."""
    points = boxes.centres[:, None] + (_GRID * boxes.halves[:, None]) @ boxes.axes
    radii, contacts = np.linalg.norm(boxes.halves, axis=1), np.zeros((len(points), len(points)))
    for box, own in enumerate(points):
        apart = np.linalg.norm(boxes.centres - boxes.centres[box], axis=1)
        near = np.flatnonzero(apart < radii + radii[box] + _TOUCH)
        heights = (own - boxes.centres[box]) @ up / (2 * radii[box] + _TOUCH)
        shares = _HANGING**heights
        contacts[box, near] = np.exp(-boxes[near].gaps(own) / _TOUCH) @ shares / shares.sum()
    return contacts
