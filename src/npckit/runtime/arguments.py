"""Checking the values that a game hands over."""

import operator
import reprlib
import sys
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from npckit.core.arrays import Array
from npckit.core.errors import NpckitError

# Far beyond any game, and far enough within float32 that products of such numbers stay finite.
_LARGEST = 1e9
_LEAST_SCALE = 1e-6
# Of a factor on the rate of play. A character's and a clip's multiply.
FASTEST = 1000

# Positions [n, 3], headings [n] and scales [n], or None for what stays as it is.
Placement = tuple[Array | None, Array | None, Array | None]


def broadcast(
    name: str,
    values: ArrayLike,
    count: int,
    *,
    width: int | None = None,
    least: float = -_LARGEST,
    most: float = _LARGEST,
) -> Array:
    """Broadcast one value for all, or one for each, to float64 [count] or [count, width]."""
    shape = (count,) if width is None else (count, width)
    try:
        given = np.asarray(values)
        fits = given.dtype.kind in "fiub" and given.shape in (shape, shape[1:])
    except ValueError:
        fits = False
    if not fits:
        one = "one number" if width is None else f"{width} numbers"
        raise NpckitError(
            "these are not numbers of the right shape",
            place=name,
            hint=f"give {one} for all, or an array {list(shape)} with a row for each character",
        )
    if given.size and not (given.min() >= least and given.max() <= most):
        wrong = given[~((given >= least) & (given <= most))].flat[0]
        raise _out_of_range(name, wrong, least, most)
    out = np.empty(shape)
    out[...] = given
    return out


def fractions(name: str, values: ArrayLike, count: int) -> Array:
    """Check and `broadcast` values from 0 to 1."""
    return broadcast(name, values, count, least=0, most=1)


def speeds(values: ArrayLike, count: int) -> Array:
    """Check and `broadcast` factors on the rate of play."""
    return broadcast("speed", values, count, least=0, most=FASTEST)


def placement(
    count: int, position: ArrayLike | None, heading: ArrayLike | None, scale: ArrayLike | None
) -> Placement:
    """Check and `broadcast` what is given of the placements of `count` characters."""
    return (
        None if position is None else broadcast("position", position, count, width=3),
        None if heading is None else broadcast("heading", heading, count),
        None if scale is None else broadcast("scale", scale, count, least=_LEAST_SCALE),
    )


def number(name: str, value: Any, *, least: float = 0, most: float = _LARGEST) -> float:
    """Check that `value` is one finite number in range, and return it."""
    if not isinstance(value, int | float | np.integer | np.floating):
        raise NpckitError(f"{value!r} is not a number", place=name, hint="give one number")
    if not least <= value <= most or (isinstance(value, int) and value > sys.float_info.max):
        raise _out_of_range(name, value, least, most)
    return float(value)


def integer(name: str, value: Any, *, least: int = 0) -> int:
    """Check that `value` is one whole number, and return it."""
    try:
        return int(number(name, operator.index(value), least=least))
    except TypeError:
        raise NpckitError(f"{value!r} is not a whole number", place=name) from None


def require(name: str, value: object, kind: Any, wanted: str) -> None:
    """Raise unless `value` is an instance of `kind`, which `wanted` puts into words."""
    if not isinstance(value, kind):
        cause = f"{reprlib.repr(value)} is not {wanted}"
        raise NpckitError(cause, place=name, hint=f"give {wanted}")


def flag(name: str, value: Any) -> bool:
    """Check that `value` is one truth value, and return it."""
    require(name, value, int | np.integer | np.bool_, "True or False")
    return bool(value)


def _out_of_range(name: str, value: Any, least: float, most: float) -> NpckitError:
    cause = "is out of range" if abs(value) < np.inf else "is not finite"
    return NpckitError(f"{value} {cause}", place=name, hint=f"give {least:g} to {most:g}")
