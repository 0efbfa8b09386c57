"""GeckoLib's easings. Its Elastic and Bounce are not the usual curves of those names."""

import re
from collections.abc import Callable
from typing import Any

import numpy as np

from npckit.core.arrays import Array
from npckit.formats.bedrock.model import Dialect, Key


def _bounce(t: Array, n: float) -> Any:
    arcs = ((30.25, 6), (121, 9), (484, 10.5))
    later = [k * n**i * (t - at / 11) ** 2 + 1 - n**i for i, (k, at) in enumerate(arcs, 1)]
    return np.min([121 / 16 * t**2, *later], axis=0)


_FAMILIES: dict[str, Callable[[Array, float], Any]] = {
    "sine": lambda t, n: 1 - np.cos(np.pi * t / 2),
    "quad": lambda t, n: t**2,
    "cubic": lambda t, n: t**3,
    "quart": lambda t, n: t**4,
    "quint": lambda t, n: t**5,
    "expo": lambda t, n: 2 ** (10 * (t - 1)),
    "circ": lambda t, n: 1 - np.sqrt(np.maximum(1 - t**2, 0)),
    "back": lambda t, n: t**2 * ((1.70158 * n + 1) * t - 1.70158 * n),
    "elastic": lambda t, n: 1 - np.cos(np.pi * t / 2) ** 3 * np.cos(n * np.pi * t),
    "bounce": _bounce,
}
_NAME = re.compile(f"ease(inout|in|out)({'|'.join(_FAMILIES)})")


def is_known(name: str) -> bool:
    """Whether `name` is an easing, in any letter case."""
    return name.lower() in ("linear", "none", "step", "catmullrom") or bool(
        _NAME.fullmatch(name.lower())
    )


def steps(key: Key) -> int:
    """The number of stairs on the way to `key`, or 0 if its easing is not `step`."""
    return max(2, int(key.argument or 2)) if key.easing.lower() == "step" else 0


def ease(key: Key, shares: Array, dialect: Dialect) -> Array:
    """How far the value has come on the way to `key`, at `shares` [T] of the time."""
    name = key.easing.lower()
    if count := steps(key):
        return np.asarray(np.minimum(np.floor(shares * count + 1e-9), count - 1) / count)
    found = _NAME.fullmatch(
        "easeinquart" if (name, dialect) == ("easeinquint", "geckolib") else name
    )
    if not found:
        return shares
    ends, family = found.groups()
    curve = _FAMILIES[family]
    n = (0.5 if family == "bounce" else 1.0) if key.argument is None else key.argument
    if ends == "inout":
        half = curve(2 * np.minimum(shares, 1 - shares), n) / 2
        return np.asarray(np.where(shares < 0.5, half, 1 - half))
    return np.asarray(curve(shares, n) if ends == "in" else 1 - curve(1 - shares, n))
