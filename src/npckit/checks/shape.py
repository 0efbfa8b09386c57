"""The gates on a static mesh, and on its shape staying as it was accepted."""

from collections.abc import Mapping

import numpy as np

from npckit.anatomy.body import growth_at
from npckit.checks.limits import Limits
from npckit.checks.results import Gate, Status
from npckit.core.arrays import Array
from npckit.core.character import Character
from npckit.core.topology import Topology
from npckit.raster.likeness import unlike
from npckit.rigging.accept.facing import find_facing
from npckit.rigging.accept.islands import Floating, floating
from npckit.rigging.accept.shape import shape_of
from npckit.rigging.accept.steps import untextured

_FACING_DEGREES = 10.0
# Of the pixels. Models whose atlas decimation tore measure 4% and more; baked, under 1%.
_UNLIKE = 0.03


def acceptance(character: Character, *, front_stated: bool = False) -> tuple[Gate, ...]:
    """`facing`, `islands` and `textured`, of the rest shape.

    Only `facing` can fail, and with `front_stated` it too only warns: the user knows best.
    """
    shape = shape_of(character)
    islands = floating(shape)
    plain = untextured(character)
    return (
        _facing(shape, islands, miss="warn" if front_stated else "fail"),
        _islands(character, shape, islands),
        Gate(
            "textured",
            None,
            "warn" if plain else "pass",
            unit="count",
            message="it is all one colour: export it with its texture" if plain else "",
        ),
    )


def bind(
    accepted: Character, rigged: Character, *, limits: Mapping[str, float] | None = None
) -> Gate:
    """`bind`: the furthest that a vertex of either rest shape lies from the other's surface.

    The order and the splitting of vertices do not matter. `limits` may replace the default.
    """
    shapes = shape_of(accepted), shape_of(rigged)
    misses = [_furthest(shapes[1].positions, shapes[0]), _furthest(shapes[0].positions, shapes[1])]
    distance, position = max(misses)
    message = "the shape has changed: a piece is lost, or the rest pose is not the bind pose"
    allowed = Limits(limits or {}, growth_at(float(np.ptp(shapes[0].positions[:, 1]))))
    return allowed.judge("bind", None, distance, miss="fail", message=message, position=position)


def likeness(original: Character, reduced: Character) -> Gate:
    """`likeness`: the share of pixels in which pictures of the two differ. Both stand alike."""
    share = unlike(original, reduced)
    if share <= _UNLIKE:
        return Gate("likeness", None, "pass", share, _UNLIKE, "share")
    message = "it looks unlike the mesh that it was reduced from: allow more triangles"
    return Gate("likeness", None, "warn", share, _UNLIKE, "share", message=message)


def _facing(shape: Topology, islands: Floating, *, miss: Status) -> Gate:
    found = find_facing(shape, islands.body)
    if not found.evidence:
        message = "its shape does not tell which way it faces: look at a picture of it"
        return Gate("facing", None, "not_measured", None, _FACING_DEGREES, "deg", message=message)
    degrees = abs(float(np.degrees(found.yaw)))
    message = "" if degrees <= _FACING_DEGREES else f"{found}: state its front"
    status = miss if message else "pass"
    return Gate("facing", None, status, degrees, _FACING_DEGREES, "deg", message=message)


def _islands(character: Character, shape: Topology, islands: Floating) -> Gate:
    if not islands.count:
        return Gate("islands", None, "pass", 0, 0, "count")
    ends = np.cumsum([len(mesh.positions) for mesh in character.meshes])
    first = np.argmax(islands.vertices[shape.vertices])
    return Gate(
        "islands",
        None,
        "warn",
        islands.count,
        0,
        "count",
        where=character.meshes[np.searchsorted(ends, first, side="right")].name,
        position=islands.position,
        message=f"{islands.share:.1%} of the surface floats apart: main_island keeps only the body",
    )


def _furthest(points: Array, shape: Topology) -> tuple[float, tuple[float, ...]]:
    """The greatest distance from one of `points` [N, 3] to the surface, and that point."""
    import igl

    squares = igl.point_mesh_squared_distance(points, shape.positions, shape.triangles)[0]
    return float(np.sqrt(squares.max())), tuple(points[squares.argmax()].tolist())
