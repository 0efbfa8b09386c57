"""Keeping a wearer's limbs the rig's, whatever bones its parts hang on them."""

from collections.abc import Mapping

from npckit.anatomy.infer import rig_of
from npckit.core.skeleton import Skeleton
from npckit.wardrobe.art import Art
from npckit.wardrobe.dressing.proportions import frame_of

# The joints of the usual rig, for its left side and its right.
_USUAL = {
    "UpperLeg": ("left_leg", "right_leg"),
    "Foot": ("left_shoe", "right_shoe"),
    "UpperArm": ("left_arm", "right_arm"),
    "Hand": ("off_item", "main_item"),
}


def roles_of(art: Art, skeleton: Skeleton) -> Mapping[str, str]:
    """The rig's roles, and those of each kind of limb to which `skeleton` adds bones.

    Unless they are stated, a boot's or a sleeve's bone may be taken for a shin or a forearm.
    """
    rig = art.rig
    count, roles = len(rig.skeleton), dict(rig.roles)
    if len(skeleton) == count or roles:
        return roles
    for limb in art.cached("limbs", lambda: _limbs(art)):
        if any(skeleton.subtree(skeleton.index(name))[count:].any() for name in limb.values()):
            roles |= limb
    return roles


def _limbs(art: Art) -> list[dict[str, str]]:
    """The roles of both legs, and those of both arms."""
    rig = art.rig
    index, names = rig.skeleton.indices, rig.skeleton.names
    found: list[dict[str, int | None]] = [{}, {}]
    if art.cached("frame", lambda: frame_of(rig)).blocky:
        for place, (role, joints) in enumerate(_USUAL.items()):
            for side, joint in zip(("left", "right"), joints, strict=True):
                top = index[f"{side}_{('leg', 'arm')[place // 2]}"]
                if joint in index and rig.skeleton.subtree(top)[index[joint]]:
                    found[place // 2][side + role] = index[joint]
    elif len((body := rig_of(rig)).legs) == 2:
        for leg in body.legs:
            chain = {leg.foot: "Foot", leg.knee: "LowerLeg", leg.hip: "UpperLeg"}
            found[0] |= {leg.side + role: joint for joint, role in chain.items()}
        for arm in body.arms if len(body.arms) == 2 else ():
            bones = {arm.hand: "Hand", arm.elbow: "LowerArm", arm.shoulder: "UpperArm"}
            found[1] |= {arm.side + role: joint for joint, role in bones.items()}
    return [{role: names[j] for role, j in limb.items() if j is not None} for limb in found]
