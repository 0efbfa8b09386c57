"""What a file held and npckit does not interpret, in a form that survives edits.

It is glTF's JSON. Each index, and each number that an edit can outdate, is replaced by a value
of a class below, or by the `Texture`, `Image`, `Material` or meshes that it points to.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, TypeAlias

import numpy as np

from npckit.core.arrays import Array, freeze

Properties: TypeAlias = Mapping[str, Any]
"""One item's `extras` and `extensions`, and a node's `camera`."""

LIGHTS, POINTER = "KHR_lights_punctual", "KHR_animation_pointer"
VRM_0, VRM_1 = "VRM", "VRMC_vrm"

Target = Literal["node", "joint", "mesh", "mesh_node", "material", "clip", "slot"]


@dataclass(frozen=True)
class Ref:
    """A reference by name.

    Attributes:
        kind: a `node` outlives its skeleton, as an empty, where a `joint` does not. A `mesh_node`
            is the node that shows the named mesh, and a `slot` is a texture of the same material.
        lists: what goes when the target is gone: the entry of the first or second list around
            the reference or, with 0, the whole extension.
    """

    kind: Target
    name: str
    lists: int = 0


@dataclass(frozen=True)
class Length:
    """A number that grows with the character."""

    value: float


@dataclass(frozen=True)
class Vector:
    """A point or a direction in the space of the `Node` called `node`, or else in model space.

    VRM 0 stores them `left_handed`, as `{"x", "y", "z"}` with Z reversed.
    """

    xyz: tuple[float, float, float]
    node: str | None
    is_point: bool
    left_handed: bool


@dataclass(frozen=True)
class Data:
    """A buffer view's bytes or, with a `dtype` and a `width`, an accessor's.

    A primitive's data holds only while its mesh has the same `counts` of vertices and triangles.
    """

    data: bytes = field(repr=False)
    dtype: str | None = None
    width: int = 1
    counts: tuple[int, int] | None = None


@dataclass(frozen=True, eq=False)
class Node:
    """A node outside the skeleton or, if `joint` is its own name, what a joint's node holds.

    Attributes:
        joint: the joint that it follows, if any.
        matrix: [4, 4] from its space to that joint's, or to model space.
        parent: the `Node` that it is written below. This does not change where it is.
        mesh: the mesh that it shows.
    """

    name: str
    joint: str | None
    matrix: Array
    properties: Properties = field(default_factory=dict)
    parent: str | None = None
    mesh: str | None = None

    def __post_init__(self) -> None:
        freeze(self, matrix=np.float64)

    @property
    def is_joint(self) -> bool:
        """Whether it is a joint's own node."""
        return self.joint == self.name

    @property
    def is_camera_or_light(self) -> bool:
        """Whether it holds either."""
        return "camera" in self.properties or LIGHTS in self.properties.get("extensions", ())


@dataclass(frozen=True, eq=False)
class Passthrough:
    """A character's share. Its meshes, materials and clips hold their own.

    Attributes:
        nodes: parents first, with unique names.
        items: the properties of the file's `root`, `asset`, `scene` and `skin`, and as
            `animations/NAME` those of each animation that drives no joint or morph.
        credits: the attribution of other files that went into it.
        faces_as_built: it is a VRM 0 that faces -Z because its recipe asked for that.
    """

    nodes: tuple[Node, ...] = ()
    items: Mapping[str, Properties] = field(default_factory=dict)
    credits: tuple[str, ...] = ()
    faces_as_built: bool = False

    @property
    def extensions(self) -> Mapping[str, Any]:
        """Those of the file as a whole."""
        found: Mapping[str, Any] = self.items.get("root", {}).get("extensions", {})
        return found

    @property
    def vrm(self) -> str | None:
        """The name of the extension that makes it a VRM avatar, if it is one."""
        return next((name for name in (VRM_1, VRM_0) if name in self.extensions), None)
