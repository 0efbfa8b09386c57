"""Placing and naming the joints of a body, once its branches have been read. In cells.

The names are those of Godot's and Unity's humanoid bones, where those have one.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import TypeVar

import numpy as np

from npckit.anatomy.plans import Plan
from npckit.anatomy.roles import ARM, KNUCKLES, LEG
from npckit.core.arrays import Array, unit
from npckit.core.rig import SIDES, ChainKind, Side
from npckit.core.topology import Topology
from npckit.rigging.fit import arms, dangling, legs, lines, trunk
from npckit.rigging.fit.backbone import Backbone, backbone_from
from npckit.rigging.fit.branches import Branch
from npckit.rigging.fit.hands import find_fingers
from npckit.rigging.fit.joints import ORDINALS, NamedChain, NamedJoints
from npckit.rigging.fit.lines import FRONT, LEFT, MIRROR, UP
from npckit.rigging.fit.parts import Pair
from npckit.rigging.fit.reading import Reading

_T = TypeVar("_T")
_SIGNS = (1, -1)
# Of a serpent's length from its tail: where its hips are.
_SERPENT_HIPS = 0.5


@dataclass(eq=False)
class Fitting:
    """The joints of `plan` in the body that `reading` describes, which is upright in its grid.

    Attributes:
        skin: its surface.
        unseen: the limbs that the shape does not show, which were placed by proportion.
    """

    reading: Reading
    plan: Plan
    skin: Topology
    joints: NamedJoints = field(default_factory=NamedJoints)
    unseen: list[str] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.parts, self.volume = self.reading.parts, self.reading.parts.volume
        if self.plan.name == "blob":
            # However squat, it has a top and a bottom, and no length.
            ends = [
                self.volume.exit(self.volume.inside(self.parts.centre), way) for way in (-UP, UP)
            ]
            backbone = Backbone(self.parts, lines.smoothed(np.array(ends)))
            self.reading = replace(self.reading, backbone=backbone, fins=[])
        self.upright = self.reading.upright and self.plan.pairs < 2

    def place(self) -> NamedJoints:
        """Place every joint."""
        reading, joints = self.reading, self.joints
        if reading.serpent:
            self._serpent()
        else:
            shoulders, reaches = self._shoulders()
            stance = self._legs(shoulders)
            pelvis = self._backbone(stance, shoulders)
            self._add_legs(stance)
            self._add_arms(reaches, shoulders, pelvis)
            self._add_blades()
            # A leg that was not found would pass for a tail.
            if not any(limbs.endswith("legs") for limbs in self.unseen):
                dangling.add_tail(joints, self.reading, self.plan, self.skin, upright=self.upright)
            dangling.add_springs(joints, self.reading, self.plan, upright=self.upright)
        return joints

    def _serpent(self) -> None:
        line = self.reading.backbone.line
        cut = int(_SERPENT_HIPS * len(line))
        backbone = Backbone(self.parts, line[cut:])
        girth = float(np.median(backbone.girths)) / backbone.length
        head = 1 - min(3.5 * girth, 0.35)
        stations = trunk.Stations(max(head - 5 * girth, 0.3), head - min(2.5 * girth, 0.15), head)
        self._add_backbone(backbone, stations)
        trunk.add_tail(self.joints, self.volume, line[: cut * 11 // 12][::-1])

    def _shoulders(self) -> tuple[Array, list[list[tuple[Branch, Array]]]]:
        """Find the point [3] between the first shoulders, and each arm with its centre line."""
        reading, backbone, volume = self.reading, self.reading.backbone, self.volume
        reaches = []
        for pair in reading.arms:
            belly = volume.inside(backbone.at(0.6 * backbone.fraction_of(pair.root)))
            waist = min(abs(volume.exit(belly, sign * LEFT)[0]) for sign in _SIGNS)
            # A human's shoulders are wider than the waist; a stocky creature's lie within it.
            flank = waist * (1.2 if self.plan.name == "humanoid" else 0.8)
            reaches.append([(arm, arms.arm_line(arm, flank)) for arm in arms.empty_handed(pair)])
        if reaches:
            if self.upright:
                human = self.plan.name == "humanoid" and bool(reading.legs)
                crotch = legs.crotch_of(self.parts, reading.legs[0].left) if human else 0
                least = human * (crotch + 0.38 * (backbone.line[-1, 1] - crotch))
                reaches[0] = [(a, arms.raised(a, line, backbone, least)) for a, line in reaches[0]]
            return np.mean([line[0] for _, line in reaches[0]], axis=0), reaches
        if blades := reading.wings or reading.fins:
            return blades[0].root * [0, 1, 1], reaches
        if not self.upright:
            return backbone.at(0.35 if reading.legs else 0.6), reaches
        if self.plan.name != "humanoid":
            return backbone.at(0.85 * (backbone.neck(0.25, 0.45) or 0.45)), reaches
        # By height, as the backbone starts at the feet where the legs are pressed together.
        neck = backbone.neck(0.5, 0.75)
        nape = backbone.at(neck or 0.75)
        if neck is None:
            # A head of blocks sits right on the shoulders, which are twice as wide.
            widths = np.zeros(int(volume.height) + 1)
            np.maximum.at(widths, volume.cells[:, 1], np.abs(volume.cells[:, 0]))
            nape[1] = min(nape[1], np.flatnonzero(widths > 0.7 * widths.max())[-1] + 1)
            nape[1] = max(nape[1], 0.7 * volume.height)
        return backbone.at(backbone.fraction_of(nape * [1, 0.92, 1])), reaches

    def _legs(self, shoulders: Array) -> list[list[Array]]:
        """Place the left and the right leg of each pair, from the front."""
        found, plan, parts = self.reading.legs, self.plan, self.parts
        # Toes that peep from under a robe tell nothing of the legs.
        if self.upright and found and found[0].root[1] < 0.06 * shoulders[1]:
            return self._buried_legs(shoulders, [])
        if len(found) < plan.pairs:
            return self._buried_legs(shoulders, found)

        def leg(branch: Branch, front: bool, hock: float = legs.HOCK) -> Array:
            if len(found) > 2 or (len(found) > 1 and legs.sprawls(branch)):
                return legs.sprawled_leg(parts, branch)
            if len(found) > 1:
                rise = 0.2 if plan.rigid_spine else 0.42 if front else 0.6
                hip = legs.slung_hip(parts, branch, rise, legs.ceiling(self.skin, branch))
                return legs.pillar(parts, branch, hip, front=front, hock=hock)
            if self.upright and not plan.back_knees:
                hip = legs.upright_hip(parts, branch, plan.least_hips * shoulders[1])
            else:
                rise = 0.35 if plan.back_knees else 0.5
                hip = legs.slung_hip(parts, branch, rise, legs.ceiling(self.skin, branch))
            # What shows of a bird's leg is the heel, which points backwards.
            folds, knee = (-FRONT, 0.6) if plan.back_knees else (FRONT, 0.5)
            # A mech may have a hock, where a person has only a calf.
            hock = np.inf if plan.back_knees else hock * (2.5 if plan.name == "humanoid" else 1)
            return legs.standing_leg(branch, hip, folds, knee=knee, hock=hock)

        stance = [[leg(branch, pair is not found[-1]) for branch in pair] for pair in found]
        if found and len(stance[-1][0]) != len(stance[-1][1]):
            # In a stride one hind leg is straight, and has its hock all the same.
            stance[-1] = [leg(branch, False, -np.inf) for branch in found[-1]]
        return stance

    def _buried_legs(self, shoulders: Array, found: list[Pair]) -> list[list[Array]]:
        """Place the legs that the plan has, by proportion but for those `found`."""
        volume, count = self.volume, self.plan.pairs
        if count == 1:
            height = shoulders[1] * (0.63 if self.plan.name == "humanoid" else 0.45)
            level = np.abs(volume.cells[:, 1] - height) < 1
            middles = [np.average(volume.cells, axis=0, weights=level * volume.depths**4 + 1e-9)]
        else:
            core = volume.cells[volume.depths > 0.5 * volume.depths.max()]
            along = np.linspace(0.45, -0.45, count) * max(np.ptp(core[:, 2]), 0.5 * volume.size)
            middles = [volume.inside(core.mean(axis=0) + FRONT * each) for each in along]
        stance = [
            [
                legs.buried_leg(volume, at + 0.55 * (volume.exit(at, sign * LEFT) - at))
                for sign in _SIGNS
            ]
            for at in middles
        ]
        for pair in found:
            nearest = int(np.argmin([abs(at[2] - pair.root[2]) for at in middles]))
            stance[nearest] = [legs.sprawled_leg(self.parts, branch) for branch in pair]
        self.unseen.append("further legs" if found else "legs")
        return stance

    def _backbone(self, stance: list[list[Array]], shoulders: Array) -> Array:
        """Add the joints from the hips to the head. Returns the hips' place [3]."""
        parts, volume, read = self.parts, self.volume, self.reading.backbone
        hips = [(left[0] + right[0]) / 2 for left, right in stance]
        pelvis = volume.inside(hips[-1] + UP * 0.04 * hips[-1][1]) if hips else read.at(0.15)
        if self.plan.name == "blob":
            backbone = Backbone(parts, lines.smoothed(np.array([pelvis, read.line[-1]])))
            stations = trunk.BLOB
        elif self.upright:
            backbone = trunk.upright_backbone(parts, pelvis, shoulders, read.line[-1])
            level = np.argmin(np.abs(backbone.line[:, 1] - shoulders[1])) / len(backbone.line)
            stations = trunk.upright_stations(backbone, float(level))
        else:
            # Legs may leave a body at its belly, but the spine runs no lower than its middle.
            top, bottom = (volume.exit(pelvis, way)[1] for way in (UP, -UP))
            pelvis[1] = max(pelvis[1], min((top + bottom) / 2, bottom + volume.depths.max()))
            towards = FRONT + UP * (0.3 if len(stance) != 1 else 1)
            ahead = backbone_from(parts, volume.nearest(pelvis), towards).line
            backbone = Backbone(parts, lines.smoothed(np.vstack([pelvis, ahead[2:], ahead[-1]])))
            if len(stance) == 2 and not self.plan.rigid_spine:
                backbone = trunk.under_the_back(backbone, backbone.fraction_of(hips[0]))
                pelvis = backbone.line[0]
            chest = hips[0] if len(hips) > 1 and not self.reading.arms else shoulders
            at = backbone.fraction_of(chest)
            stations = (
                trunk.upright_stations
                if self.reading.arms
                and len(hips) > 1
                and backbone.at(1)[1] > chest[1] + 0.2 * volume.size
                else trunk.level_stations
            )(backbone, at)
        self._add_backbone(backbone, stations)
        return pelvis

    def _add_backbone(self, backbone: Backbone, stations: trunk.Stations) -> None:
        upright = unit(backbone.at(1) - backbone.at(stations.head))[1] > 0.8
        corners = self.skin.positions[self.skin.triangles]
        jaw, stations = trunk.open_mouth(backbone, stations, corners, upright=upright)
        trunk.add_backbone(self.joints, backbone, stations)
        trunk.add_jaw(self.joints, jaw)

    def _add_legs(self, stance: list[list[Array]]) -> None:
        for order, pair in enumerate(stance):
            last = order == len(stance) - 1
            word = "" if last else ORDINALS[order] or "Front"
            parent = "Hips" if last else self.joints.on_spine(pair[0][0] * [0, 1, 1])
            if order == 0 and not last and not self.reading.arms:
                parent = "Chest"
            alike = len(pair[0]) == len(pair[1])
            for side, leg in _sides(pair):
                leg = leg if alike or len(leg) == 5 else np.delete(leg, 1, axis=0)
                bones = (*LEG[:2], "Hock" if last else "Cannon", *LEG[2:]) if len(leg) > 5 else LEG
                names = tuple(side.title() + word + bone for bone in bones)
                chain = NamedChain("leg", names, side, order)
                self.joints.add(parent, chain, names[-1] + "End", leg)

    def _add_arms(
        self, reaches: list[list[tuple[Branch, Array]]], shoulders: Array, pelvis: Array
    ) -> None:
        for order, pair in enumerate(reaches):
            both = [arms.free_arm(*each) for each in pair]
            hands = self._add_shouldered("arm", order, both)
            fingers = self._fingers(both, self.reading.arms[order])
            for (side, hand), own in zip(_sides(hands), fingers, strict=True):
                for number, (finger, places) in enumerate(own.items()):
                    stem = hand.removesuffix("Hand") + finger.title()
                    bones = KNUCKLES[1:] if number else (*KNUCKLES[:2], KNUCKLES[3])
                    chain = NamedChain("finger", tuple(stem + b for b in bones), side, number)
                    self.joints.add(hand, chain, stem + "End", places)
        if self.plan.pairs == 1 and not reaches and not self.reading.wings:
            end = pelvis - UP * 0.15 * pelvis[1]
            if not self.upright:
                end = (pelvis + self.volume.exit(pelvis, -FRONT)) / 2
                end += UP * (shoulders - pelvis)[1] / 2
            both = [arms.buried_arm(self.volume, shoulders, end, sign) for sign in _SIGNS]
            unseen = "wings" if self.plan.winged else "arms"
            if self.upright and (lone := arms.lone_arm(self.parts, shoulders, pelvis)):
                right = int(lone.line[0, 0] < 0)
                both[right] = arms.free_arm(lone, arms.arm_line(lone, abs(both[1 - right][0, 0])))
                unseen = f"{SIDES[1 - right]} {unseen[:-1]}"
            self._add_shouldered("wing" if self.plan.winged else "arm", 0, both)
            self.unseen.append(unseen)

    def _fingers(self, both: list[Array], pair: Pair) -> list[dict[str, Array]]:
        """Find the fingers of two arms [4, 3]. In a symmetric pose, the emptier hand is copied."""
        hands = list[dict[str, Array]]([{}, {}])
        first = int(len(pair.right.members) < 0.97 * len(pair.left.members))
        for own, other in ((first, 1 - first), (1 - first, first)):
            if not hands[own] and (found := find_fingers(self.skin, *both[own][2:])):
                hands[own], copy = found, {name: at * MIRROR for name, at in found.items()}
                fits = self.volume.depth_at(np.array([*copy.values()])).min() > 0.3
                if fits and not hands[other]:
                    hands[other] = copy
        return hands

    def _add_shouldered(self, kind: ChainKind, order: int, both: Sequence[Array]) -> list[str]:
        """Add a pair of limbs [4, 3] with an arm's names and collars. Returns their hands."""
        joints, hands = self.joints, []
        parent = self.joints.on_spine(both[0][0] * [0, 1, 1]) if order else "Chest"
        top = joints.places["Chest"] + 0.75 * (joints.places["Neck"] - joints.places["Chest"])
        for side, limb in _sides(both):
            breast = limb[0] * [0, 1, 1] if order else top
            collar, *names = (side.title() + ORDINALS[order] + bone for bone in ARM)
            places = np.vstack([self.volume.inside(breast + 0.3 * (limb[0] - breast)), limb])
            chain = NamedChain(kind, tuple(names), side, order, collar)
            joints.add(parent, chain, names[-1] + "End", places)
            hands.append(names[-1])
        return hands

    def _add_blades(self) -> None:
        """Add wings and fins. A bird's or a bat's first wings are its arms, and are so named."""
        kinds: tuple[ChainKind, ...] = ("wing", "fin")
        for kind, pairs in zip(kinds, (self.reading.wings, self.reading.fins), strict=True):
            for order, pair in enumerate(pairs):
                both = [arms.blade(branch) for branch in pair]
                word = ORDINALS[order] + kind.title()
                if kind == "wing" and not (order or self.reading.arms or self.plan.pairs > 1):
                    self._add_shouldered(kind, order, both)
                else:
                    tail = self.reading.backbone.fraction_of(pair.root) == 0 and kind == "fin"
                    if tail and pair.root[2] < self.joints.places["Hips"][2] - self.volume.size / 2:
                        continue  # It is a lobe of the tail.
                    for side, blade in _sides(both):
                        names = tuple(f"{side.title()}{word}{n}" for n in (1, 2, 3))
                        chain = NamedChain(kind, names, side, order)
                        parent = self.joints.on_spine(pair.root * [0, 1, 1])
                        self.joints.add(parent, chain, side.title() + word + "End", blade)
                if kind == "wing":
                    self._add_wing_fingers(word, [*pair], both)

    def _add_wing_fingers(self, word: str, pair: list[Branch], both: list[Array]) -> None:
        wings, left = self.joints.chains[-2:], arms.wing_fingers(pair[0], both[0])
        right = [(parent, finger * MIRROR) for parent, finger in left]
        if np.abs(both[0] - both[1] * MIRROR).max() > 2:
            right = arms.wing_fingers(pair[1], both[1])
        for (side, wing), fingers in zip(_sides(wings), (left, right), strict=True):
            for number, (parent, places) in enumerate(fingers, 1):
                stem = f"{side.title()}{word}Finger{number}"
                chain = NamedChain("finger", (stem + "Proximal", stem + "Distal"), side, number)
                self.joints.add(wing.names[parent], chain, stem + "End", places)


def _sides(both: Sequence[_T]) -> Iterator[tuple[Side, _T]]:
    return zip(SIDES, both, strict=True)
