"""The gates on a static mesh, and on its shape staying as it was accepted."""

from collections.abc import Mapping

import numpy as np

from npckit.anatomy.body import growth_at
from npckit.checks.limits import Limits
from npckit.checks.registry import default_limit, judge, not_measured, verdict
from npckit.checks.results import Gate
from npckit.core.arrays import Array
from npckit.core.character import Character
from npckit.core.topology import Topology
from npckit.raster.likeness import unlike
from npckit.rigging.accept.facing import find_facing
from npckit.rigging.accept.islands import Floating, floating
from npckit.rigging.accept.shape import shape_of
from npckit.rigging.accept.steps import untextured


def acceptance(character: Character, *, front_stated: bool = False) -> tuple[Gate, ...]:
    """Judge `facing`, `islands` and `textured`, of the rest shape.

    Only `facing` can fail, and with `front_stated` it too only warns: the user knows best.
    """
    shape = shape_of(character)
    islands = floating(shape)
    return (
        _facing(shape, islands, strict=not front_stated),
        _islands(character, shape, islands),
        verdict("textured", None, not untextured(character)),
    )


def bind(
    accepted: Character, rigged: Character, *, limits: Mapping[str, float] | None = None
) -> Gate:
    """Judge `bind`: how far a vertex of either rest shape lies from the other's surface.

    The order and the splitting of vertices do not matter. `limits` may replace the default.
    """
    shapes = shape_of(accepted), shape_of(rigged)
    misses = [_furthest(shapes[1].positions, shapes[0]), _furthest(shapes[0].positions, shapes[1])]
    distance, position = max(misses)
    allowed = Limits(limits or {}, growth_at(float(np.ptp(shapes[0].positions[:, 1]))))
    return allowed.judge("bind", None, distance, position=position)


def likeness(original: Character, reduced: Character) -> Gate:
    """Judge `likeness`: the fraction of pixels in which pictures of the two differ."""
    return judge("likeness", None, unlike(original, reduced))


def _facing(shape: Topology, islands: Floating, *, strict: bool) -> Gate:
    found = find_facing(shape, islands.body)
    if not found.evidence:
        message = "its shape does not tell which way it faces: look at a picture of it"
        return not_measured("facing", None, message, default_limit("facing"))
    degrees = abs(float(np.degrees(found.yaw)))
    return judge("facing", None, degrees, f"{found}: state its front", strict=strict)


def _islands(character: Character, shape: Topology, islands: Floating) -> Gate:
    if not islands.count:
        return judge("islands", None, 0)
    ends = np.cumsum([len(mesh.positions) for mesh in character.meshes])
    first = np.argmax(islands.vertices[shape.vertices])
    where = character.meshes[np.searchsorted(ends, first, side="right")].name
    message = f"{islands.share:.1%} of the surface floats apart: main_island keeps only the body"
    return judge("islands", None, islands.count, message, where=where, position=islands.position)


def _furthest(points: Array, shape: Topology) -> tuple[float, tuple[float, ...]]:
    """Find the greatest distance from one of `points` [N, 3] to the surface, and that point."""
    import igl

    squares = igl.point_mesh_squared_distance(points, shape.positions, shape.triangles)[0]
    return float(np.sqrt(squares.max())), tuple(points[squares.argmax()].tolist())
