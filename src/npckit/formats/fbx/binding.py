"""Safe use of the ufbx binding.

Version 0.0.5 gives away a reference that it does not own whenever an element is taken from a list,
or a list is read as a buffer. Python then frees what is still in use, unless it is pinned.
"""

import ctypes
from typing import Any, TypeVar

import numpy as np
import ufbx

from npckit.core.arrays import Array
from npckit.core.errors import NpckitError
from npckit.core.limits import MAX_NODE_DEPTH
from npckit.formats.fbx.read import AGAIN

Pinned = TypeVar("Pinned")

_SPARE_REFERENCES = 1 << 28
_GLTF_AXES = ufbx.CoordinateAxes(
    ufbx.CoordinateAxis.POSITIVE_X, ufbx.CoordinateAxis.POSITIVE_Y, ufbx.CoordinateAxis.POSITIVE_Z
)


def pin(item: Pinned) -> Pinned:
    """`item`, with so many references that the binding can never lose them all."""
    count = ctypes.c_ssize_t.from_address(id(item))
    if count.value < _SPARE_REFERENCES // 2:
        count.value += _SPARE_REFERENCES
    return item


def load(data: bytes) -> ufbx.Scene:
    """The scene, in its own units and axes but right-handed. Its elements are pinned."""
    scene = _load(data)
    right, up, front = scene.settings.axes
    if handedness(scene.settings.axes) >= 0:
        return scene
    return _load(
        data,
        target_axes=ufbx.CoordinateAxes(ufbx.CoordinateAxis(right ^ 1), up, front),
        handedness_conversion_axis=ufbx.MirrorAxis(right // 2 + 1),
    )


def handedness(axes: ufbx.CoordinateAxes) -> int:
    """1 for right-handed axes, -1 for left-handed ones, 0 for those that make no sense."""
    return round(float(np.linalg.det([np.eye(4, 3)[axis // 2] * (-1) ** axis for axis in axes])))


def _load(data: bytes, **options: Any) -> ufbx.Scene:
    try:
        scene = ufbx.load_memory(
            data,
            file_format=ufbx.FileFormat.FBX,
            # glTF always inherits scale, where Maya's joints do not.
            inherit_mode_handling=ufbx.InheritModeHandling.COMPENSATE,
            index_error_handling=ufbx.IndexErrorHandling.NO_INDEX,
            generate_missing_normals=True,
            skip_skin_vertices=True,
            use_blender_pbr_material=True,
            # As in glTF, cameras and lights look along -Z.
            target_camera_axes=_GLTF_AXES,
            target_light_axes=_GLTF_AXES,
            node_depth_limit=MAX_NODE_DEPTH,
            **options,
        )
    except ufbx.UfbxError as error:
        raise NpckitError(f"the file is damaged or cut short ({error})", hint=AGAIN) from None
    for element in pin(scene).elements:
        pin(element)
    return scene


def table(values: Any) -> Array:
    """[N, n] of a list of vectors or faces."""
    return np.array(memoryview(pin(values)))


def integers(values: Any) -> Array:
    """int64 [N] of a list of indices."""
    return np.fromiter(values, np.int64, len(values))


def reals(values: Any) -> Array:
    """float64 [N] of a list of numbers."""
    return np.fromiter(values, np.float64, len(values))


def matrix(columns: ufbx.Matrix) -> Array:
    """[4, 4]."""
    return np.vstack([np.array(columns).T, [0, 0, 0, 1]])
