"""Placing the hips, the spine, the neck, the head and the tail, in cells."""

from dataclasses import astuple, dataclass
from itertools import product

import numpy as np

from npckit.core.arrays import Array
from npckit.rigging.fit import lines
from npckit.rigging.fit.backbone import Backbone
from npckit.rigging.fit.jaw import find_jaw
from npckit.rigging.fit.joints import ROOT, NamedChain, NamedJoints
from npckit.rigging.fit.lines import FRONT, UP
from npckit.rigging.fit.parts import Parts
from npckit.rigging.fit.voxels import VoxelGrid

# The length of a bone in girths: of a back, and of a neck or a serpent, which bend further.
_BACK_BONE, _NECK_BONE = 1.1, 1.7
_MOST_BONES = 12
# A crest starts this many times as high as the shoulders, on a head the second times as thick.
_CREST_HEIGHT, _CREST_GIRTH = 1.5, 1.3


@dataclass(frozen=True)
class Stations:
    """The fractions of a backbone at which its chest, its neck and its head begin."""

    chest: float
    neck: float
    head: float


BLOB = Stations(0.34, 0.5, 0.64)


def upright_backbone(parts: Parts, hips: Array, shoulders: Array, crown: Array) -> Backbone:
    """Trace a backbone through the thick of each level, from `hips` up to the height of `crown`.

    It keeps near the line to the `shoulders` [3], and so out of a pack on the back.
    """
    volume, points = parts.volume, [hips]
    near = parts.axial & (np.abs(volume.cells[:, 0]) <= 1 + (1 - volume.symmetry) * volume.size / 2)
    cells, depths = volume.cells[near], volume.depths[near]
    for y in range(int(hips[1]) + 1, int(crown[1]) + 1):
        if (level := cells[:, 1] == y).any():
            points.append(np.average(cells[level], axis=0, weights=depths[level] ** 6))
    line = np.array([*points, points[-1] + 0.5 * UP])
    chord = np.interp(line[:, 1], [hips[1], shoulders[1]], [hips[2], shoulders[2]])
    low = line[:, 1] < shoulders[1]
    line[low, 2] = np.maximum(line[:, 2], chord - 0.06 * (shoulders - hips)[1])[low]
    return Backbone(parts, lines.smoothed(line, 0.1 * volume.size))


def under_the_back(backbone: Backbone, shoulders: float) -> Backbone:
    """Lift a level `backbone` as far as the `shoulders`, since a beast's belly hangs from it."""
    line, volume = backbone.line, backbone.parts.volume
    fade = np.interp(np.linspace(0, 1, len(line)), [shoulders, (1 + shoulders) / 2], [1, 0])
    lifted = line + np.outer(0.4 * fade * volume.depth_at(line), UP)
    return Backbone(backbone.parts, lines.smoothed(lifted))


def upright_stations(backbone: Backbone, shoulders: float) -> Stations:
    """Divide an upright `backbone` whose `shoulders` are at that fraction of it."""
    shoulders = float(np.clip(shoulders, 0.1, 0.85))
    # By the body's height and not the head's, which a hat may double.
    rise = 0.13 * max(backbone.at(shoulders)[1], backbone.length * shoulders) / backbone.length
    usual = shoulders + min(rise, 0.3 * (1 - shoulders))
    head = max(backbone.neck(shoulders, usual) or usual, (shoulders + usual) / 2)
    if _is_crest(backbone, shoulders, head):
        head = usual
    return Stations(0.68 * shoulders, shoulders + 0.35 * (head - shoulders), head)


def _is_crest(backbone: Backbone, shoulders: float, neck: float) -> bool:
    """Tell whether what lies past `neck` is a plume on a huge head, which is below it."""
    beyond = max(backbone.girth_at(at) for at in np.linspace(neck, 1, 8))
    high = backbone.at(neck)[1] > _CREST_HEIGHT * backbone.at(shoulders)[1]
    return bool(high and backbone.girth_at((shoulders + neck) / 2) > _CREST_GIRTH * beyond)


