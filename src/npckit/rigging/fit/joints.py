"""A skeleton in the making: named joints in chains, and the markers that correct them."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from npckit.core.arrays import Array
from npckit.core.errors import NpckitError, did_you_mean
from npckit.core.rig import ChainKind, Side
from npckit.rigging.fit.lines import MIRROR
from npckit.rigging.fit.voxels import VoxelGrid

ROOT = "Root"
ORDINALS = ("", "Second", "Third", "Fourth", "Fifth", "Sixth", "Seventh", "Eighth")
# The fraction of the solid that must mirror for both sides to get the same joints.
_SYMMETRIC = 0.93
_MARKED_TAIL = 4
# A joint is named for the bone that starts at it.
_BONES_BELOW = {"Elbow": "LowerArm", "Wrist": "Hand", "Knee": "LowerLeg", "Ankle": "Foot"}
# Joints that only some bodies have. With no marker of their own, they follow those round them.
_FOLLOWERS = re.compile(
    r"(Spine|Neck)\d|Tail([5-9]|\d\d)|Hock|Cannon|Jaw|Thumb|Index|Middle|Ring|Little|Finger"
    r"|Ear|Antenna|Hair|Cape|Skirt"
)


@dataclass(frozen=True)
class NamedChain:
    """A chain of the rig to be, by its joints' names. `collar` comes before them."""

    kind: ChainKind
    names: tuple[str, ...]
    side: Side | None = None
    order: int = 0
    collar: str | None = None


@dataclass(frozen=True, eq=False)
class NamedJoints:
    """Each joint's parent and its place [3], by name, parents first; and the chains they form."""

    parents: dict[str, str] = field(default_factory=dict)
    places: dict[str, Array] = field(default_factory=dict)
    chains: list[NamedChain] = field(default_factory=list)

    def hang(self, parent: str, names: Sequence[str], places: Array) -> None:
        """Add joints that each hang from the one before."""
        self.parents.update(zip(names, (parent, *names), strict=False))
        self.places.update(zip(names, places, strict=True))

    def add(self, parent: str, chain: NamedChain, end: str, places: Array) -> None:
        """Hang `chain` from `parent`, with an `end` at its tip. `places` [N, 3] include both."""
        self.hang(parent, [*filter(None, [chain.collar]), *chain.names, end], places)
        self.chains.append(chain)

    def add_tail(self, places: Array) -> None:
        """Hang a tail with `places` [N, 3] from the hips."""
        names = tuple(f"Tail{number}" for number in range(1, len(places)))
        self.add("Hips", NamedChain("tail", names), "TailEnd", places)

    def on_spine(self, point: Array) -> str:
        """Choose the joint of the spine whose bone comes closest to `point` [3]."""
        names = self.chains[0].names
        places = np.array([self.places[name] for name in names])
        middles = (places + np.vstack([places[1:], places[-1:]])) / 2
        return names[int(np.linalg.norm(middles - point, axis=1).argmin())]


def twin(name: str) -> str:
    """Return the name of the same joint on the other side."""
    return name.replace("Left", "Right") if "Left" in name else name.replace("Right", "Left")


def in_model_space(joints: NamedJoints, volume: VoxelGrid) -> NamedJoints:
    """Convert `joints` from cells to metres. The two sides of a symmetric body are made alike."""
    places = dict(joints.places)
    if volume.symmetry > _SYMMETRIC:
        twins = [name for name in places if twin(name) in places]
        even = {name: (places[name] + places[twin(name)] * MIRROR) / 2 for name in twins}
        # One bent arm or a curled tail is a small fraction of the solid, and stays as it is.
        for name, place in even.items():
            if np.linalg.norm(place - places[name]) < max(0.5 * volume.depth_at(place)[0], 1):
                places[name] = place
    for name, parent in joints.parents.items():
        # Joints that were both moved to the one deepest cell nearby would leave no bone.
        if parent != ROOT and np.linalg.norm(places[name] - places[parent]) < 0.05:
            above = places.get(joints.parents[parent], places[parent] - [0, 1, 0])
            onward = places[parent] - above
            places[name] = places[parent] + 0.3 * onward / np.linalg.norm(onward)
    return replace(joints, places={name: volume.to_model(at) for name, at in places.items()})


