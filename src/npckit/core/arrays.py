"""The array type, and how the model keeps its arrays from being changed in place."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import DTypeLike, NDArray

# Docstrings give shapes and element types, which annotations cannot.
Array: TypeAlias = NDArray[Any]


def frozen(values: Any, dtype: DTypeLike) -> Array:
    """A read-only, contiguous array of `values`. The caller's own array stays writable."""
    array: Array = np.ascontiguousarray(values, dtype=dtype)
    if array.flags.writeable:
        array = array.view()
        array.flags.writeable = False
    return array


def freeze(record: object, **dtypes: DTypeLike) -> None:
    """Turn the named fields of a frozen dataclass into read-only arrays, unless they are None."""
    for name, dtype in dtypes.items():
        if (values := getattr(record, name)) is not None:
            object.__setattr__(record, name, frozen(values, dtype))


def norm(vectors: Array) -> Array:
    """Measure the lengths [...] of `vectors` [..., n]. NumPy's own is slow on so short an axis."""
    lengths: Array = np.sqrt(np.einsum("...i,...i->...", vectors, vectors))
    return lengths


def unit(vectors: Array) -> Array:
    """`vectors` [..., n] at length 1. Zero vectors stay zero."""
    length = norm(vectors)[..., None]
    result: Array = vectors / np.where(length > 0, length, 1)
    return result


def cross(a: Array, b: Array) -> Array:
    """As `np.cross` on the last axis, which spends most of its time on its arguments."""
    ax, ay, az, bx, by, bz = a[..., 0], a[..., 1], a[..., 2], b[..., 0], b[..., 1], b[..., 2]
    x = ay * bz - az * by
    result = np.empty((*x.shape, 3), x.dtype)
    result[..., 0], result[..., 1], result[..., 2] = x, az * bx - ax * bz, ax * by - ay * bx
    return result


def kept_unit(vectors: Array) -> Array:
    """As `unit`, but what is at length 1 to float32's precision keeps its bits.

    Normalising again would change a file's last digits each time that it is read and written.
    """
    exact = np.asarray(vectors, dtype=np.float64)
    squares = np.sum(exact * exact, axis=-1, keepdims=True)
    return np.where(np.abs(squares - 1) < 3e-7, exact, unit(exact))


def smoothstep(share: Array) -> Array:
    """0 up to `share` 0 and 1 from `share` 1, with no jump in slope."""
    clipped = np.clip(share, 0, 1)
    eased: Array = clipped * clipped * (3 - 2 * clipped)
    return eased


def sphere_directions(count: int) -> Array:
    """Spread unit vectors [count, 3] evenly over the sphere, on a Fibonacci lattice."""
    y = 1 - (2 * np.arange(count) + 1) / count
    around = np.arange(count) * np.pi * (3 - np.sqrt(5))
    return np.column_stack(
        [np.sqrt(1 - y**2) * np.cos(around), y, np.sqrt(1 - y**2) * np.sin(around)]
    )
