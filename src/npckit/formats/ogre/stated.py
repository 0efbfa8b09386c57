"""What a mesh file states, whether binary or XML, in its own units and not yet checked."""

from dataclasses import dataclass, field

from npckit.core.arrays import Array
from npckit.core.errors import NpckitError

# By their codes in a binary file, which count from 1.
OPERATIONS = (
    "point_list",
    "line_list",
    "line_strip",
    "triangle_list",
    "triangle_strip",
    "triangle_fan",
)
Assignment = tuple[int, int, float]
"""A vertex, a bone's handle and a weight."""


@dataclass(eq=False)
class Geometry:
    """`count` vertices.

    Attributes:
        sets: float [count, 1 to 4] for each set of `position`, `normal`, `tangent`, `uv`, `color`
            (sRGB and alpha), `weights` and `bones`.
    """

    count: int
    sets: dict[str, list[Array]] = field(default_factory=dict)


@dataclass(eq=False)
class Submesh:
    """Primitives of one material. Without a `geometry` of its own it uses the shared one.

    Attributes:
        indices: int [N]. With none, the vertices are drawn in order.
        aliases: the texture that replaces each of its material's, by alias.
    """

    material: str
    indices: Array
    is_shared: bool
    geometry: Geometry | None = None
    operation: str = "triangle_list"
    assignments: list[Assignment] = field(default_factory=list)
    aliases: dict[str, str] = field(default_factory=dict)


@dataclass(eq=False)
class MeshFile:
    """`names` are by submesh index, and `dropped` says what the file has that is not read."""

    submeshes: list[Submesh] = field(default_factory=list)
    shared: Geometry | None = None
    assignments: list[Assignment] = field(default_factory=list)
    names: dict[int, str] = field(default_factory=dict)
    skeleton: str | None = None
    dropped: list[str] = field(default_factory=list)


def damaged(cause: str, place: str | None = None) -> NpckitError:
    """The error for a mesh that contradicts itself."""
    return NpckitError(cause, place=place, hint="the file is damaged: copy or export it again")
