"""What the values of `build` and `face` do to a rig. See docs/dressing.md."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from npckit.anatomy.infer import rig_of
from npckit.core import affine, quat
from npckit.core.arrays import Array, unit
from npckit.core.bind import at_rest
from npckit.core.character import Character, Note
from npckit.core.errors import NpckitError
from npckit.core.names import words
from npckit.core.skeleton import Skeleton
from npckit.wardrobe.dressing.pieces import bound_at_rest
from npckit.wardrobe.ranges import BUILD, FACE

# Each value's default, and the joints that it needs.
_VALUES = {
    "height": (1.8, None),
    "torso_width": (1.0, None),
    "head_scale": (1.0, "head"),
    "eye_scale": (1.0, "eyes"),
    **dict.fromkeys(("arm_length", "arm_thickness"), (1.0, "arms")),
    **dict.fromkeys(("leg_length", "leg_thickness"), (1.0, "legs")),
    **dict.fromkeys(("eye_spacing", "eye_height", "eye_depth", "eye_tilt"), (0.0, "eyes")),
}
USUAL = {key: usual for key, (usual, _) in _VALUES.items()}
_SIDES = {"left", "right", "l", "r"}
_UP = np.array([0.0, 1.0, 0.0])
# Of an eye's distance from the middle of the face: how far a value of 1 moves it. Eyes are drawn
# just off the face, so they have little room to sink.
_EYE_STEP, _EYE_OUT, _EYE_IN = 0.25, 0.05, 0.005
_EYE_TILT = np.radians(10)
# An arm of one block touches the torso at this share of the way out to its pivot.
_ARMPIT = 0.8


@dataclass(frozen=True, eq=False)
class Frame:
    """The joints of a rig that the values act on.

    Attributes:
        head: one joint with the point [3] about which it grows, or none.
        arms: each one's top joint and its unit direction [3].
        legs: each one's top joint, and its foot if that does not hang from it.
        front: a unit direction [3] in model space.
        blocky: each limb is one block, as in the usual rig of a pack.
    """

    head: tuple[tuple[int, Array], ...]
    eyes: tuple[int, ...]
    arms: tuple[tuple[int, Array], ...]
    legs: tuple[tuple[int, int | None], ...]
    front: Array
    blocky: bool = False


@dataclass(frozen=True, eq=False)
class Shaping:
    """A skeleton in a build.

    Attributes:
        matrices: [J, 4, 4], what moves the vertices of each joint, in model space at rest.
        travel: [J, 3, 3], what becomes of a clip's offsets from rest, in each parent's space.
        size, stride: by how much the whole has grown, and the legs.
    """

    skeleton: Skeleton
    matrices: Array
    travel: Array
    size: float
    stride: float


def frame_of(rig: Character) -> Frame:
    """By the usual names of a pack's rig, or else by its anatomy."""
    skeleton = rig.skeleton
    index, places = skeleton.indices, skeleton.rest_positions
    stated = [index[rig.roles[role]] for role in ("leftEye", "rightEye") if role in rig.roles]
    said = [set(words(name)) for name in skeleton.names]
    named = [joint for joint, each in enumerate(said) if "eye" in each]
    # `Eyes` alone is the group of both, but `LeftEyes` is one.
    named = named or [j for j, each in enumerate(said) if "eyes" in each and each & _SIDES]
    eyes = tuple(stated or (j for j in named if not set(skeleton.lineage(j)[:-1]) & set(named)))
    limbs = [f"{side}_{limb}" for limb in ("arm", "leg") for side in ("left", "right")]
    if rig.front == "+Z" and {"head", *limbs} <= index.keys() and _hangs(skeleton, limbs[0]):
        arms = tuple((index[name], -_UP) for name in limbs[:2])
        legs = tuple((index[name], None) for name in limbs[2:])
        return Frame(
            (_neck(rig, index["head"]),), eyes, arms, legs, np.array([0.0, 0.0, 1.0]), blocky=True
        )
    found = rig_of(rig)
    reaches = [
        (arm.joints, places[arm.joints[-1]] - places[arm.shoulder]) for arm in found.free_limbs
    ]
    return Frame(
        () if found.head is None else (_neck(rig, found.head),),
        eyes,
        tuple((c[0], unit(to) if to.any() else -_UP) for c, to in reaches),
        tuple((leg.hip, leg.foot if leg.detached else None) for leg in found.legs),
        np.array(found.front),
    )


def _neck(rig: Character, head: int) -> tuple[int, Array]:
    """`head`, and the nearest point of it to its pivot, which a modeller may have left far off."""
    inside, pivot = rig.skeleton.subtree(head), rig.skeleton.rest_positions[head]
    shapes = [
        at_rest(mesh, rig.skeleton).positions[inside[mesh.joints[:, 0]]]
        for mesh in rig.meshes
        if mesh.joints is not None
    ]
    points = np.concatenate([np.zeros((0, 3)), *shapes])
    return head, np.clip(pivot, points.min(axis=0), points.max(axis=0)) if len(points) else pivot


def _hangs(skeleton: Skeleton, arm: str) -> bool:
    """Whether the joints of `arm` lie below its top rather than out to the side."""
    top, places = skeleton.indices[arm], skeleton.rest_positions
    out, up, _ = (places[skeleton.subtree(top)] - places[top]).sum(axis=0)
    return bool(abs(out) <= -up / 2)


