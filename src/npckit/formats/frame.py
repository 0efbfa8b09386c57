"""A source's units, up axis and facing, and the change from them to the model's own."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from npckit.core import quat
from npckit.core.arrays import Array
from npckit.core.character import AXES, Axis, Character, Note
from npckit.core.errors import NpckitError
from npckit.core.transform import transform

# Metres to the unit.
UNITS: Mapping[str, float] = {
    "m": 1.0,
    "dm": 0.1,
    "cm": 0.01,
    "mm": 0.001,
    "in": 0.0254,
    "ft": 0.3048,
}

# What becomes +Z when only the up axis is known: the least turn that stands the source upright.
_FRONTS: Mapping[Axis, Axis] = {"-Y": "-Z", "+Z": "-Y", "-Z": "+Y"}


@dataclass(frozen=True)
class Frame:
    """How to read a source's numbers, in its own axes. None is not stated.

    Attributes:
        units: metres to one of its units.
        front: the way that the character faces.
    """

    units: float | None = None
    up: Axis | None = None
    front: Axis | None = None

    def __post_init__(self) -> None:
        if self.up and self.front and self.up[1] == self.front[1]:
            raise NpckitError(
                f"it cannot face {self.front} while {self.up} is up",
                hint="give --up and --front in the source's own axes, such as --up +Z --front=-Y",
            )

    @classmethod
    def parse(cls, *, units: str | float | None, up: str | None, front: str | None) -> "Frame":
        """From what a user writes: `cm` or 0.01, and axes such as `+Z`, `z` or `-y`."""
        return cls(_metres(units), _axis("up", up), _axis("front", front))

    def guessing_up(self, likeliest: Axis) -> tuple["Frame", list[Note]]:
        """This frame with an up axis, and a note if that had to be guessed."""
        if self.up:
            return self, []
        if self.front and self.front[1] == likeliest[1]:
            likeliest = "+Z" if likeliest[1] == "Y" else "+Y"
        message = f"the file states no up axis: took {likeliest}"
        return replace(self, up=likeliest), [Note("up", message, "guess", option="up")]

    def guessing_units(self, likeliest: float, height: float) -> tuple["Frame", list[Note]]:
        """This frame with units, and a note if they had to be guessed. `height` is in them."""
        if self.units:
            return self, []
        names = {metres: name for name, metres in UNITS.items()}
        name = names.get(likeliest, f"{likeliest:g} m to the unit")
        tall = format(height * likeliest, ".2f" if height * likeliest > 0.1 else ".2g")
        message = f"the file states no units: took {name}, which makes it {tall} m tall"
        note = Note("units", message, "guess", likeliest, option="units")
        return replace(self, units=likeliest), [note]

    @property
    def rotation(self) -> Array:
        """[4]: the turn from the source's axes to +Y up and, if `front` is known, facing +Z."""
        up = self.up or "+Y"
        above, ahead = AXES[up], AXES[self.front or _FRONTS.get(up, "+Z")]
        return quat.from_matrix(np.array([np.cross(above, ahead), above, ahead]))

    def convert(self, character: Character) -> Character:
        """`character`, read in this frame, in the model's. Unstated is metres and +Y up."""
        upright = replace(self, up=self.up or "+Y")
        if self.units not in (None, 1) or upright.rotation[:3].any():
            character = transform(character, scale=self.units or 1, rotation=upright.rotation)
        return replace(character, front="+Z") if self.front else character


def up_axis_of(low: Array, high: Array) -> Axis:
    """+Y, unless the bounds [3] stand on the plane z = 0 and lie to both sides of y = 0."""
    _, deep, tall = high - low
    stands = abs(low[2]) < 0.02 * tall and tall > 0.25 * deep
    return "+Z" if stands and min(-low[1], high[1]) > 0.1 * deep else "+Y"


def _metres(units: str | float | None) -> float | None:
    if units is None:
        return None
    try:
        metres = UNITS.get(str(units).strip().lower()) or float(units)
    except (TypeError, ValueError):
        metres = math.nan
    if not 1e-9 <= metres <= 1e9:
        raise NpckitError(
            f'"{units}" is not a unit of length',
            hint=f"give units as one of {', '.join(UNITS)}, or as metres to the unit, such as 0.05",
        )
    return metres


def _axis(option: str, text: str | None) -> Axis | None:
    if text is None:
        return None
    spelt = str(text).strip().upper().replace("−", "-")
    for axis in AXES:
        if axis in (spelt, f"+{spelt}"):
            return axis
    raise NpckitError(f'"{text}" is not an axis', hint=f"give {option} as one of {', '.join(AXES)}")
