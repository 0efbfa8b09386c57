"""The SpringBoneSimulator3D that swings the chains which no clip of a model moves."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np

from npckit.anatomy.body import Body
from npckit.anatomy.infer import body_of, rig_of
from npckit.core import affine, quat
from npckit.core.arrays import Array, unit
from npckit.core.character import Character
from npckit.core.passthrough import VRM_0, Length, Ref, Vector
from npckit.core.skeleton import Skeleton
from npckit.engines.godot.importing import SKELETON
from npckit.engines.godot.scenes import SceneNode, numbers
from npckit.motion.springs.chains import AMOUNTS, spring_chains
from npckit.motion.springs.colliders import Colliders

# No bone, mesh or empty of the model has a hyphen in its id, so none takes this name.
_SIMULATOR = f"{SKELETON}/Spring-Bones"
# Radians. A joint that a clip turns by more is the clip's.
_MOVED = np.radians(0.2)
# Metres: the tail that VRM 0 gives a last bone, and the shortest bone that has a direction.
_TAIL, _SHORTEST = 0.07, 1e-4
# Godot measures a bone in its own space, so one that is scaled by more than this swings wrongly.
_MOST_SCALED = 0.1
# Godot's drag is by the frame, and amounts are restated for frames of this many seconds.
_FRAME = 1 / 60
# In body sizes: a run's travel in a second, a bone's radius, and the furthest limb that it meets.
_RUN, _RADIUS, _NEAR = 2.0, 0.006, 0.2
# Godot's `BoneDirection`: these axes, and then the way from the bone's parent.
_AXES = np.kron(np.eye(3), [[1], [-1]])
_FROM_PARENT = len(_AXES)

_Point = tuple[float, ...]
_DOWN = (0.0, -1.0, 0.0)


@dataclass(frozen=True)
class _Capsule:
    """A collider, in metres in the space of `joint`. With both ends in one place it is a sphere."""

    joint: int
    start: _Point
    end: _Point
    radius: float


@dataclass(frozen=True)
class _Bone:
    """One joint that swings, with amounts as VRM and Godot both state them.

    It points at the joint `tip` or, if that is itself, `length` metres along Godot's `direction`.
    One that is `centred` feels the clips, but not the travel of the character's node.
    """

    joint: int
    tip: int
    stiffness: float
    drag: float
    radius: float
    colliders: tuple[_Capsule, ...]
    gravity: float = 0.0
    down: _Point = _DOWN
    centred: bool = False
    direction: int = _FROM_PARENT
    length: float = _TAIL


def spring_nodes(character: Character, ids: Mapping[str, str]) -> list[SceneNode]:
    """List the simulator and its colliders, or nothing. `ids` are Godot's names of the joints."""
    skeleton, moved = character.skeleton, _moved(character)
    chains = (*_vrm_0(character), *_vrm_1(character), *_rigs(character))
    free = (chain for chain in chains if not any(moved[bone.joint] for bone in chain))
    found = {bone.joint: bone for chain in free for bone in chain if _can_swing(skeleton, bone)}
    if not found:
        return []
    names = [f'"{ids[name]}"' for name in skeleton.names]
    capsules = dict.fromkeys(each for bone in found.values() for each in bone.colliders)
    paths = {each: f"Collider{number + 1}" for number, each in enumerate(capsules)}
    # A setting for each bone, parents first, allows for forks and for amounts that vary.
    values: dict[str, object] = {"setting_count": len(found)}
    for number, joint in enumerate(sorted(found)):
        setting = _setting(found[joint], names, paths)
        values |= {f"settings/{number}/{key}": value for key, value in setting.items()}
    colliders = (_collider(f"{_SIMULATOR}/{path}", each, names) for each, path in paths.items())
    return [(_SIMULATOR, "SpringBoneSimulator3D", values), *colliders]


def _moved(character: Character) -> Array:
    """Mark [J] the joints that some clip turns."""
    turned = {
        channel.target
        for clip in character.clips
        for channel in clip.channels
        if channel.path == "rotation"
        and channel.varies
        and quat.distance(channel.values[0], channel.values).max() > _MOVED
    }
    return np.array([name in turned for name in character.skeleton.names], bool)


def _can_swing(skeleton: Skeleton, bone: _Bone) -> bool:
    scales = np.linalg.norm(skeleton.rest_matrices[bone.joint, :3, :3], axis=0)
    has_axis = bone.direction != _FROM_PARENT
    has_way = has_axis or np.linalg.norm(skeleton.rest.translations[bone.tip]) > _SHORTEST
    return bool(has_way and np.abs(scales - 1).max() < _MOST_SCALED)


