"""A pack's meshes, pictures and animation files."""

from npckit.wardrobe.art.index import read_art
from npckit.wardrobe.art.library import Art, PartArt, is_gltf, own_clip_names

__all__ = ["Art", "PartArt", "is_gltf", "own_clip_names", "read_art"]
