"""The rig: what a skeleton is. It is inferred once, and is all that later stages know of a body.

Joints are indices into `Rig.skeleton`. Body space is model space, turned so that +Y is the
body's up and +Z its front.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Literal

import numpy as np

from npckit.core.arrays import Array, frozen, unit
from npckit.core.skeleton import Pose, Skeleton

Side = Literal["left", "right"]
Vector = tuple[float, float, float]
ChainKind = Literal[
    "spine", "neck", "head", "jaw", "leg", "arm", "finger", "wing", "fin", "tail", "tentacle",
    "spring",
]  # fmt: skip
HelperKind = Literal["twist", "segment", "detached", "prop", "control", "end"]
Basis = Literal["stated", "standard", "clips", "shape", "assumed"]

SIDES: tuple[Side, Side] = ("left", "right")
# Helpers of these kinds are no part of the body.
_BONELESS = ("prop", "control", "end")


@dataclass(frozen=True)
class Evidence:
    """Why a decision went as it did.

    Attributes:
        basis: `stated` by a recipe or the file, a naming `standard`, the `clips`, the `shape`, or
            only `assumed`.
        reason: the same in words.
        runner_up: the other answer, where it was close.
    """

    basis: Basis = "assumed"
    reason: str = ""
    runner_up: str | None = None


STATED, SHAPE = Evidence("stated", "its roles"), Evidence("shape")


@dataclass(frozen=True)
class Hinge:
    """A knee, a hock or an elbow.

    Attributes:
        axis: unit, in body space and the neutral pose. A positive turn about it folds the limb.
        range: the least and the most of that turn from the neutral pose, in radians.
    """

    joint: int
    axis: Vector
    range: tuple[float, float]


@dataclass(frozen=True)
class Chain:
    """A part of the body: its `joints` from the trunk outwards, which need not be parent and child.

    Attributes:
        side: None on the centre line.
        order: among the chains of its kind and side, from the front. A thumb is finger 0.
    """

    kind: ChainKind
    joints: tuple[int, ...]
    side: Side | None = None
    order: int = 0
    evidence: Evidence = SHAPE


@dataclass(frozen=True, kw_only=True)
class Limb(Chain):
    """A leg, an arm, a wing or a fin.

    Attributes:
        collar: a joint between the trunk and `joints[0]` that serves this limb alone.
        hinges: from the trunk outwards. The joints between them are twist joints and segments.
    """

    side: Side
    collar: int | None = None
    hinges: tuple[Hinge, ...] = ()

    @property
    def top(self) -> int:
        """The joint at which it leaves the trunk."""
        return self.joints[0] if self.collar is None else self.collar

    @property
    def sign(self) -> int:
        """1 on the left, which is +X in body space, and -1 on the right."""
        return 1 if self.side == "left" else -1


@dataclass(frozen=True, kw_only=True)
class Leg(Limb):
    """A limb that the body stands on, from its hip to its last toe.

    Attributes:
        foot: the joint that bears the sole, with all below it. A leg of one bone is its own foot.
        knee: its first hinge, which is `foot` in a leg of two bones. One bone has none.
        hock: a second hinge above the foot, at which an animal's leg bends back.
        detached: in the skeleton `foot` hangs from the root, or from nothing, and not its shin.
    """

    foot: int
    knee: int | None = None
    hock: int | None = None
    detached: bool = False

    @property
    def hip(self) -> int:
        """The joint about which the whole leg swings."""
        return self.joints[0]

    @property
    def bones(self) -> tuple[int, ...]:
        """The joints from the hip down to the foot, less a foot that is detached."""
        return self.joints[: self.joints.index(self.foot) + (not self.detached)]

    @property
    def toes(self) -> tuple[int, ...]:
        """The joints after the foot."""
        return self.joints[self.joints.index(self.foot) + 1 :]

    @property
    def has_ankle(self) -> bool:
        """Whether its foot turns by itself, rather than being the end of a shin or a thigh."""
        return self.foot not in (self.hip, self.knee)


@dataclass(frozen=True, kw_only=True)
class Arm(Limb):
    """A limb that bears no weight (an arm, a wing or a fin), from its shoulder to its hand."""

    elbow: int | None = None
    hand: int | None = None

    @property
    def shoulder(self) -> int:
        """The joint about which the whole limb swings."""
        return self.joints[0]


@dataclass(frozen=True)
class Helper:
    """A joint that does not simply turn a part of the body on its parent.

    Attributes:
        kind: a `twist` joint lies a `fraction` of the way along a limb's bone, and takes that much
            of the roll of its driver: the shoulder or hip for an upper bone, and else the joint at
            the bone's far end. A `segment` stays in line
            with its driver, the first joint of its bone. A `detached` joint must stay with its
            driver, which is not its parent in the skeleton. A `prop` joint rides on its driver, and
            an `end` marks the tip of its driver's bone. A `control` is an animator's handle, and
            its driver is the bone that it sits on, if any.
    """

    joint: int
    kind: HelperKind
    driver: int | None = None
    fraction: float = 0.0


@dataclass(frozen=True, eq=False)
class Rig:
    """Which joints of `skeleton` are what. One that is no creature has few chains or none.

    Attributes:
        neutral: the pose [J, ...] in which its shape was read: as bound, or else standing straight.
        plan: the name of its body plan.
        up, front: unit directions in model space.
        root: a joint above all the others that moves no vertex itself.
        pelvis: the joint that carries the trunk and the hind legs. The spine's chain starts there.
        evidence: for `up`, `front`, `plan` and the `neutral` pose. Each chain has its own.
        roles: the stated roles that it was made under, as joint names.
        rivals: joints that all claim to be the hips, where there are several.
        weighted: the joints that moved the skin from which it was read.
    """

    skeleton: Skeleton
    neutral: Pose
    chains: tuple[Chain, ...] = ()
    helpers: tuple[Helper, ...] = ()
    plan: str = "none"
    up: Vector = (0.0, 1.0, 0.0)
    front: Vector = (0.0, 0.0, 1.0)
    root: int | None = None
    pelvis: int | None = None
    evidence: Mapping[str, Evidence] = field(default_factory=dict)
    roles: Mapping[str, str] = field(default_factory=dict)
    rivals: tuple[int, ...] = ()
    weighted: frozenset[int] = frozenset()

    def __repr__(self) -> str:
        return f"Rig({self.plan!r}, {len(self.chains)} chains)"

    def of_kind(self, *kinds: ChainKind) -> tuple[Chain, ...]:
        """List the chains of those `kinds`, by order and then left before right."""
        return tuple(chain for chain in self.chains if chain.kind in kinds)

    @cached_property
    def legs(self) -> tuple[Leg, ...]:
        """From the front, left before right."""
        return tuple(chain for chain in self.chains if isinstance(chain, Leg))

    @cached_property
    def free_limbs(self) -> tuple[Arm, ...]:
        """The arms, then the wings, then the fins."""
        return tuple(chain for chain in self.chains if isinstance(chain, Arm))

    @property
    def arms(self) -> tuple[Arm, ...]:
        """From the front or top, left before right. Wings and fins are not among them."""
        return tuple(limb for limb in self.free_limbs if limb.kind == "arm")

    @property
    def wings(self) -> tuple[Arm, ...]:
        """In the same order."""
        return tuple(limb for limb in self.free_limbs if limb.kind == "wing")

    @property
    def spine(self) -> tuple[int, ...]:
        """The joints from above the pelvis to the chest."""
        return self._joints("spine")[1:]

    @property
    def chest(self) -> int | None:
        """The last joint of the trunk, which is the pelvis if there is no more."""
        return (self.pelvis, *self.spine)[-1]

    @property
    def neck(self) -> tuple[int, ...]:
        """The joints between the chest and the head."""
        return self._joints("neck")

    @property
    def head(self) -> int | None:
        """The joint that carries the skull."""
        return next(iter(self._joints("head")), None)

    @property
    def tail(self) -> tuple[int, ...]:
        """From its base to its last bone."""
        return self._joints("tail")

    def _joints(self, kind: ChainKind) -> tuple[int, ...]:
        return next((chain.joints for chain in self.chains if chain.kind == kind), ())

    def fingers(self, arm: Arm) -> tuple[Chain, ...]:
        """List the fingers of `arm`, from the thumb's side on."""
        return tuple(c for c in self.of_kind("finger") if self.parent_of(c) == arm)

    def parent_of(self, chain: Chain) -> Chain | None:
        """Find the chain that `chain` hangs from."""
        above = reversed(self.lineage(chain.joints[0])[:-1])
        return next((self._owners[joint] for joint in above if joint in self._owners), None)

    def twin_of(self, chain: Chain) -> Chain | None:
        """Find the chain that mirrors `chain` on the other side."""

        def key(each: Chain) -> tuple[object, ...]:
            parent = self.parent_of(each) if each.kind == "finger" else None
            return each.kind, each.order, parent and (parent.kind, parent.order)

        others = (c for c in self.chains if chain.side and c.side not in (None, chain.side))
        return next((c for c in others if key(c) == key(chain)), None)

    @cached_property
    def _owners(self) -> dict[int, Chain]:
        return {joint: chain for chain in self.chains for joint in chain.joints}

    def is_known(self, decision: Literal["up", "front"]) -> bool:
        """Internal: tell whether `up` or `front` rests on evidence, and is not only assumed."""
        return self.evidence.get(decision, Evidence()).basis != "assumed"

    @cached_property
    def frame(self) -> Array:
        """Internal: [4, 4], the rotation from model space to body space."""
        across = unit(np.cross(self.up, self.front))
        matrix = np.eye(4)
        matrix[:3, :3] = across, self.up, np.cross(across, self.up)
        return frozen(matrix, np.float64)

    @cached_property
    def bones(self) -> Array:
        """Internal: bool [J], all joints but props, controls and end markers."""
        bones = np.ones(len(self.skeleton), dtype=bool)
        bones[[helper.joint for helper in self.helpers if helper.kind in _BONELESS]] = False
        return frozen(bones, np.bool_)

    @cached_property
    def parents(self) -> Array:
        """Internal: int [J], the joint that each grows from, whatever its parent may be."""
        parents = self.skeleton.parents.copy()
        for helper in self.helpers:
            if helper.kind == "detached" and helper.driver is not None:
                parents[helper.joint] = helper.driver
        return frozen(parents, np.int32)

    @cached_property
    def children(self) -> tuple[tuple[int, ...], ...]:
        """Internal: [J + 1], the bones that grow from each joint; last, those from none."""
        found: list[list[int]] = [[] for _ in range(len(self.skeleton) + 1)]
        for joint in np.flatnonzero(self.bones).tolist():
            found[self.parents[joint]].append(joint)
        return tuple(map(tuple, found))

    def lineage(self, joint: int) -> list[int]:
        """Internal: list the joints from the top down to `joint`, as each grows from the last."""
        line = []
        while joint >= 0:
            line.append(int(joint))
            joint = self.parents[joint]
        return line[::-1]

    def below(self, joint: int) -> list[int]:
        """Internal: list `joint` and the bones that grow from it, parents first. -1 gives all."""
        found = [joint]
        for each in found:
            found += self.children[each]
        return found[joint < 0 :]

    def with_helpers(self, helpers: Iterable[Helper]) -> "Rig":
        """Internal: add `helpers`. A joint is detached, and is anything else, once at most."""
        known = {(h.joint, h.kind == "detached"): h for h in (*self.helpers, *helpers)}
        return replace(self, helpers=tuple(known[key] for key in sorted(known)))
