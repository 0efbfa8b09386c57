"""Drawing triangles: what each sample sees, and its colour under the studio's lights.

Surfaces that let light through are peeled off one depth at a time, nearest first, as in Everitt,
"Interactive Order-Independent Transparency". Crossing ones come out right, with no sorting.
"""

import numpy as np

from npckit.core.arrays import Array, unit
from npckit.raster.camera import Camera
from npckit.raster.figure import Figure

# The x and then the y of a pixel's eight samples: one in each row and column of an 8 by 8 grid.
_SAMPLES = (np.array([0, 1, 2, 3, 4, 5, 6, 7, 3, 6, 1, 4, 7, 2, 5, 0], np.float32) + 0.5) / 8
_NOTHING = np.zeros(0, np.float32)
# See-through layers beyond these are left out; what is solid behind them still shows.
_PEELS = 12
# In pixels: a layer must lie this far behind the last, or shared edges would be drawn twice.
_PEEL_GAP = 0.02
# Few texels make a soft shadow.
_SHADOW_SIZE = 128
# What is under the floor: a linear colour, how far that stains it, and its opacity.
_FADED, _STAINED = (0.0, 0.0, 0.0, 0.0, 0.22), (0.9, 0.02, 0.05, 0.7, 0.9)

# In view space, so that every view is lit alike: the key from the upper right, the fill opposite.
_KEY = unit(np.array([0.48, -0.56, -0.68]))
_FILL = unit(np.array([-0.85, -0.15, -0.3]))
_HALFWAY = unit(_KEY - (0, 0, 1))
# Sky, bounce, key and fill. They add up to just over 1 on a surface that faces the key.
_LIGHT_COLORS = [(0.5, 0.51, 0.55), (0.22, 0.21, 0.2), (0.84, 0.8, 0.73), (0.17, 0.19, 0.23)]


def nearest(
    camera: Camera,
    points: Array,
    figure: Figure,
    chosen: Array,
    *,
    cull: bool = True,
    near: Array = _NOTHING,
    far: Array | None = None,
) -> tuple[Array, Array]:
    """The sample buffers of depths and of triangles, for `points` [V, 3] in view space.

    Only the `chosen` triangles (indices) count, and only between the depths `near` and `far`.
    """
    from npckit.raster.kernels.coverage import cover

    count = camera.width * camera.height * 8
    depths = np.full(count, np.inf, np.float32) if far is None else far.copy()
    owners = np.full(count, -1, np.float32)
    two_sided = figure.paint.two_sided | (not cull)
    cover(points, figure.triangles, chosen, two_sided, _SAMPLES, camera.width, near, depths, owners)
    return depths, owners


class Canvas:
    """A picture that is drawn from the front to the back.

    Attributes:
        color: float32 [height, width, 4], in linear light with premultiplied alpha.
    """

    def __init__(
        self, camera: Camera, centre: Array, radius: float, floor: float | None, *, stain: bool
    ) -> None:
        """All that casts a shadow lies within `radius` of `centre`, in model space.

        What is under the height `floor` fades or, with `stain`, turns red.
        """
        self._buried = np.array(_STAINED if stain else _FADED)
        self.camera = camera
        self.color = np.zeros((camera.height, camera.width, 4), np.float32)
        self._clear = np.ones(camera.height * camera.width * 8, np.float32)
        forward = -_KEY @ camera.axes
        right = unit(np.cross(forward, (0, 1, 0)))
        axes = np.array([right, np.cross(forward, right), forward])
        self._lamp = Camera.square(axes, centre, radius, _SHADOW_SIZE)
        up = camera.axes[:, 1]
        self._lights = np.array([up, _KEY, _FILL, _HALFWAY, *_LIGHT_COLORS])
        self._floor = (
            -np.inf if floor is None else float(up @ (camera.matrix @ (0, floor, 0, 1))[:3])
        )

    def veil(self, opacity: float) -> None:
        """Make all that is drawn from now on fainter."""
        self._clear *= opacity

    def draw(self, figure: Figure, vertices: Array, normals: Array) -> None:
        """Add `figure` behind all that is drawn, with `vertices` and `normals` in model space."""
        from npckit.raster.kernels.shading import shade

        camera, lamp = self.camera, self._lamp
        solid = np.flatnonzero(~figure.paint.see_through)
        sheer = np.flatnonzero(figure.paint.see_through)
        points = camera.project(vertices)
        geometry = (points, normals @ camera.axes.T.astype(np.float32), figure.triangles)
        shadow, _ = nearest(lamp, lamp.project(vertices), figure, solid)
        to_shadow = (lamp.matrix @ np.linalg.inv(camera.matrix))[:3]
        lighting = (self._lights, to_shadow, shadow, lamp.width, self._floor, self._buried)

        def add(owners: Array) -> None:
            tables = figure.paint.tables
            shade(owners, _SAMPLES, geometry, tables, lighting, self._clear, self.color)

        far, solid_owners = nearest(camera, points, figure, solid)
        near = _NOTHING
        for _ in range(_PEELS if len(sheer) else 0):
            depths, owners = nearest(camera, points, figure, sheer, near=near, far=far)
            if owners.max() < 0:
                break
            add(owners)
            near = np.where(self._clear > 0.004, depths + _PEEL_GAP, np.float32(np.inf))
        add(solid_owners)
