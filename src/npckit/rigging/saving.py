"""Saving a character, which as a VRM may first need a humanoid's rig."""

import os

from npckit import formats
from npckit.core.character import Character
from npckit.core.references import pruned
from npckit.formats.registry import glb_path, is_vrm


def save(character: Character, path: str | os.PathLike[str]) -> None:
    """Write `character` as one self-contained GLB or VRM. The file appears whole or not at all."""
    written(character, path)


def written(character: Character, path: str | os.PathLike[str]) -> Character:
    """Save `character`, and return it as it was saved, with notes on what that changed."""
    if is_vrm(glb_path(path)):
        from npckit.rigging.humanoid import as_humanoid  # slow to import, and seldom needed

        character = as_humanoid(character)
    character = pruned(character)
    formats.save(character, path)
    return character
