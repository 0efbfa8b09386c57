"""The `init` verb: starter recipes that pair models with the clips that suit them."""

import logging
import os
import re
from collections.abc import Sequence
from pathlib import Path

from npckit import formats
from npckit.core.agreement import disagreement
from npckit.core.errors import NpckitError
from npckit.formats.foreign import models_below
from npckit.motion.copy import respelled
from npckit.pipeline.recipes.reading import Paths, as_paths, distinct, is_reserved
from npckit.pipeline.recipes.template import Asset, starter_text
from npckit.storage.atomic import write_bytes
from npckit.storage.documents import SUFFIXES
from npckit.storage.files import files_in, fold, recording, relative, warn

_LIBRARY_WORDS = re.compile(r"(?<![a-z])(anim(?!al|e)|motion|move|mocap|clip|mannequin)")

_log = logging.getLogger("npckit")


def init(paths: Paths, output: str | os.PathLike[str] | None = None) -> list[Path]:
    """Write a commented recipe for each model, and return those written. None is overwritten.

    Args:
        paths: models and files of clips, or folders that hold them at any depth.
        output: the folder for the recipes; the current one if None.
    """
    folder, given = Path(output or ""), as_paths(paths)
    assets = _survey(given, folder)
    models = [asset for asset in assets if _is_model(asset, assets)]
    if not models:
        raise NpckitError(
            "there are only clips here, and no model" if assets else "there is no model here",
            file=given[0],
            hint=f"also give a file with a mesh: {', '.join(formats.MODEL_SUFFIXES)}",
        )
    existing = {fold(file.stem): file for file in files_in(folder, SUFFIXES)}
    written = []
    for model, name in zip(models, recipe_names(models), strict=True):
        if fold(name) in existing:
            _log.warning("%s exists, and is left as it is", existing[fold(name)])
            continue
        donors = [asset for asset in assets if asset is not model and _suits(asset, model)]
        # A model with clips of its own is not offered those of every other model too.
        others = [a for a in assets if a is not model and not (model.clips and a in models)]
        kin = [a for a in others if a.clips and a not in donors and a.legs == model.legs > 0]
        kin.sort(key=lambda other: -_kinship(model, other))
        written.append(folder / f"{name}.toml")
        if len(model.skeleton) and not (model.clips or donors):
            _log.warning(
                "%s starts with no clips, as no file has any for its very rig: %s",
                written[-1],
                f"switch on those that it offers of {kin[0].file.name}"
                if kin and _kinship(model, kin[0]) > 0.5
                else "switch some on under [clips], or add [generate]",
            )
        write_bytes(written[-1], starter_text(model, donors, kin, written[-1]).encode())
    return written


def _survey(paths: Sequence[Path], folder: Path) -> list[Asset]:
    """A file that is named must load; one that was found in a folder may be passed over."""
    files: list[Path] = []
    for path in paths:
        if path.is_dir():
            files += models_below(path, formats.SUFFIXES, warn)
        else:
            files.append(path)
    assets, parts = [], set[Path]()
    # Skeletons last: one that a mesh has read is part of that model, and no file of clips.
    for file in sorted(distinct(files), key=lambda file: ".skeleton" in file.name.lower()):
        if file.resolve() in parts:
            continue
        _log.info("reading %s", file)
        try:
            if re.search(r"[\ud800-\udfff]", relative(file, folder)):
                raise NpckitError(
                    "its path is not Unicode, so no recipe can state it",
                    file=file,
                    hint="rename it, or unpack its archive again with the right code page",
                )
            with recording() as reads:
                assets.append(Asset.of(formats.load(file), file))
            if assets[-1].meshes:
                parts |= {path.resolve() for path, digest in reads.items() if digest}
        except NpckitError as error:
            if file in paths:
                raise
            _log.warning("passed over %s", error.headline)
    return [asset for asset in assets if asset.file in paths or not _is_spare(asset, assets)]


def _is_spare(asset: Asset, assets: Sequence[Asset]) -> bool:
    """Whether it only repeats another file in a less direct format, as packs do."""
    for other in assets:
        if (
            fold(formats.stem(other.file)) == fold(formats.stem(asset.file))
            and _format_rank(other) < _format_rank(asset)
            and len(other.clips) >= len(asset.clips)
            # Exporters differ in how they cut faces, and in the end joints that they add.
            and abs(other.triangles - asset.triangles) <= 0.02 * asset.triangles
            and (not len(asset.skeleton) or _kinship(asset, other) > 0.5)
        ):
            _log.info("%s is taken for a copy of %s", asset.file, other.file)
            return True
    return False


def _format_rank(asset: Asset) -> int:
    name = asset.file.name.lower()
    return next((i for i, end in enumerate(formats.SUFFIXES) if name.endswith(end)), 0)


def _kinship(one: Asset, other: Asset) -> float:
    """The share of their joints' names that both have."""
    ours, theirs = set(one.skeleton.names), set(other.skeleton.names)
    return len(ours & theirs) / max(len(ours | theirs), 1)


def _suits(donor: Asset, model: Asset) -> bool:
    if not (donor.clips and len(model.skeleton)):
        return False
    return disagreement(respelled(donor.skeleton, model.skeleton), model.skeleton) is None


def _is_model(asset: Asset, assets: Sequence[Asset]) -> bool:
    if not asset.meshes:
        return False
    others = [other for other in assets if other is not asset and other.meshes]
    if not len(asset.skeleton) and any(len(other.skeleton) for other in others):
        _log.info(
            "%s has no joints, so is taken for a prop; if it is a creature, give it to init alone",
            asset.file,
        )
        return False
    # Files of clips often hold a stand-in body: the same in each, or with a telling name.
    words = " ".join([*asset.file.parts[-2:], *asset.meshes]).casefold()
    if any(not other.clips and _suits(asset, other) for other in others) and (
        _LIBRARY_WORDS.search(words) or any(other.meshes == asset.meshes for other in others)
    ):
        _log.info("%s is taken for a file of clips", asset.file)
        return False
    return True


def recipe_names(models: Sequence[Asset], *, taken: Sequence[str] = ()) -> list[str]:
    """A name for each recipe that `build` accepts and that differs from the rest on Windows too."""
    names: list[str] = []
    for model in models:
        stem = re.sub(r'[<>:"\\|?*]', "_", formats.stem(model.file)).strip("_. ") or "model"
        stem = f"{stem.replace('.', '_')}_model" if is_reserved(stem) else stem
        name, count = stem, 1
        while fold(name) in map(fold, (*taken, *names)):
            count += 1
            name = f"{stem}_{count}"
        names.append(name)
    return names
