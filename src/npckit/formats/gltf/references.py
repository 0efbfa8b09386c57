"""Finding the indices, lengths and vectors in extensions that npckit does not interpret.

VRM's are listed by their paths. Of any other extension, glTF's naming convention tells: a key
such as `node`, `thumbnailImage` or `bufferViews` holds indices into that list of the file.
"""

import re
from collections.abc import Mapping
from functools import lru_cache

from npckit.core.names import words
from npckit.core.passthrough import LIGHTS

# They index what a rewrite renumbers, under keys or in strings that do not say so.
UNFOLLOWED = frozenset(
    {"KHR_interactivity", "MSFT_lod", "EXT_structural_metadata", "EXT_mesh_features"}
    | {"EXT_instance_features", "EXT_mesh_manifold", "FB_ngon_encoding"}
)

# The list of the file that each kind of index points into.
LISTS = {
    **dict.fromkeys(("node", "joint", "mesh_node"), "nodes"),
    "mesh": "meshes",
    "material": "materials",
    "clip": "animations",
    "camera": "cameras",
    "texture": "textures",
    "image": "images",
    "accessor": "accessors",
    "view": "bufferViews",
    "skin": "skins",
}
_BY_WORD = {
    **{word: kind for kind in LISTS for word in (kind, f"{kind}s")},
    "meshes": "mesh",
    "animation": "clip",
    "animations": "clip",
}
# As the last word of a longer key these mostly mean a list of the extension's own.
_WHOLE_KEY_ONLY = ("material", "clip", "mesh", "camera", "skin")

_SPRINGS_0, _SPRINGS_1 = r"VRM/secondaryAnimation", r"VRMC_springBone"
_SHAPE = rf"{_SPRINGS_1}/colliders/\*/(extensions/VRMC_springBone_extended_collider/)?shape/\w+"
# A path's kind, and for a reference which list around it loses an entry if it breaks.
_PATHS: Mapping[str, tuple[str, int]] = {
    r"VRM/firstPerson/firstPersonBone": ("node", 0),
    r"VRM/firstPerson/firstPersonBoneOffset": ("point", 0),
    r"VRM/(firstPerson/meshAnnotations|blendShapeMaster/\w+/\*/binds)/\*/mesh": ("mesh", 1),
    rf"{_SPRINGS_0}/boneGroups/\*/bones/\*": ("joint", 1),
    rf"{_SPRINGS_0}/boneGroups/\*/center": ("node", 0),
    rf"{_SPRINGS_0}/boneGroups/\*/(hitRadius|stiffiness|gravityPower)": ("length", 0),
    rf"{_SPRINGS_0}/boneGroups/\*/gravityDir": ("gravity", 0),
    rf"{_SPRINGS_0}/colliderGroups/\*/colliders/\*/offset": ("point", 0),
    rf"{_SPRINGS_0}/colliderGroups/\*/colliders/\*/radius": ("length", 0),
    r"VRM/textureProperties/\w+": ("texture", 0),
    r"VRMC_vrm/firstPerson/meshAnnotations/\*/node": ("mesh_node", 1),
    r"VRMC_vrm/lookAt/offsetFromHeadBone": ("point", 0),
    r"VRMC_vrm/expressions/.*/morphTargetBinds/\*/node": ("mesh_node", 1),
    r"VRMC_vrm/expressions/.*Binds/\*/material": ("material", 1),
    rf"{_SPRINGS_1}/springs/\*/joints/\*/node": ("joint", 2),
    rf"{_SPRINGS_1}/springs/\*/joints/\*/(hitRadius|stiffness|gravityPower)": ("length", 0),
    rf"{_SPRINGS_1}/springs/\*/joints/\*/gravityDir": ("gravity", 0),
    rf"{_SPRINGS_1}/springs/\*/center": ("node", 0),
    rf"{_SHAPE}/(offset|tail)": ("point", 0),
    rf"{_SHAPE}/normal": ("direction", 0),
    rf"{_SHAPE}/radius": ("length", 0),
    r"VRMC_node_constraint/constraint/\w+/source": ("joint", 0),
    r"CESIUM_primitive_outline/indices": ("accessor", 0),
    rf"{LIGHTS}/light/range": ("length", 0),
    r"camera/\w+/(znear|zfar|xmag|ymag)": ("length", 0),
}
_PATTERN = re.compile("|".join(f"(?P<_{n}>{path})" for n, path in enumerate(_PATHS)))
_KINDS = list(_PATHS.values())


def kind_at(path: str) -> tuple[str | None, int]:
    """Return what the value at `path` is, and `Ref.lists` for it. A list's entry is `*`."""
    if found := _PATTERN.fullmatch(path):
        return _KINDS[int(str(found.lastgroup)[1:])]
    return _by_convention(path.rstrip("/*").rpartition("/")[2]), 0


@lru_cache(1024)
def _by_convention(key: str) -> str | None:
    *before, last = words(key) or [""]
    kind = _BY_WORD.get(last)
    if kind == "view":
        return kind if before[-1:] == ["buffer"] else None
    if kind == "joint" or last.startswith("clip") or (before and kind in _WHOLE_KEY_ONLY):
        return None
    return kind
