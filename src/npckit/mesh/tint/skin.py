"""Finding the skin, from the colours of the face and the hands."""

from dataclasses import dataclass

import numpy as np

from npckit.core.arrays import Array
from npckit.mesh.tint.palette import ALIKE, Palette
from npckit.mesh.tint.regions import Region
from npckit.mesh.tint.survey import Survey
from npckit.mesh.tint.tones import is_human

# A colour with this share of the face, or of both the head and the hands, may be skin.
_LEAST_BARE = 0.08
# A face with this share of a human colour is a person's, and not a beast's with a beak or a horn.
_LEAST_FACE = 0.25
# A plain piece with this share in the skin's shades may be skin.
_WHOLLY = 0.8


@dataclass(frozen=True, eq=False)
class Skin:
    """Its swatches `tones`, bool [S]; its `samples`, bool [N]; and whether it is `human`."""

    tones: Array
    samples: Array
    human: bool


def find_skin(survey: Survey, palette: Palette, named: Array | None) -> Skin:
    """The skin of an upright figure; a beast has none. `named` [3] is a point known to be cloth."""
    seeds, human = _seeds(survey, palette) if survey.upright else ([], False)
    exposed = np.isin(survey.regions, (Region.HEAD, Region.HAND, Region.SKIN))
    none = np.zeros(len(palette.colors), dtype=bool)
    families = [palette.family(seed, survey, exposed, ~none) for seed in seeds]
    if named is not None:
        # Brown hair passes for skin, and with it a brown coat, until the user says otherwise.
        nearest = palette.distances(named).argmin()
        families = [family for family in families if not family[nearest]] or families
    tones = np.logical_or.reduce([none, *families])

    # Cream cloth has shades of pale skin, and leather of dark, but they lead on to other colours.
    wholly = palette.shares(tones, survey.weights, survey.pieces) > _WHOLLY
    seen = tones & (palette.areas(exposed) > 0)
    cloth = palette.areas(survey.plain & ~wholly & ~exposed) > 0
    nearer = palette.gaps(seen) <= palette.gaps(cloth)
    whole = wholly & (palette.shares(nearer, survey.weights, survey.pieces) > 0.5)
    return Skin(tones, np.where(survey.plain, whole, tones[palette.swatches]), human)


def _seeds(survey: Survey, palette: Palette) -> tuple[list[int], bool]:
    """Swatches that may be skin, and whether the figure is a person."""
    head, hands, named = (
        palette.areas(survey.weights * (survey.regions == region))
        for region in (Region.HEAD, Region.HAND, Region.SKIN)
    )
    plausible = is_human(palette.colors)
    if named.any():
        seed = palette.commonest(named)
        return [seed], bool(plausible[seed])
    front = palette.areas(survey.frontal * (survey.regions == Region.HEAD))
    if not front.any():
        return [], False

    face = palette.around(front / front.sum()) * plausible
    both = np.minimum(*(palette.around(areas / (areas.sum() or 1)) for areas in (head, hands)))
    human = bool(face.max() > _LEAST_FACE or np.max(both * plausible) > _LEAST_BARE)
    # On a person, another colour on both head and hands is hair that matches the gloves.
    scores = np.maximum(face, both * (plausible | (not human)))
    seeds = []
    while scores.max() > _LEAST_BARE:
        seeds.append(int(scores.argmax()))
        scores *= palette.distances(palette.points[seeds[-1]]) > ALIKE
    return seeds, human
