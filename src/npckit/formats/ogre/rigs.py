"""A skeleton file's content, in OGRE's own terms and the file's own units."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from npckit.core.arrays import Array
from npckit.core.character import Note
from npckit.core.skeleton import Pose


@dataclass(frozen=True, eq=False)
class Track:
    """One bone's keys, each a change from its binding pose; float64.

    `times` [K] in seconds never fall, and K is at least 1. `translations` [K, 3] are added in the
    parent's space, `rotations` [K, 4] follow the bone's own, and `scales` [K, 3] multiply.
    """

    times: Array
    translations: Array
    rotations: Array
    scales: Array


@dataclass(frozen=True, eq=False)
class Animation:
    """`length` seconds of `tracks`, by bone handle.

    Attributes:
        base: of an additive animation, the animation and time whose pose has been taken out of
            its keys.
        dropped: the bones that it moved on its own skeleton, and that this one lacks.
    """

    name: str
    length: float
    tracks: Mapping[int, Track]
    base: tuple[str, float] | None = None
    dropped: tuple[str, ...] = ()


@dataclass(frozen=True)
class Link:
    """Another skeleton `file` whose animations this one borrows, with their reach times `scale`."""

    file: str
    scale: float = 1.0


@dataclass(frozen=True, eq=False)
class Rig:
    """Bones, parents before children and otherwise by handle.

    Attributes:
        handles: [B], the number by which tracks and weights name each bone.
        parents: [B], as indices; -1 for a root.
        bind: [B, ...], the binding pose in each parent's space.
        animations: the file's own, in its order.
        borrowed: those of the linked files, ready to play on these bones.
    """

    names: tuple[str, ...]
    handles: tuple[int, ...]
    parents: tuple[int, ...]
    bind: Pose
    animations: tuple[Animation, ...] = ()
    links: tuple[Link, ...] = ()
    borrowed: tuple[Animation, ...] = ()
    notes: tuple[Note, ...] = ()
    source: Path | None = None

    @cached_property
    def bones(self) -> Mapping[int, int]:
        """Each bone's index, by handle."""
        return {handle: bone for bone, handle in enumerate(self.handles)}