def level_stations(backbone: Backbone, shoulders: float) -> Stations:
    """Divide a `backbone` that carries its head in front, and so ends in its nose."""
    shoulders = float(np.clip(shoulders, 0.1, 0.8))
    above = 1 - shoulders
    # With no narrowing to go by, a head is about three times as long as it is thick.
    usual = max(1 - 3.2 * backbone.girth_at(1 - 0.3 * above) / backbone.length, 1 - 0.6 * above)
    head = max(backbone.neck(shoulders, usual) or usual, shoulders + 0.2 * above)
    return Stations(0.9 * shoulders, shoulders + 0.3 * (head - shoulders), head)


def add_backbone(joints: NamedJoints, backbone: Backbone, stations: Stations) -> None:
    """Add the hips, and as many joints of the spine and the neck as their lengths need."""

    def divided(start: float, end: float, bone: float, least: int) -> Array:
        girths = (end - start) * backbone.length / backbone.girth_at((start + end) / 2)
        count = int(np.clip(round(girths / bone), least, _MOST_BONES))
        return np.linspace(start, end, count, endpoint=False)

    slim = backbone.length > 12 * backbone.girths.max()
    back = divided(0, stations.chest, 1.25 * _NECK_BONE if slim else _BACK_BONE, 2)
    neck = divided(stations.neck, stations.head, _NECK_BONE, 1)
    spine = ("Hips", *_numbered("Spine", len(back) - 1), "Chest")
    necks = _numbered("Neck", len(neck))
    places = lines.along(backbone.line, [*back, stations.chest, *neck, stations.head, 1])
    places[:-1] = [backbone.parts.volume.inside(place) for place in places[:-1]]
    joints.hang(ROOT, [*spine, *necks, "Head", "HeadEnd"], places)
    joints.chains.extend(
        [NamedChain("spine", spine), NamedChain("neck", necks), NamedChain("head", ("Head",))]
    )


def _numbered(name: str, count: int) -> tuple[str, ...]:
    return (name, *(f"{name}{number}" for number in range(2, count + 1)))


def add_tail(joints: NamedJoints, volume: VoxelGrid, line: Array) -> None:
    """Add four joints along `line` [P, 3], or more if it is long."""
    count = int(np.clip(round(lines.lengths(line)[-1] / (0.37 * volume.size)), 4, _MOST_BONES))
    places = lines.along(line, np.linspace(0, 1, count + 1))
    joints.add_tail(np.array([volume.inside(place) for place in places]))


def add_jaw(joints: NamedJoints, jaw: Array | None) -> None:
    """Add a jaw with its hinge and tip [2, 3], if there is one."""
    if jaw is not None:
        joints.add("Head", NamedChain("jaw", ("Jaw",)), "JawEnd", jaw)


def open_mouth(
    backbone: Backbone, stations: Stations, corners: Array, *, upright: bool
) -> tuple[Array | None, Stations]:
    """Find a jaw [2, 3] among triangles [T, 3, 3], and the `stations` with the head behind it."""
    volume = backbone.parts.volume
    # An open mouth narrows the backbone, and may have passed for the neck.
    fractions = np.linspace(stations.head if upright else stations.neck, 1, 24)
    depths = volume.depth_at(lines.along(backbone.line, fractions))
    last = np.flatnonzero(depths >= (1 if upright else 0.7) * depths.max())[-1]
    skulls = {int(last), int(np.argmax(depths * (fractions >= stations.head)))}
    for skull, droop in product(sorted(skulls), (0, 0.6) if upright else (0, 0.6, -0.4, 1.3)):
        centre, radius = backbone.at(fractions[skull]), max(float(depths[skull]), 1.0)
        jaw = find_jaw(corners, centre, FRONT - droop * UP, radius)
        if jaw is None or (upright and jaw[:, 1].max() < backbone.at(stations.head)[1] - 1):
            continue
        if not upright:
            hinge = backbone.fraction_of(jaw[0])
            head = max(min(stations.head, hinge - 0.3 * radius / backbone.length), 0.3)
            stations = Stations(*(at * head / stations.head for at in astuple(stations)))
        return np.array([volume.inside(joint) for joint in jaw]), stations
    return None, stations
