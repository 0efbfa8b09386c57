"""Telling the main garment from skin, eyes, hair and trimmings."""

from dataclasses import dataclass

import numpy as np

from npckit.core.arrays import Array
from npckit.core.errors import NpckitError
from npckit.core.tint.formula import format_color
from npckit.core.tint.palette import ALIKE, Palette, coordinates, oklab
from npckit.core.tint.regions import Region
from npckit.core.tint.survey import Survey

# A garment covers at least this share of the visible surface; less is a buckle or a hoof.
_LEAST_GARMENT = 0.025
# A colour with this share of both the head and the hands is skin, whatever its hue.
_LEAST_BARE = 0.08
# How far from a colour that the user names the nearest on the model may be.
_NAMED = 2 * ALIKE


@dataclass(frozen=True, eq=False)
class Clothing:
    """What to tint.

    Attributes:
        family: bool [S], its swatches in `palette`; `others` are the ones beside it.
        open: bool [N], the survey's samples on triangles that may change.
        bare: nothing is worn, so this is a creature's own coat.
    """

    palette: Palette
    family: Array
    others: Array
    open: Array
    bare: bool

    def coverage(self, colors: Array) -> Array:
        """[K], 0 to 1: how far linear `colors` [K, 3] belong to the clothing."""
        return self.palette.coverage(self.family, self.others, colors)


def find_clothing(survey: Survey, kept: Array, named: Array | None) -> Clothing:
    """The family of the linear colour `named`, or else of the largest garment.

    `kept` is bool [N], for the samples on meshes that must not change.
    """
    palette = Palette.of(survey.colors)
    skin, human = _skin(survey, palette)
    body = ~kept & (survey.regions <= Region.HAND)
    areas = palette.areas(survey.weights * body)

    bare = False
    if named is None:
        seed = _commonest(palette, areas * ~skin)
        if areas[~skin & (palette.distances(palette.points[seed]) < ALIKE)].sum() < _LEAST_GARMENT:
            body = ~kept & (survey.regions != Region.FEATURE)
            if human or not body.any():
                raise _nothing("no clothing was found to tint", palette, areas)
            bare, seed = True, _commonest(palette, palette.areas(survey.weights * body))
    else:
        wanted = coordinates(named)
        away = np.where(areas > 0, palette.distances(wanted), np.inf)
        seed = int(away.argmin())
        if away[seed] > _NAMED:
            raise _nothing(f"no clothing has the colour {format_color(named)}", palette, areas)
        bare = bool(skin[seed]) and not human

    allowed = ~skin
    if skin[seed]:
        allowed = _apart_from_face(survey, palette, seed) if human else np.ones_like(skin)
    family = palette.family(seed, survey.weights * body, survey.pieces, allowed)
    if not family.any():
        cause = f"{format_color(palette.colors[seed])} is the colour of the skin"
        raise _nothing(cause, palette, areas * ~skin)

    # Fur goes on over a creature's head, while a person's hair only happens to match the coat.
    head = ~kept & (survey.regions == Region.HEAD)
    furry = np.sum(survey.weights * head * (family[palette.swatches] - 0.25)) > 0
    free = body | head if furry and not human else body
    others = ~family & ((palette.areas(survey.weights * free) > 0) | skin)
    return Clothing(palette, family, others, free, bare)


def _skin(survey: Survey, palette: Palette) -> tuple[Array, bool]:
    """The family of the skin's colours, and whether they are a human's."""
    head, hands, named = (
        palette.areas(survey.weights * (survey.regions == region))
        for region in (Region.HEAD, Region.HAND, Region.SKIN)
    )
    plausible = _human(palette.colors)
    seeds = []
    if named.any():
        seeds.append(_commonest(palette, named))
    elif head.any():
        face = palette.around(palette.areas(survey.frontal * (survey.regions == Region.HEAD)))
        if np.max(face * plausible) > _LEAST_BARE * face.max():
            seeds.append(int(np.argmax(face * plausible)))
        if hands.any():
            both = np.minimum(*(palette.around(areas / areas.sum()) for areas in (head, hands)))
            for candidates in (both * plausible, both):
                if candidates.max() > _LEAST_BARE:
                    seeds.append(int(candidates.argmax()))
                    break
        elif not survey.upright:
            seeds = []

    exposed = survey.weights * np.isin(survey.regions, (Region.HEAD, Region.HAND, Region.SKIN))
    skin = np.zeros(len(plausible), dtype=bool)
    for seed in seeds:
        skin |= palette.family(seed, exposed, survey.pieces, np.ones_like(skin))
    return skin, bool(seeds) and bool(plausible[seeds[-1]])


def _apart_from_face(survey: Survey, palette: Palette, seed: int) -> Array:
    """bool [S]: the swatches that are nearer to `seed` than to any that the head shows."""
    from scipy.spatial import KDTree

    face = palette.areas(survey.weights * np.isin(survey.regions, (Region.HEAD, Region.SKIN))) > 0
    nearest = KDTree(palette.points[face]).query(palette.points)[0]
    result: Array = palette.distances(palette.points[seed]) < nearest
    return result


def _human(colors: Array) -> Array:
    """bool [S]: linear `colors` that human skin has, from the palest to the darkest."""
    light, a, b = oklab(colors).T
    hue, saturation = np.degrees(np.arctan2(b, a)), np.hypot(a, b) / np.maximum(light, 0.01)
    result: Array = (hue > 15) & (hue < 90) & (saturation > 0.025) & (saturation < 0.22)
    result &= light > 0.22
    return result


def _commonest(palette: Palette, areas: Array) -> int:
    return int(np.argmax(palette.around(areas) * (areas > 0)))


def _nothing(cause: str, palette: Palette, areas: Array) -> NpckitError:
    """An error that lists the main colours in `areas` [S]."""
    names: list[str] = []
    while areas.any() and len(names) < 5:
        swatch = _commonest(palette, areas)
        names.append(format_color(palette.colors[swatch]))
        areas = areas * (palette.distances(palette.points[swatch]) > _NAMED)
    colors = f" (outside the head and kept meshes there are {', '.join(names)})" if names else ""
    return NpckitError(cause, hint=f"name a colour to `replace`{colors}, or paint a `mask`")
