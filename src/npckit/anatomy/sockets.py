"""The standard names of places on a body, such as `head` and `hand_r`, read from its rig."""

from collections.abc import Mapping

from npckit.anatomy.infer import rig_of
from npckit.core.character import Character
from npckit.core.errors import NpckitError, did_you_mean
from npckit.core.rig import Arm, Rig


def standard_joints(rig: Rig) -> Mapping[str, int]:
    """Map each standard name that `rig` has a place for to its joint."""
    found = {
        "root": rig.root,
        "hips": rig.pelvis,
        "chest": rig.chest,
        "neck": next(iter(rig.neck), None),
        "head": rig.head,
        "jaw": next((chain.joints[0] for chain in rig.of_kind("jaw")), None),
        "tail": next(reversed(rig.tail), None),
    }
    for arm in reversed(rig.arms):
        found[f"hand_{arm.side[0]}"] = found[f"palm_{arm.side[0]}"] = hand_of(arm)
    for leg in rig.legs:  # from the front, so that the plain name is left with the hindmost
        found[f"foot_{leg.side[0]}"] = leg.foot
        if leg.order == 0 and len(rig.legs) > 2:
            found[f"foot_front_{leg.side[0]}"] = leg.foot
    return {name: joint for name, joint in found.items() if joint is not None}


def find_joint(character: Character, name: str) -> int:
    """Find the joint called `name` or, if there is none, the one with that standard name."""
    skeleton = character.skeleton
    if name in skeleton.indices:
        return skeleton.indices[name]
    standard = standard_joints(rig_of(character))
    if name not in standard:
        hint = did_you_mean(name, dict.fromkeys([*skeleton.names, *standard]))
        raise NpckitError(f'there is no joint "{name}"', hint=hint)
    return standard[name]


def hand_of(arm: Arm) -> int:
    """Find the joint that carries the palm, which is the forearm where no wrist bends."""
    return arm.joints[-1] if arm.hand is None else arm.hand


def arm_ending_in(rig: Rig, joint: int) -> Arm | None:
    """Find the arm whose palm `joint` carries."""
    return next((arm for arm in rig.arms if hand_of(arm) == joint), None)
