"""What joints' names say. Outside a standard, names only support or refine what shape shows."""

import re
from dataclasses import dataclass
from functools import lru_cache

from npckit.core.names import words
from npckit.core.rig import Side

# A namespace, Mixamo's prefix, 3ds Max's `Bip01`, Character Creator's, SMPL's and VRoid's.
_PREFIX = re.compile(
    r"^(.*[:|])?(mixamorig\d*|(valvebiped\W)?bip\d+|cc_base|[fm]_avg|j_bip(_c(?=_))?)?[\W_]*", re.I
)
_SIDES: dict[str, Side] = {"l": "left", "left": "left", "r": "right", "right": "right"}
_CONTROLS = frozenset(
    {"ik", "fk", "pole", "target", "ctrl", "control", "mch", "org", "vis", "tweak", "camera"}
    | {"footsteps", "socket", "slot", "handslot", "weapon", "prop", "attach"}
)
_ENDS = frozenset({"end", "tip", "nub", "leaf", "site", "top"})
FINGERS = ("thumb", "index", "middle", "ring", "little")
# The first that matches decides: `LeftHandThumb1` is a thumb, and `ForeArmTwist` a twist.
_PARTS = tuple(
    (part, re.compile(rf"\b({pattern})\b"))
    for part, pattern in (
        ("prop", "socket|slot|handslot|weapon|prop|attach"),
        ("twist", "(thigh|upperarm|forearm)?twist|roll|share"),
        ("wing", "wings?(tip)?"),
        ("fin", "fins?|flipper"),
        ("tentacle", "tentacle"),
        ("toes", "toes?|toebase|ball"),
        ("thumb", "thumb|finger 0+|finger 0[12]"),
        ("index", "index"),
        ("little", "pinky|little"),
        ("ring", "ring"),
        ("foot", "foot|feet|paw|hoof|ankle"),
        ("lowerLeg", "shin|calf|knee|(lower|low) ?leg|leg lower"),
        ("upperLeg", "thigh|(upper|up) ?leg|leg upper"),
        ("collar", "shoulder|clavicle|collar(bone)?|scapula|leg pelvis"),
        ("leg", "leg"),
        ("middle", "middle|mid(?= [1-4]$)"),
        ("hand", "hand|wrist|fist"),
        ("lowerArm", "(fore|lower|low) ?arm|elbow|arm lower"),
        ("arm", "(upper|up)? ?arm|shldr"),
        ("jaw", "(lower)?jaw|chin|mandible|(mouth|beak) lower|lower (mouth|beak)"),
        ("face", "eye(brow|lid)?s?|horn|brow|lip|tongue|mouth|nose|beak|cheek|teeth"),
        ("dangling", "ears?|antenna|hair|ponytail|ribbon|skirt|cape|cloak|coat|dress|breast|bust"),
        ("head", "head"),
        ("neck", "(lower|upper)?neck"),
        ("tail", "tail"),
        ("hips", "hips?|pelvis"),
    )
)
LEG_PARTS = frozenset({"upperLeg", "lowerLeg", "leg", "foot", "toes"})
ARM_PARTS = frozenset({"arm", "lowerArm", "hand", "wing"})


def unprefixed(name: str) -> str:
    """Strip a namespace or a rigging tool's prefix: `mixamorig1:Hips` gives `Hips`."""
    return _PREFIX.sub("", name, count=1)


@dataclass(frozen=True)
class Label:
    """A name, read.

    Attributes:
        stem: its words less any prefix and side, which a left and a right joint share.
        part: the part of the body that it names, or "".
        control, end: it names an animator's handle, or the marker at the end of a bone.
    """

    stem: str
    part: str
    side: Side | None
    control: bool
    end: bool


@lru_cache(maxsize=4096)
def label(name: str) -> Label:
    """Read what `name` says of its joint."""
    said = words(re.sub(r"^([Ll]eft|[Rr]ight)(?=[a-z])", r"\1_", unprefixed(name)))
    side = next((_SIDES[word] for word in said if word in _SIDES), None)
    stem = " ".join(word for word in said if word not in _SIDES)
    part = next((part for part, pattern in _PARTS if pattern.search(stem)), "")
    return Label(stem, part, side, not _CONTROLS.isdisjoint(said), not _ENDS.isdisjoint(said))
