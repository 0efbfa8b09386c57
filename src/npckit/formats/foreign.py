"""Files that come in downloads and that npckit does not read, each with what to do instead."""

import logging
import re
from collections.abc import Collection
from pathlib import Path

from npckit.core.errors import NpckitError
from npckit.core.names import listed
from npckit.formats.sidecars import stem
from npckit.storage.files import OnError, files_in, fold

_ARCHIVE = ("an archive", "unpack it first")
_VIA = "open it in {}, and export it as GLB or FBX"
# By suffixes: what a file is, and the next step. These may hold the very model that is wanted.
_HOLDERS = {
    (".zip", ".7z", ".rar", ".tar", ".tar.gz", ".tgz", ".mcpack", ".mcaddon"): _ARCHIVE,
    (".unitypackage",): ("a Unity package", "import it into Unity, and take its FBX files"),
    (".uasset",): ("an Unreal asset", _VIA.format("Unreal")),
    (".blend",): ("a Blender file", _VIA.format("Blender")),
    (".max",): ("a 3ds Max scene", _VIA.format("3ds Max")),
    (".ma", ".mb"): ("a Maya scene", _VIA.format("Maya")),
    (".c4d",): ("a Cinema 4D scene", _VIA.format("Cinema 4D")),
    (".dae", ".3ds", ".stl", ".ply", ".pmx", ".usd", ".usda", ".usdc", ".usdz"): (
        "in another model format",
        _VIA.format("a modelling program"),
    ),
}
_COMPANIONS = {
    (".mtl",): ("a library of materials", "give the .obj file that uses it"),
    (".bin",): ("a buffer", "give the .gltf file that uses it"),
    (".toml",): ("a recipe", "`npckit build` makes a character of it; give what that writes"),
}
# By their first bytes, since these turn up under a model's own name.
_IMPOSTORS = {
    rb"PK\x03\x04": _ARCHIVE,
    rb"\x00\x05\x16\x07": ("macOS's record of another file", "give the one without ._ in its name"),
    rb"(?i)\s*<(!doctype )?html": ("a web page", "download the file itself, not the page about it"),
}


def refuse_foreign(data: bytes, file: Path) -> None:
    """Raise if `file`, whose `data` no reader knows, is of a kind that can be named."""
    name = file.name.lower()
    found = [kind for ends, kind in (_HOLDERS | _COMPANIONS).items() if name.endswith(ends)]
    found += [kind for start, kind in _IMPOSTORS.items() if re.match(start, data)]
    if found:
        what, hint = found[0]
        raise NpckitError(f"it is {what}, not a model that npckit reads", hint=hint)


def models_below(folder: Path, suffixes: Collection[str], on_error: OnError) -> list[Path]:
    """The files below `folder` that end in `suffixes`. Warns of models that are out of reach."""
    ends = (*suffixes, *(end for ends in _HOLDERS for end in ends))
    files = files_in(folder, ends, deep=True, on_error=on_error)
    models = [file for file in files if file.name.lower().endswith(tuple(suffixes))]
    # Packs hold each model in several formats, and an archive stays beside what was unpacked.
    had = {fold(name) for file in models for name in (stem(file), *file.parts[:-1])}
    for ends, (what, hint) in _HOLDERS.items():
        of_kind = (file for file in files if file.name.lower().endswith(ends))
        if missed := [f.name for f in of_kind if fold(f.stem.removesuffix(".tar")) not in had]:
            logging.getLogger("npckit").warning(
                "passed over what is %s (%s): %s", what, listed(missed, 3), hint
            )
    return models