def marked(joints: NamedJoints, markers: Mapping[str, Array], volume: VoxelGrid) -> NamedJoints:
    """Move `joints` to `markers` in model space. A lone marker is mirrored across the body."""
    result = NamedJoints(dict(joints.parents), dict(joints.places), list(joints.chains))
    if "Tail1" not in joints.places and {"Tail1", "TailEnd"} <= markers.keys():
        result.add_tail(np.linspace(markers["Tail1"], markers["TailEnd"], _MARKED_TAIL + 1))
    for name in markers:
        if name not in result.places:
            spoken = re.sub("|".join(_BONES_BELOW), lambda word: _BONES_BELOW[word[0]], name)
            hint = did_you_mean(spoken, result.places)
            if name.startswith("Tail") and "Tail1" not in result.places:
                hint = 'no tail was found; mark both "Tail1" and "TailEnd" to add one'
            elif name == ROOT:
                hint = "the root stays on the ground, at the origin"
            raise NpckitError(
                f'there is no joint "{name}" to mark', place=f"markers.{name}", hint=hint
            )
    mirrored = {
        twin(name): volume.to_model(volume.to_cells(place) * MIRROR)
        for name, place in markers.items()
        if twin(name) in result.places
    }
    wanted = {**mirrored, **markers}
    result = _without_marked_hocks(result, wanted)
    result.places.update(_followers(result, wanted) | wanted)
    for name, parent in result.parents.items():
        moved = name in markers or parent in markers
        if moved and parent != ROOT and np.array_equal(result.places[name], result.places[parent]):
            raise NpckitError(
                f'"{name}" and "{parent}" would be in one place',
                place="markers",
                hint="leave room for the bone between them",
            )
    return result


def _without_marked_hocks(joints: NamedJoints, markers: Mapping[str, Array]) -> NamedJoints:
    """Give one bend to a leg whose `LowerLeg` is marked at its hock or its wrist."""
    for index, chain in enumerate(joints.chains):
        if chain.kind == "leg" and (hock := chain.names[2]).endswith(("Hock", "Cannon")):
            knee = chain.names[1]
            at = markers.get(knee, joints.places[knee])
            to_hock, to_knee = (np.linalg.norm(at - joints.places[name]) for name in (hock, knee))
            if hock not in markers and to_hock < to_knee:
                del joints.places[hock], joints.parents[hock]
                joints.parents[chain.names[3]] = knee
                joints.chains[index] = replace(chain, names=chain.names[:2] + chain.names[3:])
    return joints


def _followers(joints: NamedJoints, markers: Mapping[str, Array]) -> dict[str, Array]:
    """Shift each follower as the joint above it is shifted, or as the two that it lies between."""

    def follows(name: str) -> bool:
        return name not in markers and bool(_FOLLOWERS.search(name))

    def shift(name: str) -> Array:
        return markers[name] - joints.places[name] if name in markers else np.zeros(3)

    lasts: list[str] = [name for name in joints.parents if name in ("Chest", "Head", "TailEnd")]
    heirs = {joints.parents[name]: name for name in lasts}
    heirs |= {a: b for c in joints.chains for a, b in zip(c.names, c.names[1:], strict=False)}
    moved = {}
    for name in filter(follows, joints.places):
        above, below, steps = name, name, [0, 0]
        while follows(above):
            above, steps[0] = joints.parents[above], steps[0] + 1
        while follows(below) and below in heirs:
            below, steps[1] = heirs[below], steps[1] + 1
        along = 0 if follows(below) else steps[0] / sum(steps)
        moved[name] = joints.places[name] + (1 - along) * shift(above) + along * shift(below)
    return moved