def _setting(bone: _Bone, names: Sequence[str], paths: Mapping[_Capsule, str]) -> dict[str, object]:
    tail = {
        "extend_end_bone": "true",
        "end_bone/direction": bone.direction,
        "end_bone/length": numbers([bone.length]),
    }
    return {
        "root_bone_name": names[bone.joint],
        "end_bone_name": names[bone.tip],
        **(tail if bone.tip == bone.joint else {}),
        "center_from": int(bone.centred),  # a node, which left unset is the skeleton
        "radius/value": numbers([bone.radius]),
        "stiffness/value": numbers([bone.stiffness]),
        "drag/value": numbers([bone.drag]),
        "gravity/value": numbers([bone.gravity]),
        "gravity/direction": f"Vector3({numbers(bone.down)})",
        "enable_all_child_collisions": "false",
        "collision_count": len(bone.colliders),
        **{f"collisions/{n}": f'NodePath("{paths[c]}")' for n, c in enumerate(bone.colliders)},
    }


def _collider(path: str, capsule: _Capsule, names: Sequence[str]) -> SceneNode:
    span = np.subtract(capsule.end, capsule.start)
    values = {
        "bone_name": names[capsule.joint],
        "position_offset": f"Vector3({numbers((capsule.start + span / 2).tolist())})",
        "radius": numbers([capsule.radius]),
    }
    length = float(np.linalg.norm(span))
    if length < _SHORTEST:
        return path, "SpringBoneCollisionSphere3D", values
    turn = quat.between(np.array([0.0, 1.0, 0.0]), span / length)
    values["rotation_offset"] = f"Quaternion({numbers(turn.tolist())})"
    values["height"] = numbers([length + 2 * capsule.radius])
    return path, "SpringBoneCollisionCapsule3D", values


def _vrm_0(character: Character) -> Iterator[list[_Bone]]:
    """Read VRM 0's chains, each of which is a joint and all below it."""
    skeleton = character.skeleton
    stated = _field(character.passthrough.extensions.get(VRM_0), "secondaryAnimation")
    groups = [
        [c for each in _list(group, "colliders") for c in _capsule(character, group, each)]
        for group in _list(stated, "colliderGroups")
    ]
    for group in _list(stated, "boneGroups"):
        colliders = _picked(groups, _list(group, "colliderGroups"))
        for top in _joints(skeleton, _list(group, "bones")):
            below = np.flatnonzero(skeleton.subtree(top)).tolist()
            pairs = ((joint, (*skeleton.children[joint], joint)[0]) for joint in below)
            yield [_stated(pair, group, "stiffiness", group, colliders) for pair in pairs]


def _vrm_1(character: Character) -> Iterator[list[_Bone]]:
    """Read VRM 1's chains, whose last joint is only a tip."""
    skeleton, stated = character.skeleton, character.passthrough.extensions.get("VRMC_springBone")
    shapes = [
        [
            capsule
            for kind in ("sphere", "capsule")
            for capsule in _capsule(character, each, _field(_field(each, "shape"), kind))
        ]
        for each in _list(stated, "colliders")
    ]
    groups = [_picked(shapes, _list(each, "colliders")) for each in _list(stated, "colliderGroups")]
    for spring in _list(stated, "springs"):
        colliders, chain = _picked(groups, _list(spring, "colliderGroups")), []
        links = [
            (joint, each)
            for each in _list(spring, "joints")
            for joint in _joints(skeleton, [_field(each, "node")])
        ]
        for (joint, amounts), (tip, _) in pairwise(links):
            # A spring may pass over joints, but Godot aims a bone at a child of its own.
            for child in set(skeleton.children[joint]) & set(skeleton.lineage(tip)):
                chain.append(_stated((joint, child), amounts, "stiffness", spring, colliders))
        yield chain


def _stated(
    joints: tuple[int, int],
    amounts: Any,
    stiffness: str,
    spring: Any,
    colliders: Sequence[_Capsule],
) -> _Bone:
    """Make a bone from a VRM's `amounts`, with its specification's defaults."""
    down = _field(amounts, "gravityDir")
    return _Bone(
        *joints,
        _amount(amounts, stiffness, 1.0),
        min(_amount(amounts, "dragForce", 0.5), 1.0),
        _amount(amounts, "hitRadius", 0.0),
        tuple(colliders),
        _amount(amounts, "gravityPower", 0.0),
        down.xyz if isinstance(down, Vector) and any(down.xyz) else _DOWN,
        centred=isinstance(_field(spring, "center"), Ref),
    )


