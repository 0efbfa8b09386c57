"""Reading a mesh file of either kind, and finding its skeleton."""

import os
from pathlib import Path

from npckit.core.errors import located
from npckit.formats import sidecars
from npckit.formats.ogre import mesh_binary, mesh_xml, xml
from npckit.formats.ogre.stated import MeshFile
from npckit.storage.files import read_bytes

_FOLDERS = ("", "skeletons/", "../skeletons/", "../")


def parse(data: bytes, path: Path) -> MeshFile:
    """What the mesh in `data`, binary or XML, states."""
    with located(path):
        return mesh_xml.parse(data, path) if xml.root_tag(data) else mesh_binary.parse(data)


def skeleton_link(mesh_path: Path) -> str | None:
    """The name of a mesh's skeleton file as the mesh spells it, or None if it has none."""
    return parse(read_bytes(mesh_path), mesh_path).skeleton


def find_skeleton(model: Path, link: str) -> Path | None:
    """The file that `model` means by `link`. XML links to the binary name, but prefers its kind."""
    name = sidecars.file_name(link).rpartition(":")[2]
    bare = name[:-4] if name.lower().endswith(".xml") else name
    names = [f"{bare}.xml", bare] if model.suffix.lower() == ".xml" else [bare, f"{bare}.xml"]
    places = [folder + name for folder in _FOLDERS for name in names]
    path = sidecars.find(model, places if name == link else [link, *places])
    return path if os.path.isfile(path) else None  # noqa: PTH113 (a name may be too long)
