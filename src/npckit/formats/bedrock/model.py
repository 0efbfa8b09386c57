"""What the files state, before it becomes a character.

Lengths are sixteenths of a metre and angles are degrees, in Blockbench's axes: right-handed, +Y up
and facing -Z. Angles (x, y, z) mean Rz Ry Rx. Points are in model space, before any bone turns.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal, get_args

import numpy as np

from npckit.core import quat
from npckit.core.arrays import Array
from npckit.core.character import Note
from npckit.core.clip import Event, Property
from npckit.formats.bedrock.molang import Node

Dialect = Literal["blockbench", "geckolib"]
DIALECTS: tuple[Dialect, ...] = get_args(Dialect)

UNIT = 1 / 16
SIDES = ("north", "south", "east", "west", "up", "down")
PATHS: Mapping[str, Property] = {
    "position": "translation",
    "rotation": "rotation",
    "scale": "scale",
}
# From the mirrored axes of Bedrock's files to Blockbench's.
SIGNS: Mapping[Property, Array] = {
    "translation": np.array([-1.0, 1, 1]),
    "rotation": np.array([-1.0, -1, 1]),
    "scale": np.ones(3),
}
# From Blockbench's axes to the character's, for vectors and angles alike.
HALF_TURN = np.array([-1.0, 1, -1])

Triple = tuple[Node, ...]


@dataclass(frozen=True)
class Face:
    """`area` is (left, top, right, bottom) as shares of the texture, turned clockwise by `turns`.

    `material` indexes the model's materials; None has no texture.
    """

    area: tuple[float, ...]
    turns: int = 0
    material: int | None = 0


@dataclass(frozen=True, eq=False)
class Cube:
    """A box from `low` [3] to `high` [3], turned by `angles` about `pivot`, with faces by side."""

    low: Array
    high: Array
    pivot: Array
    angles: Array
    faces: Mapping[str, Face]


@dataclass(frozen=True, eq=False)
class Locator:
    """A named point on a bone."""

    name: str
    position: Array
    angles: Array


@dataclass(frozen=True, eq=False)
class Bone:
    """A joint with a unique name, and what it carries. `parent` is an earlier bone, or -1."""

    name: str
    parent: int
    pivot: Array
    angles: Array
    cubes: list[Cube] = field(default_factory=list)
    locators: list[Locator] = field(default_factory=list)


@dataclass(frozen=True, eq=False)
class Geometry:
    """Bones, and the width and height that the file declares for its texture."""

    bones: tuple[Bone, ...]
    texture_size: tuple[float, float]
    notes: tuple[Note, ...] = ()


@dataclass(frozen=True, eq=False)
class Key:
    """A curve arrives at `pre` and leaves from `post`.

    Attributes:
        mode: `linear`, `catmullrom`, `step` or `bezier`.
        easing, argument: the shape of the stretch that arrives here.
        handles: for Bezier stretches, [2, 2, 3]: left and right, each as time and value offsets.
    """

    time: float
    pre: Triple
    post: Triple
    mode: str = "linear"
    easing: str = "linear"
    argument: float | None = None
    handles: Array = field(default_factory=lambda: np.zeros((2, 2, 3)))


@dataclass(frozen=True, eq=False)
class Track:
    """One property of one bone: keys in order of time, whose values are times `signs` [3]."""

    bone: str
    path: Property
    keys: tuple[Key, ...]
    signs: Array

    @property
    def is_scripted(self) -> bool:
        """Whether any value is an expression."""
        return any(node.kind != "number" for key in self.keys for node in key.pre + key.post)


@dataclass(frozen=True, eq=False)
class Animation:
    """A clip as stated. `length` is seconds, or 0 where there is none."""

    name: str
    loop: bool
    length: float
    tracks: tuple[Track, ...]
    events: tuple[Event, ...]
    notes: tuple[Note, ...] = ()


def rotation(angles: Array) -> Array:
    """Quaternions [..., 4] in the character's axes, of `angles` [..., 3] in Blockbench's."""
    return quat.from_euler(np.radians(angles * HALF_TURN)[..., ::-1], "ZYX")


def point(position: Array) -> Array:
    """`position` [..., 3] in metres and in the character's axes."""
    result: Array = position * HALF_TURN * UNIT
    return result
