"""The parts of a body, as indices into its skeleton."""

from dataclasses import asdict, dataclass
from typing import Any, Literal

import numpy as np

from npckit.core.arrays import Array
from npckit.core.skeleton import Skeleton

Side = Literal["left", "right"]
Vector = tuple[float, float, float]

SIDES: tuple[Side, Side] = ("left", "right")


@dataclass(frozen=True)
class Leg:
    """A limb that the body stands on.

    Attributes:
        order: of its pair, from 0 at the front.
        chain: each joint the parent of the next, from the hip down; it ends in `foot` unless that
            is detached. A leg of one bone has one joint, which is also its foot.
        foot: the joint whose subtree is the sole.
        toes: the longest line of joints below `foot`, less end markers.
        detached: `foot` hangs from the root, or from nothing, and not from `chain[-1]`.
        knee: the first joint of `chain` at which the leg folds. It is `foot` itself in a leg of
            two bones, and None in a leg of one.
        collar: a joint between the trunk and the hip that serves this leg alone.
    """

    side: Side
    order: int
    chain: tuple[int, ...]
    foot: int
    toes: tuple[int, ...] = ()
    detached: bool = False
    knee: int | None = None
    collar: int | None = None


@dataclass(frozen=True)
class Arm:
    """An arm, a wing or a flipper.

    Attributes:
        order: of its pair, from 0 at the front or top.
        chain: each joint the parent of the next, from the upper arm to the hand if there is one.
        collar: the collar bone.
        fingers: each from its base to its last bone, the thumb first if `thumb`.
    """

    side: Side
    order: int
    chain: tuple[int, ...]
    elbow: int | None = None
    hand: int | None = None
    collar: int | None = None
    fingers: tuple[tuple[int, ...], ...] = ()
    thumb: bool = False


@dataclass(frozen=True)
class Anatomy:
    """Which joints are what. A rig that is no creature has few parts or none.

    Attributes:
        root: a joint above all the others that moves no vertex itself.
        pelvis: the lowest joint that carries the trunk and the hips of all legs.
        spine: from above the pelvis to the chest; `neck`, from there to below the head.
        tail: from its base to its last bone.
        arms, legs: by order, left before right.
        up, front: unit directions in model space, at rest.
        up_reason, front_reason: how each is known; None where it is only assumed.
        rivals: joints that all claim to be the hips, where there are several.
    """

    root: int | None = None
    pelvis: int | None = None
    spine: tuple[int, ...] = ()
    neck: tuple[int, ...] = ()
    head: int | None = None
    tail: tuple[int, ...] = ()
    arms: tuple[Arm, ...] = ()
    legs: tuple[Leg, ...] = ()
    up: Vector = (0.0, 1.0, 0.0)
    front: Vector = (0.0, 0.0, 1.0)
    up_reason: str | None = None
    front_reason: str | None = None
    rivals: tuple[int, ...] = ()

    @property
    def known_up(self) -> Array | None:
        """`up` as an array [3], or None if it is only assumed."""
        return np.array(self.up) if self.up_reason else None

    def to_dict(self, skeleton: Skeleton) -> dict[str, Any]:
        """The same with joints by name, as JSON has it."""

        def named(value: Any, key: str) -> Any:
            if isinstance(value, dict):
                return {name: named(item, name) for name, item in value.items()}
            if isinstance(value, tuple):
                return [named(item, key) for item in value]
            return skeleton.names[value] if type(value) is int and key != "order" else value

        record: dict[str, Any] = named(asdict(self), "")
        return record
