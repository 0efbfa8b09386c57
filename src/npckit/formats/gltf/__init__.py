"""glTF 2.0: reads .glb, .gltf and .vrm; writes GLB, which a VRM is too."""

from npckit.formats.gltf.avatar import as_avatar
from npckit.formats.gltf.container import recognises
from npckit.formats.gltf.read import decode
from npckit.formats.gltf.write import encode

__all__ = ["as_avatar", "decode", "encode", "recognises"]