def changed(build: Mapping[str, float], face: Mapping[str, float]) -> dict[str, float]:
    """The values that are not at their defaults. One that is out of range is an error."""
    stated = {**build, **face}
    for key, (low, high) in (BUILD | FACE).items():
        if key in stated and not low <= stated[key] <= high:
            raise NpckitError(f"{key} is {stated[key]}", hint=f"give it from {low:g} to {high:g}")
    return {k: stated[k] for k, (usual, _) in _VALUES.items() if stated.get(k, usual) != usual}


def unused(frame: Frame, values: Mapping[str, float]) -> list[Note]:
    """A note for each of `values` that the rig has no joints for."""
    return [
        Note("build", f"{key} does nothing, as no joints of the rig were found for the {needs}")
        for key in values
        if (needs := _VALUES[key][1]) and not getattr(frame, needs)
    ]


def shaped(skeleton: Skeleton, frame: Frame, values: Mapping[str, float]) -> Shaping:
    """`skeleton`, which starts with the rig's joints, with `values` in place of the defaults."""
    value = {key: values.get(key, usual) for key, (usual, _) in _VALUES.items()}
    places, side = skeleton.rest_positions, np.cross(_UP, frame.front)
    size, width = value["height"] / _VALUES["height"][0], value["torso_width"]
    length = value["leg_length"] if frame.legs else 1.0
    hips = max((places[top, 1] for top, _ in frame.legs), default=0.0)
    trunk = np.eye(4)
    # Blocks of legs are as deep as the torso, so thicker ones would come through a shirt's hem.
    depth = max(value["leg_thickness"], 1) if frame.blocky else 1
    trunk[:3, :3] = _stretch(side, width, 1) @ _stretch(frame.front, depth, 1)
    trunk[1, 3] = (length - 1) * hips
    # For each joint that starts a limb: its own stretch, and how far it then moves.
    starts: dict[int, tuple[Array, Array]] = {}
    for joint, neck in frame.head:
        scale, arm = value["head_scale"], neck - places[joint]
        starts[joint] = np.eye(3) * scale, trunk[:3, :3] @ arm - scale * arm
    for top, along in frame.arms:
        thick = value["arm_thickness"]
        shift = frame.blocky * (1 - _ARMPIT) * (thick - width) * (places[top] @ side) * side
        starts[top] = _stretch(along, value["arm_length"], thick), shift
    for top, _ in frame.legs:
        thick = value["leg_thickness"]
        # Thick legs stand further apart, so that they do not run into each other.
        shift = max(thick - width, 0) * (places[top] @ side) * side
        starts[top] = _stretch(_UP, length, thick), shift
    count = len(skeleton)
    matrices, in_trunk = np.tile(trunk, (count + 1, 1, 1)), np.ones(count + 1, bool)
    for joint, parent in enumerate(skeleton.parents.tolist()):
        matrices[joint], in_trunk[joint] = matrices[parent], in_trunk[parent]
        if joint in starts:
            linear, shift = starts[joint]
            pivot = affine.points(matrices[parent], places[joint]) + shift
            matrices[joint], in_trunk[joint] = _about(linear, places[joint], pivot), False
        elif joint in frame.eyes:
            middle = frame.head[0][1] if frame.head else np.zeros(3)
            matrices[joint] = matrices[parent] @ _eye(places[joint], middle, frame.front, value)
    for top, foot in frame.legs:
        if foot is not None:
            inside = np.flatnonzero(skeleton.subtree(foot))
            matrices[inside], in_trunk[inside] = matrices[top], False
    pivots = affine.points(matrices[:-1], places)
    # A root on the ground stays there, although the trunk that it carries rises with the hips.
    pivots[:, 1] -= in_trunk[:-1] * (length - 1) * np.clip(hips - places[:, 1], 0, hips)
    matrices[:, :3] *= size
    axes = np.concatenate([skeleton.rest_matrices, np.eye(4)[None]])[skeleton.parents]
    into = affine.inverse(axes)[:, :3, :3]
    offsets = size * (pivots - np.vstack([pivots, np.zeros(3)])[skeleton.parents])
    rest = replace(skeleton.rest, translations=affine.directions(into, offsets))
    travel = into @ matrices[skeleton.parents, :3, :3] @ axes[:, :3, :3]
    travel[in_trunk[skeleton.parents]] = np.eye(3) * size * length
    built = bound_at_rest(replace(skeleton, rest=rest))
    return Shaping(built, matrices[:-1], travel, size, size * length)


def _stretch(axis: Array, along: float, across: float) -> Array:
    result: Array = across * np.eye(3) + (along - across) * np.outer(axis, axis)
    return result


def _about(linear: Array, pivot: Array, target: Array) -> Array:
    """The matrix [4, 4] that applies `linear` [3, 3] about `pivot`, and takes that to `target`."""
    matrix = np.eye(4)
    matrix[:3, :3], matrix[:3, 3] = linear, target - linear @ pivot
    return matrix


def _eye(place: Array, middle: Array, front: Array, value: Mapping[str, float]) -> Array:
    side = np.cross(_UP, front)
    out, depth = float((place - middle) @ side), value["eye_depth"]
    shift = _EYE_STEP * (value["eye_spacing"] * out * side + value["eye_height"] * abs(out) * _UP)
    shift += depth * (_EYE_OUT if depth > 0 else _EYE_IN) * abs(out) * front
    tilt = quat.to_matrix(quat.from_rotvec(front * np.sign(out) * value["eye_tilt"] * _EYE_TILT))
    return _about(tilt @ _stretch(front, 1, value["eye_scale"]), place, place + shift)
