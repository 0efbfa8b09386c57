"""What a path holds: recipes, builds, models or a part pack."""

import os
import re
from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from npckit import formats
from npckit.core.errors import NpckitError
from npckit.pipeline.recipes.reading import is_recipe, read_recipe
from npckit.storage import documents
from npckit.storage.files import files_in, relative, resolve
from npckit.storage.manifest import MANIFEST, read_manifest
from npckit.studio.workspace.members import Origin
from npckit.wardrobe.folders import pack_folders

Layout = Literal["file", "recipes", "build", "pack", "folder"]

MOST_MEMBERS = 1000
_SKIPPED = ("node_modules", "__pycache__", "__MACOSX")


@dataclass(frozen=True)
class Entry:
    """Where a member comes from. `path` is its recipe, model, build or pack."""

    id: str
    name: str
    origin: Origin
    path: Path
    preset: str | None = None
    prop: bool = False


@dataclass(frozen=True)
class Named:
    """What a recipe names. `files` are all that it is made from, its bases too."""

    controller: Path | None = None
    preset: str | None = None
    outfit: str | None = None
    files: frozenset[Path] = frozenset()


@dataclass
class Survey:
    """`named` is by the recipe's path. One that cannot be read keeps what it last named."""

    kind: Layout
    entries: list[Entry] = field(default_factory=list)
    packs: list[Path] = field(default_factory=list)
    named: dict[Path, Named] = field(default_factory=dict)


def survey(path: Path, before: Survey) -> Survey:
    """Look through `path`. The files that were recipes `before` stay so while they are broken."""
    recipes = {entry.path for entry in before.entries if entry.origin == "recipe"}
    found = Survey("folder")
    if not path.is_dir():
        if _is_document(path):
            found.kind = "recipes"
            _add_recipes(found, [path], path.parent)
        else:
            found.kind, found.entries = "file", [_model(path, path.parent)]
    elif is_pack(path):
        found.kind, found.packs = "pack", [path]
    elif read_manifest(path):
        found.kind, found.entries = "build", [Entry(path.name, path.name, "build", path)]
    elif _recipes_in(path, recipes):
        found.kind = "recipes"
        _walk(found, path, path, recipes)
    elif not files_in(path, formats.SUFFIXES) and (builds := _builds_in(path, path)):
        found.kind, found.entries = "build", builds
    else:
        _walk(found, path, path, recipes)
    found.named = {
        file: named for file, named in before.named.items() if file.exists()
    } | found.named
    found.entries = _distinct(_without_inputs(found, path))
    return found


def is_pack(folder: Path) -> bool:
    """Whether `folder` is laid out as a part pack."""
    data, assets = pack_folders(folder)
    if any(resolve(folder, f"wardrobe{end}").is_file() for end in documents.SUFFIXES):
        return data.is_dir() or assets.is_dir()
    return assets.is_dir() and any(
        files_in(space, documents.SUFFIXES, deep=True) for space in _folders(data)
    )


def _walk(found: Survey, folder: Path, root: Path, recipes: Collection[Path]) -> None:
    _add_recipes(found, _recipes_in(folder, recipes), root)
    found.entries += [_model(file, root) for file in models_in(folder)]
    builds = _builds_in(folder, root)
    found.entries += builds
    built = {entry.path.name + end for entry in builds for end in ("", ".attempt", ".previous")}
    for child in _folders(folder):
        if len(found.entries) > MOST_MEMBERS:
            return
        if is_pack(child):
            found.packs.append(child)
        elif child.name not in built:
            _walk(found, child, root, recipes)


def models_in(folder: Path) -> list[Path]:
    """An OGRE skeleton beside a mesh is a part of it."""
    files = files_in(folder, formats.SUFFIXES)
    meshes = any(file.name.lower().endswith((".mesh", ".mesh.xml")) for file in files)
    parts = (".skeleton", ".skeleton.xml") if meshes else ()
    return [file for file in files if not file.name.lower().endswith(parts)]


def _model(file: Path, root: Path, *, prop: bool = False) -> Entry:
    return Entry(relative(file, root), formats.stem(file), "model", file, prop=prop)


def _builds_in(folder: Path, root: Path) -> list[Entry]:
    """One for each character, whether it has a good build, an attempt or both."""
    names = dict.fromkeys(
        re.sub(r"\.(attempt|previous)$", "", child.name)
        for child in _folders(folder)
        if os.path.lexists(child / MANIFEST) and read_manifest(child)
    )
    return [Entry(relative(folder / name, root), name, "build", folder / name) for name in names]


def _add_recipes(found: Survey, files: list[Path], root: Path) -> None:
    props = []
    for file in files:
        found.entries.append(Entry(relative(file.with_suffix(""), root), file.stem, "recipe", file))
        with suppress(NpckitError):  # its build will say what is wrong
            recipe = read_recipe(file)
            document, keys = recipe.document, recipe.keys
            bases = {stating for stating, _ in document.sources.values()} - {file}
            found.named[file] = Named(
                document.path("controller", "file") if keys.controller.file else None,
                keys.model.preset,
                keys.model.outfit,
                frozenset(Path(os.path.normpath(each)) for each in (*recipe.named_files(), *bases)),
            )
            if (model := document.path("model", "file")).is_dir():
                found.packs.append(model)
            props += [document.path("props", name, "file") for name in recipe.keys.props]
    found.entries += [_model(file, root, prop=True) for file in props if file.is_file()]


def _without_inputs(found: Survey, root: Path) -> list[Entry]:
    """A recipe stands for the models that it names, and in a folder of recipes for its build."""
    inputs = {file for named in found.named.values() for file in named.files}
    recipes = {entry.path for entry in found.entries if entry.origin == "recipe"}
    unread = {file.with_suffix("") for file in recipes - found.named.keys()}
    own = {file.stem for file in recipes if found.kind == "recipes" and file.parent == root}

    def covered(entry: Entry) -> bool:
        if entry.origin == "build":
            return entry.name in own
        if entry.origin == "recipe":  # a base, put away in a folder below
            return bool(own) and entry.path.parent != root and entry.path in inputs
        return not entry.prop and (entry.path in inputs or entry.path.with_suffix("") in unread)

    return [entry for entry in found.entries if not covered(entry)]


def _recipes_in(folder: Path, known: Collection[Path]) -> list[Path]:
    return [
        file
        for file in files_in(folder, documents.SUFFIXES)
        if file.name[0] != "_" and _is_document(file) and (file in known or is_recipe(file))
    ]


def _is_document(file: Path) -> bool:
    name = file.name.lower()
    return name.endswith(tuple(documents.SUFFIXES)) and not name.endswith(formats.SUFFIXES)


def _folders(folder: Path) -> Iterator[Path]:
    with suppress(OSError), os.scandir(folder) as children:
        names = sorted(child.name for child in children if child.is_dir(follow_symlinks=False))
        yield from (folder / name for name in names if name[0] != "." and name not in _SKIPPED)


def _distinct(entries: list[Entry]) -> list[Entry]:
    """Each once. One that would share its id, as hero.toml with hero.json, adds its suffix."""
    by_id: dict[str, Entry] = {}
    for entry in entries:
        first = by_id.setdefault(entry.id, entry)
        if first.origin != entry.origin or (entry.origin == "recipe" and first != entry):
            longer = entry.id + (entry.path.suffix if entry.origin == "recipe" else "/")
            by_id[longer] = Entry(longer, entry.name, entry.origin, entry.path)
    return list(by_id.values())
