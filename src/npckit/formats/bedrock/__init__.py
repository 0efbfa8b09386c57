"""Bedrock and GeckoLib models (.geo.json, .animation.json) and Blockbench projects: read only."""

from npckit.formats.bedrock.animations import read_animations
from npckit.formats.bedrock.geometry import read_geometry
from npckit.formats.bedrock.model import DIALECTS, Dialect
from npckit.formats.bedrock.read import assemble, decode, recognises
from npckit.formats.bedrock.textures import read_material

__all__ = [
    "DIALECTS",
    "Dialect",
    "assemble",
    "decode",
    "read_animations",
    "read_geometry",
    "read_material",
    "recognises",
]
