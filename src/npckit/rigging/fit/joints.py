"""Names for a body's joints, corrections to their places, and the skeleton that they make."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from npckit.anatomy.roles import ARM, LEG, ROLES
from npckit.core.arrays import Array
from npckit.core.errors import NpckitError, did_you_mean
from npckit.core.skeleton import Skeleton
from npckit.rigging.fit import lines
from npckit.rigging.fit.body import BodyJoints
from npckit.rigging.fit.lines import MIRROR
from npckit.rigging.fit.voxels import VoxelGrid

ROOT = "Root"
_BACKBONE = ("Hips", "Spine", "Chest", "Neck", "Head", "HeadEnd")
_TAIL = ("Tail1", "Tail2", "Tail3", "Tail4", "TailEnd")
# The fraction of the solid that must mirror for both sides to get the same joints.
_SYMMETRIC = 0.93


@dataclass(frozen=True, eq=False)
class NamedJoints:
    """Each joint's parent and its place [3] in model space, by name, parents first."""

    parents: dict[str, str]
    places: dict[str, Array]

    def chain(self, parent: str, names: Sequence[str], places: Array) -> None:
        """Add joints that each hang from the one before."""
        self.parents.update(zip(names, (parent, *names), strict=False))
        self.places.update(zip(names, places, strict=True))


def twin(name: str) -> str:
    """Return the name of the same joint on the other side."""
    return name.replace("Left", "Right") if "Left" in name else name.replace("Right", "Left")


def name_joints(body: BodyJoints, volume: VoxelGrid) -> NamedJoints:
    """Name the joints of `body` as Godot's and Unity's humanoid bones are named."""
    joints = NamedJoints({}, {})
    joints.chain(ROOT, _BACKBONE, body.backbone)
    for index, side in enumerate(("Left", "Right")):
        if body.arms is not None:
            arm = body.arms[index]
            breast = lines.along(body.backbone[2:4], 0.75)
            collar = volume.inside(breast + 0.3 * (arm[0] - breast))
            joints.chain("Chest", [side + b for b in (*ARM, "HandEnd")], np.vstack([collar, arm]))
        for parent, pair, legs in (("Chest", "Front", body.front), ("Hips", "", body.hind)):
            if legs is not None:
                joints.chain(parent, [side + pair + b for b in (*LEG, "ToesEnd")], legs[index])
    if body.tail is not None:
        tail = lines.along(body.tail, np.linspace(0, 1, len(_TAIL)))
        joints.chain("Hips", _TAIL, np.array([volume.inside(joint) for joint in tail]))
    places = joints.places
    if volume.symmetry > _SYMMETRIC:
        even = {name: (places[name] + places[twin(name)] * MIRROR) / 2 for name in places}
        # One bent arm or a curled tail is a small fraction of the solid, and stays as it is.
        for name, place in even.items():
            if np.linalg.norm(place - places[name]) < max(0.5 * volume.depth_at(place)[0], 1):
                places[name] = place
    return NamedJoints(joints.parents, {n: volume.to_model(p) for n, p in places.items()})


def marked(joints: NamedJoints, markers: Mapping[str, Array], volume: VoxelGrid) -> NamedJoints:
    """Move `joints` to `markers` in model space. A lone marker is mirrored across the body."""
    result = NamedJoints(dict(joints.parents), dict(joints.places))
    if "Tail1" not in joints.places and {"Tail1", "TailEnd"} <= markers.keys():
        result.chain("Hips", _TAIL, np.linspace(markers["Tail1"], markers["TailEnd"], len(_TAIL)))
    for name in markers:
        if name not in result.places:
            hint = did_you_mean(name, result.places)
            if name in _TAIL:
                hint = 'no tail was found; mark both "Tail1" and "TailEnd" to add one'
            elif name == ROOT:
                hint = "the root stays on the ground, at the origin"
            raise NpckitError(
                f'there is no joint "{name}" to mark', place=f"markers.{name}", hint=hint
            )
    mirrored = {
        twin(name): volume.to_model(volume.to_cells(place) * MIRROR)
        for name, place in markers.items()
    }
    result.places.update({**mirrored, **markers})
    for name, parent in result.parents.items():
        moved = name in markers or parent in markers
        if moved and parent != ROOT and np.array_equal(result.places[name], result.places[parent]):
            raise NpckitError(
                f'"{name}" and "{parent}" would be in one place',
                place="markers",
                hint="leave room for the bone between them",
            )
    return result


def skeleton_of(joints: NamedJoints) -> tuple[Skeleton, dict[str, str]]:
    """Build the skeleton, bound at rest with the model's axes at each joint, and its roles."""
    names = [ROOT, *joints.places]
    places = np.array([np.zeros(3), *joints.places.values()])
    parents = np.array([-1, *(names.index(joints.parents[name]) for name in names[1:])])
    skeleton = Skeleton.create(names, parents, places - places[np.maximum(parents, 0)])
    roles = {"tail" if name == "Tail1" else name[0].lower() + name[1:]: name for name in names}
    return (
        replace(skeleton, helpers=np.array([name.endswith("End") for name in names])),
        {role: name for role, name in roles.items() if role in ROLES},
    )
