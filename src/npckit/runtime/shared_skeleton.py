"""A cast whose members share a rig, but differ in proportions and in their extra joints.

The crowd's skeleton has the joints of them all. Each one's clips are mapped onto its rest pose,
where those of different sizes come out equal and are baked once; the kernel maps them back.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from npckit.core import affine, quat
from npckit.core.arrays import Array
from npckit.core.character import Character
from npckit.core.clip import Channel, Clip
from npckit.core.errors import NpckitError
from npckit.core.facing import faces_back, facing_ahead, facing_as
from npckit.core.names import unique
from npckit.core.sampling import narrowed, properties
from npckit.core.skeleton import Pose, Skeleton
from npckit.runtime.cast import Cast, require_sound
from npckit.runtime.records import GAINS, PROPORTION_ROWS, RESTS, STATURE, TURN
from npckit.storage.files import sha256

# A joint's name, and the index of its parent in the crowd's skeleton.
_JointKey = tuple[str, int]

# Keys that differ by less are the same keys: a few of float32's steps.
_SAME = 1e-6
# Metres of motion that show a gain, and the least gain that is believed.
_LEAST_MOTION, _LEAST_GAIN = 1e-4, 0.05


class SharedSkeleton(Cast):
    """The first member gives the rest pose of the joints that it has."""

    varied = True

    def __init__(self, members: Sequence[Character]) -> None:
        for member in members:
            require_sound(member)
        leader, turned = facing_ahead(members[0]), faces_back(members[0])
        self._leader = leader.skeleton
        self.skeleton, self._places = _merge_skeletons(
            [leader.skeleton, *(m.skeleton for m in members[1:])]
        )
        self._channels: dict[tuple[str, str, str], list[Channel]] = {}
        self._rigs: dict[int, Skeleton] = {}
        first, source, proportions = self._map_member(leader)
        super().__init__(replace(first, clips=source.clips), ())
        self._members, self.turned = {members[0]: 0}, turned
        self.skeleton, self.sources, self.proportion_sets = (
            source.skeleton,
            [source],
            proportions[None],
        )
        for member in members[1:]:
            self.add(member)

    def add(self, character: Character) -> int:
        """Add an appearance of any proportions. Its joints must be among the first members'."""
        if character not in self._members:
            turned = self.turned or faces_back(character)
            faced = facing_as(facing_ahead(character), self._leader, turned=turned)
            self._members[character] = self._add_appearance(*self._map_member(faced))
        return self._members[character]

    def rig(self, appearance: int) -> Skeleton:
        """Return the joints in its own rest pose, and by its own names where they were numbered."""
        if appearance not in self._rigs:
            member = list(self._members)[appearance]
            names = list(self.skeleton.names)
            for name, number in zip(member.skeleton.names, self._numbers(member), strict=True):
                if name in names:
                    names[names.index(name)] = names[number]
                names[number] = name
            skeleton = self.appearances[appearance].skeleton
            self._rigs[appearance] = replace(skeleton, names=tuple(names))
        return self._rigs[appearance]

    def remove_proportions(self, poses: Pose, appearance: int) -> Pose:
        """Convert `poses` to the shared proportions, as `_normalize_clip` does for a clip."""
        proportions, rest = self.proportion_sets[self.bind_sets[appearance]], self.skeleton.rest
        (shifts, growths), (gains, factors) = (
            proportions[:, row : row + 2, :3].swapaxes(0, 1) for row in (RESTS, GAINS)
        )
        return Pose(
            rest.translations + (poses.translations - rest.translations - shifts) / gains,
            quat.multiply(quat.inverse(proportions[:, TURN]), poses.rotations),
            rest.scales + (poses.scales - rest.scales - growths) / factors,
        )

    def bake_key(self, appearance: int) -> str:
        """Hash its proportions, and the names in its `rig`."""
        proportions = self.proportion_sets[self.bind_sets[appearance]]
        return sha256(proportions.tobytes() + repr(self.rig(appearance).names).encode())

    def _numbers(self, character: Character) -> list[int]:
        """Map each of its joints to an index in the shared skeleton."""
        own = character.skeleton
        numbers: list[int] = []
        for name, parent in zip(own.names, own.parents.tolist(), strict=True):
            number = self._places.get((name, numbers[parent] if parent >= 0 else -1))
            if number is None:
                raise NpckitError(
                    f'{character.name} has the joint "{name}", which the crowd lacks in that place',
                    file=character.source,
                    hint="include one who has it when the crowd is made",
                )
            numbers.append(number)
        return numbers

    def _map_member(self, character: Character) -> tuple[Character, Character, Array]:
        """Map a member onto the shared skeleton.

        Returns its appearance, its clip source and its proportions.
        """
        own, shared, numbers = character.skeleton, self.skeleton, self._numbers(character)
        names = {name: shared.names[n] for name, n in zip(own.names, numbers, strict=True)}
        ours = *properties(shared.rest).values(), shared.inverse_binds
        theirs = *properties(own.rest).values(), own.inverse_binds
        arrays = [array.copy() for array in ours]
        for array, values in zip(arrays, theirs, strict=True):
            array[numbers] = values
        skeleton = replace(shared, rest=Pose(*arrays[:3]), inverse_binds=arrays[3])
        clips = [_renamed(clip, names, skeleton) for clip in character.clips]
        appearance = replace(
            character,
            skeleton=skeleton,
            meshes=tuple(mesh.renumbered(np.array(numbers)) for mesh in character.meshes),
            sockets=tuple(replace(s, joint=names.get(s.joint or "")) for s in character.sockets),
            roles={role: names[name] for role, name in character.roles.items() if name in names},
            clips=(),
            rigid=(),
        )
        proportions = self._measure_proportions(skeleton, clips)
        plain = tuple(self._normalize_clip(clip, proportions) for clip in clips)
        source = replace(appearance, skeleton=shared, meshes=(), clips=plain)
        return appearance, source, proportions.astype(np.float32)

    def _measure_proportions(self, skeleton: Skeleton, clips: Sequence[Clip]) -> Array:
        """Measure how `skeleton` differs from the shared one, as [J, PROPORTION_ROWS, 4].

        Any gains play the same; the right ones let clips be shared.
        """
        own, shared = skeleton.rest, self.skeleton.rest
        products, squares = np.zeros((2, len(skeleton), 3))
        for clip in clips:
            for channel in (each for each in clip.channels if each.path == "translation"):
                known = self._channels.get((clip.name, channel.target, channel.path))
                if known and np.array_equal(known[0].times, channel.times):
                    joint = skeleton.indices[channel.target]
                    plain = known[0].values - shared.translations[joint]
                    products[joint] += np.sum(plain * (channel.values - own.translations[joint]), 0)
                    squares[joint] += np.sum(plain * plain, axis=0)
        proportions = np.zeros((len(skeleton), PROPORTION_ROWS, 4))
        proportions[:, RESTS, :3] = own.translations - shared.translations
        proportions[:, RESTS + 1, :3] = own.scales - shared.scales
        proportions[:, GAINS, :3] = _ratios(products, squares, _LEAST_MOTION**2)
        proportions[:, GAINS + 1, :3] = _ratios(own.scales, shared.scales, _SAME)
        proportions[:, TURN] = quat.multiply(own.rotations, quat.inverse(shared.rotations))
        height, usual = (np.median(s.rest_positions[:, 1]) for s in (skeleton, self.skeleton))
        proportions.flat[STATURE] = _ratios(height, usual, _LEAST_MOTION)
        return proportions

    def _normalize_clip(self, clip: Clip, proportions: Array) -> Clip:
        """Remove `proportions` from `clip`: the kernel gets the original by applying them."""
        rests, channels = properties(self.skeleton.rest), []
        for channel in clip.channels:
            if channel.path == "weights":
                channels.append(channel)
                continue
            joint = self.skeleton.indices[channel.target]
            if channel.path == "rotation":
                plain = channel.mapped(
                    quat.multiply(quat.inverse(proportions[joint, TURN]), np.eye(4)).T
                )
            else:
                part, rest = int(channel.path == "scale"), rests[channel.path][joint]
                change, gain = proportions[joint, [RESTS + part, GAINS + part], :3]
                plain = channel.mapped(np.diag(1 / gain), rest - (rest + change) / gain)
            known = self._channels.setdefault((clip.name, channel.target, channel.path), [])
            if (twin := next((each for each in known if _alike(each, plain)), None)) is None:
                known.append(plain)
            channels.append(twin or plain)
        return replace(clip, channels=tuple(channels))


