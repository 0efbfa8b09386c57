"""What a person says of a fit, and the moves that change it. Places are shares of the height."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from npckit.core.character import Profile
from npckit.rigging.fit.joints import twin

Place = tuple[float, float, float]
Places = Mapping[str, Place]

_DIGITS = 3  # 2 mm on a person, well within a cell of the fit's grid


@dataclass(frozen=True)
class Marks:
    """A recipe's `rig.profile` and `rig.markers`. A marker with no twin is mirrored by the fit."""

    profile: Profile | None = None
    markers: Places = field(default_factory=dict)

    def linked(self, joint: str) -> bool:
        """Whether `joint` and its twin mirror each other, as they do unless both are marked."""
        return twin(joint) != joint and not {joint, twin(joint)} <= self.markers.keys()

    def moved(self, joint: str, place: Place, joints: Places, *, mirror: bool) -> "Marks":
        """With `joint` at `place`. Its twin follows, or else stays where `joints` has it."""
        markers, other = dict(self.markers), twin(joint)
        if other != joint and mirror:
            markers.pop(other, None)
        elif other != joint and other in joints:
            markers.setdefault(other, rounded(joints[other]))
        return replace(self, markers=markers | {joint: rounded(place)})

    def without(self, joint: str) -> "Marks":
        """With `joint` left to the fit again, and its twin, which it would otherwise mirror."""
        pair = (joint, twin(joint))
        return replace(self, markers={n: p for n, p in self.markers.items() if n not in pair})

    def with_tail(self, joints: Places) -> "Marks":
        """With the two markers that add a tail, straight back from the hips."""
        x, y, z = joints["Hips"]
        tail = {"Tail1": rounded((x, y, z - 0.06)), "TailEnd": rounded((x, y, z - 0.3))}
        return replace(self, markers={**self.markers, **tail})

    def insisting(self) -> "Marks":
        """With a profile and a foot, which together have a shape rigged that was refused."""
        feet = any(name.endswith("Foot") for name in self.markers)
        foot = {} if feet else {"LeftFoot": (0.08, 0.05, 0.0)}
        return Marks(self.profile or "biped_short", {**self.markers, **foot})

    def carried(self, old: "Marks", new: "Marks") -> "Marks":
        """`new`, with the edits that led from `old` to these."""
        kept = {n: p for n, p in new.markers.items() if n in self.markers or n not in old.markers}
        mine = {n: p for n, p in self.markers.items() if p != old.markers.get(n)}
        return Marks(new.profile if self.profile == old.profile else self.profile, kept | mine)

    def over(self, joints: Places) -> dict[str, Place]:
        """About where the fit will put `joints` under these markers, to show until it has."""
        pairs = [joints[name][0] for name in joints if twin(name) != name]
        middle = sum(pairs) / len(pairs) if pairs else 0.0
        mirrored = {
            twin(name): (2 * middle - x, y, z)
            for name, (x, y, z) in self.markers.items()
            if twin(name) in joints
        }
        return {**joints, **mirrored, **self.markers}


def rounded(place: Place) -> Place:
    """`place` as it is written into a recipe."""
    x, y, z = (round(float(number), _DIGITS) + 0.0 for number in place)
    return x, y, z
