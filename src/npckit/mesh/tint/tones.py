"""A colour space for comparing cloth and skin.

It builds on Oklab: Björn Ottosson, "A perceptual color space for image processing".
"""

import numpy as np

from npckit.core.arrays import Array

_TO_CONES = np.array(
    [
        [0.4122214708, 0.5363325363, 0.0514459929],
        [0.2119034982, 0.6806995451, 0.1073969566],
        [0.0883024619, 0.2817188376, 0.6299787005],
    ]
)
_TO_OKLAB = np.array(
    [
        [0.2104542553, 0.7936177850, -0.0040720468],
        [1.9779984951, -2.4285922050, 0.4505937099],
        [0.0259040371, 0.7827717662, -0.8086757660],
    ]
)
# Added to lightness, since the hue of a near-black is mostly noise.
_BLACK = 0.15
# Halving the light then moves a colour by about 0.03, and a change of hue by far more.
_LIGHTNESS = 0.16


def _oklab(linear: Array) -> Array:
    """Lightness and the two opponent axes [..., 3] of linear colours."""
    result: Array = np.cbrt(linear @ _TO_CONES.T) @ _TO_OKLAB.T
    return result


def coordinates(linear: Array) -> Array:
    """[..., 3] in which shading moves a colour little, and a change of hue moves it far."""
    lab = _oklab(linear)
    light = lab[..., :1] + _BLACK
    return np.concatenate([_LIGHTNESS * np.log(light), lab[..., 1:] / light], axis=-1)


def is_human(linear: Array) -> Array:
    """bool [K]: the colours [K, 3] that human skin has, from the palest to the darkest."""
    light, a, b = _oklab(linear).T
    hue, saturation = np.degrees(np.arctan2(b, a)), np.hypot(a, b) / np.maximum(light, 0.01)
    result: Array = (hue > 15) & (hue < 90) & (saturation > 0.025) & (saturation < 0.22)
    result &= light > 0.22
    return result
