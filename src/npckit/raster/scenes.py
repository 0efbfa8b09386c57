"""Many posed characters in one picture.

Each is drawn alone, so that its alpha, highlight and outline apply to it as a whole. The pixels of
all are then laid over one another by depth.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np
import PIL.Image

from npckit.core import pixels
from npckit.core.arrays import Array
from npckit.core.character import Character
from npckit.core.errors import NpckitError
from npckit.core.mesh import Mesh
from npckit.core.surface import Surface
from npckit.mesh.tint.retint import has_mask, retinted
from npckit.raster.camera import Camera, View, turn_of, view_axes
from npckit.raster.figure import Figure
from npckit.raster.floor import WALL
from npckit.raster.layers import Canvas, nearest
from npckit.raster.shot import require_size

Color = tuple[float, ...]

# Degrees above the horizon: enough to see who stands behind whom.
_TILT = 25.0
_MARGIN = 0.05
_ASPECTS = (0.8, 2.4)
# A full highlight doubles the light and adds this warm glow, which shows on black too.
_GLOW = np.array([0.1, 0.07, 0.02], np.float32)
# An outline's width, as a share of the picture's height.
_OUTLINE = 1 / 200
# Differently tinted or equipped figures that are kept at once: each has its own textures.
_FIGURES = 8


@dataclass(frozen=True, eq=False)
class Actor:
    """One character, as it stands in a scene.

    Attributes:
        props: more meshes, weighted to the skeleton of `body`.
        matrices: [J + 1, 3, 4] from the meshes to the world; the last is for those with no joint.
        alpha, highlight: 0 to 1. With no alpha it is not drawn, but still counts in the framing.
        outline, tint: linear RGB.
    """

    body: Character
    props: tuple[Mesh, ...]
    matrices: Array
    alpha: float = 1.0
    highlight: float = 0.0
    outline: Color | None = None
    tint: Color | None = None


@np.errstate(all="ignore")
def scene(
    actors: Sequence[Actor], *, view: View = "three-quarter", size: int = 600
) -> PIL.Image.Image:
    """All `actors` on a plain ground, `size` pixels high. The front is seen from +Z."""
    require_size(size)
    figure = lru_cache(_FIGURES)(_figure)
    # Those who share a figure come one after another.
    ranks: dict[object, int] = {}
    actors = sorted(actors, key=lambda a: ranks.setdefault((a.body, a.props, a.tint), len(ranks)))
    outlines = (_skinned(figure(a.body, a.props, None).surface, a.matrices) for a in actors)
    axes = view_axes(turn_of(view), _TILT)
    reaches = [_bounds(vertices @ axes.T) for vertices in outlines]
    camera = _camera(axes, np.concatenate([np.zeros((0, 3)), *reaches]), size)
    found = [
        _fragments(actor, figure(actor.body, actor.props, actor.tint), camera)
        for actor, reach in zip(actors, reaches, strict=True)
        if actor.alpha > 0 and len(reach)
    ]
    color = _composed(np.concatenate([np.zeros((0, 6)), *found]), camera.width * size)
    color = color[:, :3] + (1 - color[:, 3:]) * pixels.to_linear(np.array(WALL) / 255)
    rows = np.rint(pixels.to_srgb(color) * 255).astype(np.uint8).reshape(size, camera.width, 3)
    return PIL.Image.fromarray(rows)


def _figure(body: Character, props: tuple[Mesh, ...], tint: Color | None) -> Figure:
    own = body.meshes
    if tint is not None:
        own = retinted(own, np.array(tint), whole=not has_mask(own))
        props = retinted(props, np.array(tint), whole=False)
    return Figure.of(replace(body, meshes=(*own, *props)))


def _skinned(surface: Surface, matrices: Array) -> Array:
    """float32 [V, 3] in the world."""
    blended = np.einsum("vk,vkij->vij", surface.weights, matrices[surface.joints])
    vertices: Array = np.einsum("vij,vj->vi", blended[..., :3], surface.positions) + blended[..., 3]
    return vertices


def _bounds(points: Array) -> Array:
    """[2, 3], the corners round the finite `points` [N, 3]; or [0, 3] if there are none."""
    finite = points[np.isfinite(points).all(axis=1)]
    return np.array([finite.min(axis=0), finite.max(axis=0)]) if len(finite) else finite


def _camera(axes: Array, corners: Array, height: int) -> Camera:
    """One that sees all `corners` [N, 3], which are along its `axes`."""
    if not len(corners):
        raise NpckitError("there is nobody to draw", hint="spawn some characters first")
    low, high = _bounds(corners)
    span = np.maximum((high - low)[:2], 1e-6)
    width = 2 * round(height * float(np.clip(span[0] / span[1], *_ASPECTS)) / 2)
    scale = float(((width, height) / span).min()) * (1 - 2 * _MARGIN)
    return Camera(axes, (low + high) / 2 @ axes, (width / 2, height / 2), scale, width, height)


def _fragments(actor: Actor, figure: Figure, whole: Camera) -> Array:
    """[N, 6], for each pixel that `actor` covers: its index, depth and premultiplied colour."""
    vertices = _skinned(figure.surface, actor.matrices)
    normals = _skinned(figure.tips, actor.matrices) - vertices
    rim = max(1, round(whole.height * _OUTLINE))
    low, high = _bounds(whole.project(vertices))[:, :2]
    left, top = np.maximum(low.astype(int) - rim, 0)
    right, bottom = np.minimum(high.astype(int) + rim + 1, (whole.width, whole.height))
    pixel = whole.pixel[0] - left, whole.pixel[1] - top
    camera = replace(whole, pixel=pixel, width=int(right - left), height=int(bottom - top))
    box = _bounds(vertices)
    radius = max(float(np.linalg.norm(box[1] - box[0])) / 2, 1e-6)
    canvas = Canvas(camera, box.mean(axis=0), radius, None, stain=False)
    canvas.draw(figure, vertices, normals)
    samples, _ = nearest(camera, camera.project(vertices), figure, np.arange(len(figure.triangles)))
    color, depths = canvas.color, samples.reshape(camera.height, camera.width, 8).min(axis=2)

    rgb, cover = color[..., :3], color[..., 3:]
    rgb[:] = np.minimum(rgb + (rgb + _GLOW * cover) * actor.highlight, cover)
    if actor.outline is not None:
        from scipy import ndimage

        steps = np.arange(-rim, rim + 1)
        disc = np.hypot(steps, steps[:, None]) < rim + 0.5
        swollen = ndimage.maximum_filter(color[..., 3], footprint=disc, mode="constant")
        color += (swollen - color[..., 3])[..., None] * (*actor.outline, 1)
        depths = np.where(
            np.isfinite(depths), depths, ndimage.minimum_filter(depths, footprint=disc)
        )
    rows, columns = np.nonzero(color[..., 3] > 0)
    places = (rows + top) * whole.width + columns + left
    return np.column_stack([places, depths[rows, columns], color[rows, columns] * actor.alpha])


def _composed(fragments: Array, count: int) -> Array:
    """[count, 4]: each pixel's `fragments`, nearest in front."""
    fragments = fragments[np.lexsort((fragments[:, 1], fragments[:, 0]))]
    places = fragments[:, 0].astype(np.int64)
    ranks = np.arange(len(places)) - np.searchsorted(places, places)
    color = np.zeros((count, 4))
    for rank in range(ranks.max(initial=-1) + 1):
        layer = np.flatnonzero(ranks == rank)
        color[places[layer]] += (1 - color[places[layer], 3:]) * fragments[layer, 2:]
    return color
