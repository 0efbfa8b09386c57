"""glTF 2.0: reads .glb, .gltf and .vrm; writes GLB."""

from npckit.formats.gltf.container import recognises
from npckit.formats.gltf.read import decode
from npckit.formats.gltf.write import encode

__all__ = ["decode", "encode", "recognises"]
