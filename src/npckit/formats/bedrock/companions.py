"""Finding the texture and the animation file that belong to a .geo.json file."""

import os
from pathlib import Path

from npckit.core.character import Note
from npckit.core.names import listed
from npckit.formats.sidecars import belongs, is_file, stem
from npckit.storage.files import fold, resolve, search

# How many folders deep a model may lie in its pack's `geo` or `models`.
_DEEPEST = 4


def animation_file(model: Path) -> Path | None:
    """The clips of `model`, if it has any."""
    names = [f"{stem(model)}.{kind}.json" for kind in ("animation", "animations")]
    return _first(_folders(model, "animations"), names, model)


def texture_file(model: Path) -> tuple[Path | None, list[Note]]:
    """The PNG of `model`, and a note if there is none or it had to be guessed."""
    name = stem(model)
    folders = _folders(model, "textures")
    own = [resolve(folder, name) for folder in folders]
    if found := _first([*folders, *own], [f"{name}.png"], model):
        return found, []
    # Among other models, a picture of another name is likely to be one of theirs.
    is_alone = all(file.name == model.name for file in search(model.parent, ".geo.json"))
    for folder in [*own, *(folders if is_alone else [])]:
        styles = [f for f in search(folder, ".png") if not fold(f.stem).endswith("mask")]
        if styles := [file for file in styles if _is_own(file, model)]:
            found = next((file for file in styles if fold(file.stem) == "default"), styles[0])
            choice = f" of {listed(file.name for file in styles)}" if styles[1:] else ""
            message = f"there is no {name}.png: took {found.name}{choice}"
            return found, [Note("texture", message, "guess")]
    return None, [Note("texture", f"found no texture; put {name}.png beside the model")]


def _folders(model: Path, kind: str) -> list[Path]:
    """Where files of a `kind` may be: beside `model`, then in the usual folders of its pack."""
    here = Path(os.path.normpath(model.parent.absolute()))
    folders = [model.parent, resolve(model.parent, kind)]
    for above in [here, *here.parents][: _DEEPEST + 1]:
        if fold(above.name) in ("geo", "models"):
            inner = here.relative_to(above).as_posix()
            # GeckoLib 5 keeps models and clips, but not textures, in a folder of its own.
            is_nested = fold(above.parent.name) == "geckolib" and kind == "textures"
            pack = above.parent.parent if is_nested else above.parent
            folders += [resolve(pack, f"{kind}/{below}") for below in (inner, "entity", "")]
            break
    return list(dict.fromkeys(folders))


def _is_own(path: Path, model: Path) -> bool:
    """These places are npckit's choice, not the file's, so only a link can lead astray."""
    return not path.is_symlink() or belongs(path, model)


def _first(folders: list[Path], names: list[str], model: Path) -> Path | None:
    paths = (resolve(folder, name) for folder in folders for name in names)
    return next((path for path in paths if is_file(path) and _is_own(path, model)), None)
