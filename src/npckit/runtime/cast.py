"""The characters that a crowd is made from: its appearances, and the base set of clips."""

import hashlib
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from npckit.anatomy.contact import Contact
from npckit.anatomy.infer import body_of
from npckit.anatomy.palms import palm_named
from npckit.anatomy.sockets import arm_ending_in, standard_joints
from npckit.core import affine
from npckit.core.arrays import Array
from npckit.core.character import Character
from npckit.core.clip import Clip
from npckit.core.errors import NpckitError, did_you_mean
from npckit.core.facing import faces_back, facing_ahead, facing_as
from npckit.core.finite import require_finite
from npckit.core.sampling import bake, sample
from npckit.core.skeleton import Pose, Skeleton
from npckit.runtime.arguments import require
from npckit.runtime.records import PROPORTION_ROWS
from npckit.runtime.rigs import carried, conformed, require_same_rig


class Cast:
    """One skeleton, and all who use it.

    Attributes:
        sources: the characters, facing as the crowd does: the first, the base set, then the others.
        turned: whether the first was turned to face +Z, as a VRM 0 is.
        appearances: each one's meshes and sockets on the crowd's joints, with its own binds.
        binds: float32 [set, J, 3, 4], the distinct sets of inverse binds.
        bind_sets: int32 [appearance].
        proportion_sets: float32 [set, J, PROPORTION_ROWS, 4], as in `records`; only if `varied`.
        varied: whether each appearance has its own rest pose, and its own fit of the controller.
    """

    varied = False

    def __init__(self, character: Character, base: Sequence[Character]) -> None:
        for each in (character, *base):
            require_sound(each)
        if not len(character.skeleton):
            raise NpckitError(
                f"{character.name} has no skeleton to pose",
                file=character.source,
                hint="give it one with `npckit rig`",
            )
        self._members, self.turned = {character: 0}, faces_back(character)
        character = facing_ahead(character)
        self.skeleton = character.skeleton
        self._members[character] = 0  # as `appearances` has it
        base = [facing_as(each, self.skeleton, turned=self.turned) for each in base]
        for each in base:
            require_same_rig(each, self.skeleton)
        self.body = body_of(character)
        self.height = self.body.height or float(np.ptp(self.skeleton.rest_positions)) or 1.0
        self.sources = [character, *base]
        self.appearances = [character]
        self.binds: Array = self.skeleton.inverse_binds[None, :, :3].astype(np.float32)
        self.bind_sets: Array = np.zeros(1, np.int32)
        self.proportion_sets: Array = np.zeros(
            (0, len(self.skeleton), PROPORTION_ROWS, 4), np.float32
        )
        self._base = range(1, 1 + len(base))
        self._source_of = [0]
        self._standard: dict[tuple[str, int], tuple[int, Array]] = {}
        self._first: dict[bytes, tuple[int, int]] = {}

    def add(self, character: Character) -> int:
        """Take `character` as an appearance, unless it is one already. Returns its index."""
        if character not in self._members:
            source = facing_as(character, self.skeleton, turned=self.turned)
            require_same_rig(source, self.skeleton)
            self._members[character] = self._add_appearance(
                conformed(source, self.skeleton), source
            )
        return self._members[character]

    def _add_appearance(
        self, appearance: Character, source: Character, proportions: Array | None = None
    ) -> int:
        binds = appearance.skeleton.inverse_binds[:, :3].astype(np.float32)
        same = np.flatnonzero((self.binds == binds).all(axis=(1, 2, 3)))
        if proportions is not None:
            same = same[(self.proportion_sets[same] == proportions).all(axis=(1, 2, 3))]
        if not len(same):
            same, self.binds = np.array([len(self.binds)]), np.concatenate([self.binds, [binds]])
            if proportions is not None:
                self.proportion_sets = np.concatenate([self.proportion_sets, [proportions]])
        self.bind_sets = np.append(self.bind_sets, same[0]).astype(np.int32)
        self._source_of.append(len(self.sources))
        self.sources.append(source)
        self.appearances.append(appearance)
        return len(self.appearances) - 1

    def rig(self, appearance: int) -> Skeleton:
        """Return the crowd's joints as outside clips must know them, to play on `appearance`."""
        return self.skeleton

    def remove_proportions(self, poses: Pose, appearance: int) -> Pose:
        """Convert `poses` [F, J, ...] of that `rig` to the shared proportions, for baking."""
        return poses

    def bake_key(self, appearance: int) -> str:
        """Return a key that is equal for appearances that can share the bake of an outside clip."""
        return ""

    def lenders(self, appearance: int) -> list[int]:
        """List the sources whose clips an appearance plays: its own first, then the base set."""
        return [self._source_of[appearance], *self._base]

    def find(self, name: str, appearance: int) -> tuple[int, int]:
        """Find the source, and the index in it, of the clip that `appearance` plays for `name`.

        Equal clips of several files give one answer, so that they are baked and held once.
        """
        lenders = self.lenders(appearance)
        for source in lenders:
            for index, clip in enumerate(self.sources[source].clips):
                if clip.name == name:
                    digest = clip_digest(clip, self.sources[source].skeleton)
                    return self._first.setdefault(digest, (source, index))
        own = self.sources[lenders[0]]
        raise NpckitError(
            f'{own.name} has no clip "{name}"' + (", nor has the base set" if self._base else ""),
            file=own.source,
            hint=did_you_mean(name, (c.name for s in lenders for c in self.sources[s].clips)),
        )

    def contact(self, source: int, clip: Clip) -> Contact:
        """Measure the ground contact of a clip of `source`, on the first appearance."""
        theirs = self.sources[source].skeleton
        if theirs is not self.skeleton:
            times = np.unique(clip.even_times())
            poses = carried(sample(theirs, clip, times), theirs, self.skeleton)
            clip = replace(clip, channels=bake(self.skeleton, times, poses))
        return Contact(self.body, clip)

    def socket(self, name: str, appearance: int) -> tuple[int, Array]:
        """Find a socket's joint, or -1, and the matrix [4, 4] from it to the meshes' space."""
        require("socket", name, str, "a name")
        character = self.appearances[appearance]
        skeleton = character.skeleton
        found = next((socket for socket in character.sockets if socket.name == name), None)
        if found:
            local = affine.compose(found.position, found.rotation)
            if found.joint is None:
                return -1, local
            joint = skeleton.index(found.joint)
        elif name in skeleton.indices:
            joint, local = skeleton.indices[name], np.eye(4)
        else:
            if (name, appearance) not in self._standard:
                self._standard[name, appearance] = self._standard_socket(name, character)
            joint, local = self._standard[name, appearance]
        return joint, affine.inverse(skeleton.inverse_binds[joint]) @ local

    def _standard_socket(self, name: str, character: Character) -> tuple[int, Array]:
        """Find the joint that the rig has for a standard `name`, and the place [4, 4] on it."""
        standard = standard_joints(self.body.rig)
        if name not in standard:
            sockets = ", ".join(socket.name for socket in character.sockets) or "none"
            others = ", ".join(dict.fromkeys([*character.skeleton.names, *standard]))
            raise NpckitError(
                f'{character.name} has no socket "{name}"',
                file=character.source,
                hint=f"its sockets: {sockets}. Any joint serves too: {others}",
            )
        if arm_ending_in(self.body.rig, standard[name]) is None:
            return standard[name], np.eye(4)
        # An appearance that is only a hat has no hand of its own to measure.
        palms = (palm_named(each, name) for each in (character, self.appearances[0]))
        return next(filter(None, palms), (standard[name], np.eye(4)))


def clip_digest(clip: Clip, skeleton: Skeleton) -> bytes:
    """Hash all that decides how `clip` plays."""
    stated = clip.name, clip.kind, clip.loop, clip.speed, clip.direction, clip.layer, clip.events
    targets = [(c.target, c.path, c.interpolation, len(c.times)) for c in clip.channels]
    digest, rest = hashlib.sha256(repr((stated, targets, skeleton.names)).encode()), skeleton.rest
    keys = [a for c in clip.channels for a in (c.times, c.values, c.tangents) if a is not None]
    for array in (skeleton.parents, rest.translations, rest.rotations, rest.scales, *keys):
        digest.update(array.tobytes())
    return digest.digest()


def require_sound(character: Character) -> None:
    """Raise unless `character` is one, with a skeleton whose numbers are finite."""
    if not isinstance(character, Character):
        raise NpckitError(
            f"a crowd is made from characters, and this is a {type(character).__name__}",
            hint="read the file with `npckit.load` first",
        )
    require_finite(character.skeleton, (), ())
