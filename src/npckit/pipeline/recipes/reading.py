"""Finding recipes and reading them."""

import logging
import os
import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from pathlib import Path

from npckit import formats
from npckit.checks.limits import ADJUSTABLE
from npckit.core.errors import NpckitError, did_you_mean
from npckit.core.names import listed
from npckit.pipeline.recipes.keys import RecipeTable
from npckit.storage.documents import SUFFIXES, Document, Keys, parse_table, read_document
from npckit.storage.files import DEVICES, expanded, files_in, fold, read_bytes, refuse
from npckit.storage.schema import validate
from npckit.storage.text import decode_text

Paths = str | os.PathLike[str] | Sequence[str | os.PathLike[str]]

# Windows' devices and endings, and the names that an output folder uses for other things.
_RESERVED = re.compile(rf"{DEVICES} *(\..*)?|index\.html|\..*|.*(\.attempt|\.previous|[. ])")

_log = logging.getLogger("npckit")


@dataclass(frozen=True)
class Recipe:
    """A recipe's `keys`, and the `document` that knows which file states each."""

    keys: RecipeTable
    document: Document

    @property
    def name(self) -> str:
        """The character's: that of the recipe's file."""
        return self.document.file.stem

    def named_files(self) -> list[Path]:
        """Every file that a key names."""
        keys = self.keys
        places: list[Keys] = [
            ("model", "file"),
            *(("parts", name, "file") for name in keys.parts),
            *(("props", name, "file") for name in keys.props),
            *(("clips", name, "file") for name, clip in keys.clips.items() if clip.file),
            *(("credits", i, "license_file") for i, c in enumerate(keys.credits) if c.license_file),
        ]
        if keys.controller.file:
            places.append(("controller", "file"))
        if keys.rig and keys.rig.twin:
            places.append(("rig", "from"))
        if keys.tint.mask:
            places.append(("tint", "mask"))
        return [self.document.path(*place) for place in places]


def read_recipe(path: Path, *, data: bytes | None = None) -> Recipe:
    """The recipe in `path`, over its bases. `data` stands in for the bytes of `path`."""
    if path.name.lower().endswith(formats.SUFFIXES) and path.is_file():
        raise NpckitError(
            "this is a model, not a recipe", file=path, hint="`npckit init` writes a recipe for it"
        )
    # Were credits replaced like other lists, crediting a prop would drop the body's licence.
    document = read_document(path, cumulative=["credits"], data=data)
    if is_reserved(path.stem):
        raise NpckitError(
            f'a character cannot be called "{path.stem}": Windows or npckit reserves the name',
            file=path,
            hint="rename the recipe",
        )
    keys = validate(document, RecipeTable)
    for gate in keys.check.limits:
        if gate not in ADJUSTABLE:
            with document.at("check", "limits", gate):
                raise NpckitError("no gate has such a limit", hint=did_you_mean(gate, ADJUSTABLE))
    return Recipe(keys, document)


def is_reserved(name: str) -> bool:
    """Whether a character called `name` could not have a folder of that name."""
    return bool(_RESERVED.fullmatch(fold(name)))


def find_recipes(paths: Paths) -> list[Path]:
    """The files in `paths`, and the recipes in its folders, each once."""
    found: list[Path] = []
    for path in as_paths(paths):
        if not path.is_dir():
            found.append(path)
            continue
        files = [file for file in files_in(path, SUFFIXES, on_error=refuse) if file.name[0] != "_"]
        if inside := [file for file in files if is_recipe(file)]:
            found += inside
            if others := [file.name for file in files if file not in inside]:
                _log.info("passed over what is no recipe: %s", listed(others, 5))
        else:
            raise NpckitError(
                "this folder has no recipe: no .toml or .json file that has a `model`, "
                "and whose name starts without _",
                file=path,
                hint=f'`npckit init "{path}"` writes recipes for the models in it',
            )
    return distinct(found)


def is_recipe(file: Path) -> bool:
    """Whether a document is meant as a recipe, however faulty.

    State machines, appearances, models and other programs' settings lie beside recipes.
    """
    if file.name.lower().endswith(formats.SUFFIXES):
        return False
    text, is_toml = "", file.suffix.lower() == ".toml"
    try:
        text = decode_text(read_bytes(file), file, legacy=True)
        table: Mapping[str, object] = parse_table(text, file)
        if "extends" in table:
            table = read_document(file).data
    except NpckitError:
        found = set(re.findall(r"\b(?:model|extends|states)\b", text))
        return "model" in found or (
            "states" not in found and (is_toml or bool(found) or not text.strip())
        )
    keys = table.keys() - {"format_version", "$schema"}
    if isinstance(table.get("model"), dict) or not keys:
        return bool(keys) or is_toml
    ours = [
        key for key in keys if get_close_matches(key.lower(), RecipeTable.model_fields, 1, 0.75)
    ]
    is_other = keys & {"states", "base", "models", "preset"}
    return not is_other and (2 * len(ours) > len(keys) or (is_toml and bool(ours)))


def as_paths(paths: Paths) -> list[Path]:
    """One path or several, which may be wildcards, as a list that is not empty."""
    given = [paths] if isinstance(paths, str | os.PathLike) else paths
    if not given:
        raise NpckitError("no file or folder was given", hint="name at least one")
    return expanded(map(Path, given))


def distinct(files: Collection[Path]) -> list[Path]:
    """`files`, less those that only spell an earlier one differently."""
    firsts: dict[tuple[str, str], Path] = {}
    for file in files:
        firsts.setdefault((os.path.realpath(file.parent), os.path.normcase(file.name)), file)
    return list(firsts.values())
