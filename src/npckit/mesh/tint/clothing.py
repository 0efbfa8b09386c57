"""Telling the main garment from skin, eyes, hair and trimmings."""

from dataclasses import dataclass

import numpy as np

from npckit.core.arrays import Array
from npckit.core.errors import NpckitError
from npckit.core.tint import format_color
from npckit.mesh.tint.palette import ALIKE, MOSTLY, REACH, Palette
from npckit.mesh.tint.regions import Region
from npckit.mesh.tint.skin import Skin, find_skin
from npckit.mesh.tint.survey import Survey
from npckit.mesh.tint.tones import coordinates

# A garment covers at least this share of the visible surface; less is a buckle or a hoof.
_LEAST_GARMENT = 0.025
# What area on the trunk counts for, so that a shirt wins over boots, belt and gloves together.
_TRUNK = 2.5
# A colour with this share of a creature's head is its fur.
_LEAST_FUR = 0.25
# Hands with this share of skin wear no gloves.
_BARE_HANDS = 0.8
# The samples that make up a point's surroundings: about a hand's breadth on a person.
_NEIGHBOURS = 48
# How far from a colour that the user names the nearest on the model may be.
_NAMED = 2 * ALIKE


@dataclass(frozen=True, eq=False)
class Clothing:
    """What to tint.

    Attributes:
        family: bool [S], its swatches in `palette`; `others` are the ones beside it.
        free: bool [N], the survey's samples on triangles that may change.
        solid: bool [N], those on triangles that change all over, whatever their colours.
        bare: nothing is worn, so this is a creature's own coat.
    """

    palette: Palette
    family: Array
    others: Array
    free: Array
    solid: Array
    bare: bool

    def coverage(self, colors: Array) -> Array:
        """[K], 0 to 1: how far linear `colors` [K, 3] belong to the clothing."""
        return self.palette.coverage(self.family, self.others, colors)


def find_clothing(survey: Survey, kept: Array, named: Array | None) -> Clothing:
    """The family of the linear colour `named`, or else of the largest garment.

    `kept` is bool [N], for the samples on meshes that must not change. A plain piece of mesh is
    taken or left whole, so that no gradient is cut in two; a painted one goes colour by colour.
    """
    palette = Palette.of(survey.colors)
    wanted = None if named is None else coordinates(named)
    skin = find_skin(survey, palette, wanted)
    body = ~kept & (survey.regions <= Region.HAND)
    weights = survey.weights * np.where(survey.regions == Region.TRUNK, _TRUNK, 1)
    areas = palette.areas(weights * (body & ~skin.samples))
    coat = palette.areas(weights * (~kept & (survey.regions != Region.APART)))

    if wanted is None:
        seed = palette.commonest(areas)
        alike = palette.distances(palette.points[seed])[palette.swatches] < ALIKE
        bare = bool(survey.weights[body & ~skin.samples & alike].sum() < _LEAST_GARMENT)
        if bare and (skin.human or not coat.any()):
            raise _nothing("no clothing was found to tint", palette, areas)
        seed = palette.commonest(coat) if bare else seed
    else:
        away = palette.distances(wanted)
        on_skin = bool(skin.tones[away.argmin()] and areas[away.argmin()] == 0)
        bare = on_skin and not skin.human
        away[(coat if bare else areas) == 0] = np.inf
        seed = int(away.argmin())
        if on_skin and skin.human:
            raise _nothing("the colour to replace is the skin's", palette, areas)
        if away[seed] > _NAMED:
            raise _nothing("no clothing has the colour to replace", palette, areas)
    if bare:
        body |= ~kept & (survey.regions == Region.SKIN)
        skin = Skin(np.zeros_like(skin.tones), np.zeros_like(skin.samples), human=False)

    body &= ~(skin.samples & survey.plain)
    # A painted hand has nails and highlights that could pass for a white shirt.
    hands = (survey.regions == Region.HAND) & ~survey.plain
    if survey.weights[hands & skin.samples].sum() > _BARE_HANDS * survey.weights[hands].sum():
        body &= ~hands
    family = palette.family(seed, survey, body, palette.areas(~skin.samples) > 0)
    if wanted is None:
        family |= palette.same_hue(seed) & (palette.areas(body & survey.plain) > 0)
    # Fur goes on over a creature's head, while a person's hair only happens to match the coat.
    if not skin.human:
        head = ~kept & (survey.regions == Region.HEAD) & ~skin.samples
        body |= _fur(survey, palette, family, head, body)
    solid = body & survey.plain
    solid &= palette.shares(family, survey.weights * body, survey.pieces) > MOSTLY
    free = solid | (body & ~survey.plain)
    family = _with_creases(survey, palette, family & ~skin.tones, seed)
    others = ~family & (skin.tones | (palette.areas(free) > 0))
    return Clothing(palette, family, others, free, solid, bare)


def _with_creases(survey: Survey, palette: Palette, family: Array, seed: int) -> Array:
    """`family` with the near colours that lie mostly amid it on painted pieces.

    A crease or a seam can be as dark as the trousers, or as warm as a shadow on the skin.
    """
    from scipy.spatial import KDTree

    painted = ~survey.plain
    if painted.sum() < _NEIGHBOURS:
        return family
    points, swatches = survey.points[painted], palette.swatches[painted]
    neighbours = swatches[KDTree(points).query(points, _NEIGHBOURS)[1]]
    near = palette.distances(palette.points[seed]) < REACH
    for _ in range(3):
        votes = np.bincount(swatches, family[neighbours].mean(axis=1) - MOSTLY, len(family))
        family = family | (near & (votes > 0))
    return family


def _fur(survey: Survey, palette: Palette, family: Array, head: Array, body: Array) -> Array:
    """bool [N]: the samples of `head` that continue a coat.

    A separate piece must have the very colours of the coat, as ears do and eyes do not.
    """
    inside = survey.weights * head * family[palette.swatches]
    if inside.sum() <= _LEAST_FUR * survey.weights[survey.regions == Region.HEAD].sum():
        return np.zeros_like(head)
    joined = np.bincount(survey.pieces, body) > 0
    joined[np.bincount(survey.pieces, inside).argmax()] = True
    coat = family & (palette.areas(joined[survey.pieces]) > 0)
    matches = palette.shares(coat, survey.weights, survey.pieces) > MOSTLY
    result: Array = head & (joined[survey.pieces] | matches)
    return result


def _nothing(cause: str, palette: Palette, areas: Array) -> NpckitError:
    """An error that lists the main colours in `areas` [S]."""
    names: list[str] = []
    while areas.any() and len(names) < 5:
        swatch = palette.commonest(areas)
        names.append(format_color(palette.colors[swatch]))
        areas = areas * (palette.distances(palette.points[swatch]) > _NAMED)
    colors = f" (outside the head and kept meshes there are {', '.join(names)})" if names else ""
    return NpckitError(cause, hint=f"name a colour to `replace`{colors}, or paint a `mask`")
