"""The material extensions that are kept, and the values that their specifications allow."""

import math
from typing import Any

# How many numbers, the least and the greatest.
_Range = tuple[int, float, float]

_SHARE, _COLOR = (1, 0.0, 1.0), (3, 0.0, 1.0)
_AMOUNT, _INDEX = (1, 0.0, math.inf), (1, 1.0, math.inf)

_SETTINGS: dict[str, dict[str, _Range]] = {
    "anisotropy": {"anisotropyStrength": _SHARE, "anisotropyRotation": (1, -math.inf, math.inf)},
    "clearcoat": {"clearcoatFactor": _SHARE, "clearcoatRoughnessFactor": _SHARE},
    "diffuse_transmission": {
        "diffuseTransmissionFactor": _SHARE,
        "diffuseTransmissionColorFactor": _COLOR,
    },
    "dispersion": {"dispersion": _AMOUNT},
    "emissive_strength": {"emissiveStrength": _AMOUNT},
    "ior": {"ior": _INDEX},
    "iridescence": {
        "iridescenceFactor": _SHARE,
        "iridescenceIor": _INDEX,
        "iridescenceThicknessMinimum": _AMOUNT,
        "iridescenceThicknessMaximum": _AMOUNT,
    },
    "sheen": {"sheenColorFactor": _COLOR, "sheenRoughnessFactor": _SHARE},
    "specular": {"specularFactor": _SHARE, "specularColorFactor": (3, 0.0, math.inf)},
    "transmission": {"transmissionFactor": _SHARE},
    "unlit": {},
    "volume": {
        "thicknessFactor": _AMOUNT,
        "attenuationDistance": (1, math.ulp(0), math.inf),
        "attenuationColor": _COLOR,
    },
}
KEPT = {f"KHR_materials_{name}": settings for name, settings in _SETTINGS.items()}
_TEXTURES = {
    "anisotropy": ("anisotropy",),
    "clearcoat": ("clearcoat", "clearcoatRoughness", "clearcoatNormal"),
    "diffuse_transmission": ("diffuseTransmission", "diffuseTransmissionColor"),
    "iridescence": ("iridescence", "iridescenceThickness"),
    "sheen": ("sheenColor", "sheenRoughness"),
    "specular": ("specular", "specularColor"),
    "transmission": ("transmission",),
    "volume": ("thickness",),
}
SLOTS = frozenset(
    f"KHR_materials_{name}/{slot}Texture" for name, slots in _TEXTURES.items() for slot in slots
)


def allows(extension: str, key: str, value: Any) -> bool:
    """Whether `value` is valid for the setting `key` of an extension that is kept."""
    if key not in KEPT[extension]:
        return False
    count, least, most = KEPT[extension][key]
    numbers = value if count > 1 and isinstance(value, list) else [value]
    if len(numbers) != count or any(type(number) not in (int, float) for number in numbers):
        return False
    # An index of refraction of 0 stands for an infinite one.
    return (key, value) == ("ior", 0) or all(
        math.isfinite(number) and least <= number <= most for number in numbers
    )