def _capsule(character: Character, holder: Any, shape: Any) -> Iterator[_Capsule]:
    """Give a VRM's `shape` on the node of its `holder`, if that follows a joint."""
    on, radius = _field(holder, "node"), _amount(shape, "radius", 0.0)
    if not (isinstance(on, Ref) and radius):
        return
    node = next((each for each in character.passthrough.nodes if each.name == on.name), None)
    joint, matrix = (node.joint, node.matrix) if node else (on.name, np.eye(4))
    if joint is not None and joint in character.skeleton.indices:
        offset, tail = _field(shape, "offset"), _field(shape, "tail")
        start = offset.xyz if isinstance(offset, Vector) else (0.0, 0.0, 0.0)
        ends = np.array([start, tail.xyz if isinstance(tail, Vector) else start])
        first, second = map(tuple, affine.points(matrix, ends).tolist())
        yield _Capsule(character.skeleton.index(joint), first, second, radius)


def _field(data: Any, key: str) -> Any:
    """Look `key` up in a file's `data`, which nothing has checked to be a table."""
    return data.get(key) if isinstance(data, Mapping) else None


def _list(data: Any, key: str) -> Sequence[Any]:
    found = _field(data, key)
    return found if isinstance(found, list | tuple) else ()


def _amount(data: Any, key: str, default: float) -> float:
    found = _field(data, key)
    value = found.value if isinstance(found, Length) else found
    return max(value, 0.0) if isinstance(value, int | float) and math.isfinite(value) else default


def _joints(skeleton: Skeleton, refs: Sequence[Any]) -> list[int]:
    known = skeleton.indices
    return [known[ref.name] for ref in refs if isinstance(ref, Ref) and ref.name in known]


def _picked(groups: Sequence[Sequence[_Capsule]], indices: Sequence[Any]) -> list[_Capsule]:
    return [each for number, group in enumerate(groups) if number in indices for each in group]


def _rigs(character: Character) -> Iterator[list[_Bone]]:
    """Restate the rig's own spring chains, which are those that npckit would bake."""
    if not (character.meshes and rig_of(character).of_kind("spring")):
        return
    body = body_of(character)
    chains = spring_chains(character, body)
    if not chains:
        return
    solids = [_fitted(body, joint) for joint in Colliders.of(character, body).joints.tolist()]
    radius, skeleton = _RADIUS * body.size, body.skeleton
    for chain in chains:
        bones, joints = [], chain.joints.tolist()
        for joint, row in zip(joints, chain.amounts.tolist(), strict=True):
            amounts, end = dict(zip(AMOUNTS, row, strict=True)), body.ends[joint]
            length = float(np.linalg.norm(end - body.places[joint]))
            drag = 1 - math.exp(-2 * amounts["damping"] * math.sqrt(amounts["stiffness"]) * _FRAME)
            # Godot has no limit, and its drag is that of still air: a run must not bend it too far.
            least = drag * _RUN * body.size / math.tan(amounts["limit"] / len(joints))
            stiffness = max(amounts["stiffness"] * length * _FRAME, least)
            # What it was modelled inside would push it out even at rest.
            near = tuple(c for c in solids if radius < _gap(body, c, end) < _NEAR * body.size)
            tip = next((child for child in skeleton.children[joint] if child in joints), joint)
            own = skeleton.rest_locals[joint]
            ways = np.vstack([_AXES, unit(own[:3, 3] @ own[:3, :3])])
            way = int((ways @ affine.points(affine.inverse(body.matrices[joint]), end)).argmax())
            bones.append(
                _Bone(joint, tip, stiffness, drag, radius, near, direction=way, length=length)
            )
        yield bones


def _fitted(body: Body, joint: int) -> _Capsule:
    """Fit a capsule within the skin of `joint`, since Godot's springs know no hulls."""
    skin = body.vertices[body.surface.owners == joint].astype(float)
    centred = skin - skin.mean(axis=0)
    axes = np.linalg.eigh(centred.T @ centred)[1]
    along = skin @ axes
    halves, centre = np.ptp(along, axis=0) / 2, axes @ (along.min(axis=0) + along.max(axis=0)) / 2
    reach = axes[:, halves.argmax()] * np.ptp(halves)
    ends = affine.points(affine.inverse(body.matrices[joint]), centre + np.outer([-1, 1], reach))
    start, end = map(tuple, ends.tolist())
    return _Capsule(joint, start, end, float(halves.min()))


def _gap(body: Body, capsule: _Capsule, point: Array) -> float:
    """Measure how far `point` [3], in body space, is outside `capsule` in the neutral pose."""
    start, end = affine.points(body.matrices[capsule.joint], np.array([capsule.start, capsule.end]))
    span = end - start
    share = np.clip((point - start) @ span / (span @ span + 1e-12), 0, 1)
    return float(np.linalg.norm(point - start - share * span)) - capsule.radius
