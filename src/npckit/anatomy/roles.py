"""The roles by which a file or a recipe states what its joints are: VRM's, and a few more."""

from collections.abc import Mapping
from itertools import combinations

from npckit.anatomy.joint_names import FINGERS
from npckit.core.character import Character
from npckit.core.errors import NpckitError, did_you_mean
from npckit.core.rig import SIDES, ChainKind, Rig

TRUNK = ("root", "hips", "spine", "chest", "upperChest", "neck", "head", "jaw", "tail")
# Pairs of legs from the front. The plain roles, as in `leftFoot`, are the hindmost pair.
PAIRS = ("Front", "Second", "Third", "")
LEG = ("UpperLeg", "LowerLeg", "Foot", "Toes")
ARM = ("Shoulder", "UpperArm", "LowerArm", "Hand")
KNUCKLES = ("Metacarpal", "Proximal", "Intermediate", "Distal")
FINGER_BONES = tuple(finger.title() + knuckle for finger in FINGERS for knuckle in KNUCKLES)
# The kind of each limb that roles can state, the word after its side, and its bones.
LIMBS: tuple[tuple[ChainKind, str, tuple[str, ...]], ...] = (
    ("arm", "", ARM),
    *(("leg", pair, LEG) for pair in PAIRS[::-1]),
    ("wing", "", ("Wing",)),
    ("fin", "", ("Fin",)),
)
_SIDED = (*(pair + bone for _, pair, bones in LIMBS for bone in bones), "Eye", *FINGER_BONES)
ROLES = (*TRUNK, *(side + part for part in _SIDED for side in SIDES))


def stated_roles(character: Character) -> dict[str, int]:
    """Look up the joint of each role that `character` states. An unknown one is an error."""
    found: dict[str, int] = {}
    skeleton = character.skeleton
    for role, name in character.roles.items():
        cause = hint = None
        if role not in ROLES:
            cause, hint = f'there is no role "{role}"', did_you_mean(str(role), ROLES)
        elif name not in skeleton.indices:
            cause, hint = f'there is no joint "{name}"', did_you_mean(str(name), skeleton.names)
        if cause:
            raise NpckitError(cause, file=character.source, place=f"roles.{role}", hint=hint)
        found[role] = skeleton.indices[name]
    return found


def require_apart(character: Character, rig: Rig) -> None:
    """Refuse the roles of `character` if they put one joint in two parts of its `rig`."""
    names = rig.skeleton.names
    parts = rig.of_kind("spine", "neck", "head", "tail", "leg", "arm", "wing", "fin")
    for a, b in combinations(parts, 2):
        shared = set(a.joints) & set(b.joints)
        stated = {names[j] for c in (a, b) if c.evidence.basis == "stated" for j in c.joints}
        if shared and (roles := [r for r, name in character.roles.items() if name in stated]):
            both = " and the ".join(" ".join(filter(None, (c.side, c.kind))) for c in (a, b))
            raise NpckitError(
                f'by its roles, "{names[min(shared)]}" is in both the {both}',
                file=character.source,
                place=f"roles.{roles[0]}",
                hint="`npckit inspect` shows the joints, and what they are without roles",
            )


def of_limb(roles: Mapping[str, int], prefix: str, bones: tuple[str, ...]) -> dict[str, int]:
    """Pick those of `bones` that are stated for the limb `prefix`, such as `leftFront`."""
    return {bone: roles[prefix + bone] for bone in bones if prefix + bone in roles}