def _merge_skeletons(skeletons: Sequence[Skeleton]) -> tuple[Skeleton, dict[_JointKey, int]]:
    """Merge `skeletons`. Joints of one name under different parents are kept apart, numbered."""
    places: dict[_JointKey, int] = {}
    origins: list[tuple[Skeleton, int]] = []
    for skeleton in skeletons:
        numbers: list[int] = []
        for joint, parent in enumerate(skeleton.parents.tolist()):
            place = skeleton.names[joint], numbers[parent] if parent >= 0 else -1
            if place not in places:
                places[place] = len(origins)
                origins.append((skeleton, joint))
            numbers.append(places[place])
    rests = [skeleton.rest[joint] for skeleton, joint in origins]
    united = Skeleton.create(
        unique(name for name, _ in places),
        [parent for _, parent in places],
        [rest.translations for rest in rests],
        rotations=np.reshape([rest.rotations for rest in rests], (-1, 4)),
        scales=np.reshape([rest.scales for rest in rests], (-1, 3)),
    )
    binds = affine.inverse(united.rest_matrices)
    binds[: len(skeletons[0])] = skeletons[0].inverse_binds
    helpers = np.array([skeleton.helpers[joint] for skeleton, joint in origins])
    return replace(united, inverse_binds=binds, helpers=helpers), places


def _renamed(clip: Clip, names: dict[str, str], skeleton: Skeleton) -> Clip:
    kept = (c for c in clip.channels if c.path == "weights" or c.target in names)
    moved = (
        c
        if c.path == "weights" or names[c.target] == c.target
        else replace(c, target=names[c.target])
        for c in kept
    )
    return narrowed(skeleton, clip, moved)


def _ratios(values: Array | np.floating, bases: Array | np.floating, least: float) -> Array:
    """Divide `values` by `bases`, giving 1 where those are too small to tell."""
    telling = np.abs(bases) > least
    ratios = values / np.where(telling, bases, 1)
    return np.where(telling & (ratios > _LEAST_GAIN), ratios, 1)


def _alike(a: Channel, b: Channel) -> bool:
    if a.interpolation != b.interpolation or not np.array_equal(a.times, b.times):
        return False
    pairs = (a.values, b.values), (a.tangents, b.tangents)
    return all(x is None or y is None or np.abs(x - y).max() < _SAME for x, y in pairs)
