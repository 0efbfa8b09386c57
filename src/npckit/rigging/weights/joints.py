"""Which joints should move skin, and whether they make a skeleton for this body at all."""

import numpy as np

from npckit.anatomy.infer import infer_rig
from npckit.core.arrays import Array
from npckit.core.character import Character
from npckit.core.errors import NpckitError, located
from npckit.core.names import words
from npckit.core.rig import Rig
from npckit.core.skeleton import Skeleton
from npckit.rigging.weights.bones import joint_positions, next_joints
from npckit.rigging.weights.skin import deformable_meshes, weighted_joints
from npckit.rigging.weights.welded import WeldedMesh

_CONTROLS = {"pole", "ctrl", "control", "socket", "slot", "handslot", "locator"}
# Lengths are fractions of the body's height.
_ON_FLOOR = 0.05
_ASTRAY = 0.1
# Joints in one line that can only be a predictor's failure. Fewer may be a hinge or a stalk.
_LONG_CHAIN = 5
# Of the mesh's largest extent.
_LEAST_SPAN = 0.1
_REFIT = "leave --keep-skeleton out, and npckit fits a new one"


def deforming_joints(character: Character, welded: WeldedMesh, rig: Rig) -> Array:
    """Mark, bool [J], the joints that carry weight or, with no weights to tell, seem meant to."""
    skeleton = character.skeleton
    positions = joint_positions(skeleton, welded)
    deforming = weighted_joints(character)
    known = deforming.sum() > 1
    if not known:
        deforming = ~skeleton.helpers & ~_named_as_controls(skeleton) & ~_astray(welded, positions)
        deforming[[helper.joint for helper in rig.helpers if helper.kind == "control"]] = False
    floor = welded.points[:, 1].min()
    for joint in np.flatnonzero(deforming).tolist():
        if deforming[skeleton.lineage(joint)[:-1]].any():
            continue
        # A root on the floor would claim the skin between the legs, on its way up to the hips.
        rise = positions[next_joints(skeleton, positions, joint), 1] - positions[joint, 1]
        standing = positions[joint, 1] < floor + _ON_FLOOR and np.any(rise > 2 * _ON_FLOOR)
        named = not known and "root" in words(skeleton.names[joint])
        if (standing or named) and deforming[skeleton.subtree(joint)].sum() > 2:
            deforming[joint] = False
    return deforming


def require_skeleton(character: Character) -> None:
    """Refuse a skeleton that cannot move this body: none, a speck, one long chain, or astray."""
    skeleton = character.skeleton
    with located(character.source):
        if not np.any(~skeleton.helpers):
            raise NpckitError("it has no skeleton to keep", hint=_REFIT)
        welded = WeldedMesh.of(deformable_meshes(character))
        positions, deforming = (
            joint_positions(skeleton, welded),
            deforming_joints(character, welded, character.rig or infer_rig(character)),
        )
        joints = ~skeleton.helpers & ~_named_as_controls(skeleton)
        astray = int(_astray(welded, positions[joints]).sum()) if joints.any() else 0
        if 2 * astray > joints.sum():
            raise NpckitError(
                f"its skeleton does not lie in its mesh: {astray} of {joints.sum()} joints are "
                "far outside",
                hint=_REFIT,
            )
        span = np.ptp(positions[deforming], axis=0).max() if deforming.any() else 0.0
        if (fraction := span / np.ptp(welded.points, axis=0).max()) < _LEAST_SPAN:
            raise NpckitError(
                f"its skeleton is degenerate: it spans {fraction:.0%} of the mesh", hint=_REFIT
            )
        count, last = deforming.sum(), int(np.flatnonzero(deforming)[-1])
        if count >= _LONG_CHAIN and deforming[skeleton.lineage(last)].sum() == count:
            raise NpckitError(
                f"its skeleton is degenerate: one chain of {joints.sum()} joints, with no limbs",
                hint=_REFIT,
            )


def joint_distances(rig: Rig) -> Array:
    """Count the bones [J, J] on the way from each joint to each other."""
    lines = np.zeros((len(rig.skeleton),) * 2)
    for joint, line in enumerate(lines):
        line[rig.lineage(joint)] = 1
    depths = lines.sum(axis=1)
    counts: Array = depths[:, None] + depths - 2 * lines @ lines.T
    return counts


def _named_as_controls(skeleton: Skeleton) -> Array:
    """Mark, bool [J], controls such as poles, and end markers with only such joints below them."""
    controls = np.zeros(len(skeleton), dtype=bool)
    for joint in reversed(range(len(skeleton))):
        name = set(words(skeleton.names[joint]))
        last = (controls | skeleton.helpers)[list(skeleton.children[joint])].all()
        controls[joint] = bool(name & _CONTROLS) or ("end" in name and last)
    return controls


def _astray(welded: WeldedMesh, positions: Array) -> Array:
    """Mark, bool [N], which of `positions` [N, 3] are well outside the body."""
    astray: Array = ~welded.encloses(positions) & (welded.nearest(positions)[0] > _ASTRAY)
    return astray
