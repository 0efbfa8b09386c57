"""Reading a mesh file of either kind."""

from pathlib import Path

from npckit.core.errors import located
from npckit.formats.ogre import mesh_binary, mesh_xml, xml
from npckit.formats.ogre.stated import MeshFile
from npckit.storage.files import read_bytes


def parse(data: bytes, path: Path) -> MeshFile:
    """What the mesh in `data`, binary or XML, states."""
    with located(path):
        return mesh_xml.parse(data, path) if xml.root_tag(data) else mesh_binary.parse(data)


def skeleton_link(mesh_path: Path) -> str | None:
    """The name of a mesh's skeleton file as the mesh spells it, or None if it has none."""
    return parse(read_bytes(mesh_path), mesh_path).skeleton
