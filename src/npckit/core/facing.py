"""Turning a VRM 0, which its format has face -Z, to face as the others in a game do."""

from npckit.core.agreement import disagreement
from npckit.core.character import Character
from npckit.core.passthrough import VRM_0
from npckit.core.skeleton import Skeleton
from npckit.core.transform import transform

HALF_TURN = (0, 1, 0, 0)


def faces_back(character: Character) -> bool:
    """Return whether `character` faces -Z only because VRM 0 asks for that."""
    held = character.passthrough
    return held.vrm == VRM_0 and character.front == "-Z" and not held.faces_as_built


def facing_ahead(character: Character) -> Character:
    """Turn `character` to +Z if it `faces_back`. Any other is returned as it is."""
    return transform(character, rotation=HALF_TURN) if faces_back(character) else character


def facing_as(character: Character, rig: Skeleton, *, turned: bool) -> Character:
    """Turn `character` if that puts it on `rig`, and either it `faces_back` or `rig` was `turned`.

    Files that were made on a VRM 0's rig face -Z with it, and have no VRM data to say so.
    """
    if (turned or faces_back(character)) and disagreement(character.skeleton, rig):
        other = transform(character, rotation=HALF_TURN)
        if disagreement(other.skeleton, rig) is None:
            return other
    return character
