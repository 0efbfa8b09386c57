"""Finding the builds in a folder that may be passed on: whole, as proven, and up to date."""

import os
from pathlib import Path

from npckit.core.character import Note
from npckit.core.errors import NpckitError
from npckit.core.names import listed
from npckit.pipeline.builds.cache import inputs_of
from npckit.pipeline.builds.folders import ATTEMPT, CREDITS, PORTRAIT, PREVIOUS, Folders, is_signed
from npckit.pipeline.builds.origins import find_recipe
from npckit.statemachine import CONTROLLER
from npckit.storage.files import changed, refuse, subfolders
from npckit.storage.keeping import is_as_written
from npckit.storage.manifest import MANIFEST, Manifest, read_manifest

_AGAIN = "run `npckit build` again"
_ANYWAY = "; to use it unchecked, export its {}.glb"


def verified_builds(folder: Path) -> tuple[dict[Path, Manifest], list[Note]]:
    """Return the build in `folder`, or those just below it, and notes on what is left out.

    One that is half-written, edited or stale is an error.
    """
    if manifest := _manifest(folder):
        if manifest.status == "failed":
            hint = f"its report says why; to use it anyway, export its {manifest.name}.glb"
            raise NpckitError("this build did not pass", file=folder, hint=hint)
        return {folder: manifest}, _verify(folder, manifest)
    found = {each: m for each in subfolders(folder, refuse) if (m := _manifest(each))}
    placed = {m.name for each, m in found.items() if each.name == m.name and m.good}
    builds, notes = {}, []
    for each, manifest in found.items():
        name = manifest.name
        if name in placed and each.name != name:
            # An attempt is for `_verify` to judge, and the rest of a swap for the next build.
            if each.name not in (name + ATTEMPT, name + PREVIOUS):
                notes.append(Note("copy", f"{each.name} is a copy of {name}, so it is left out"))
        elif manifest.status == "failed":
            message = f"the last build of {name} did not pass, so it is left out"
            notes.append(Note("failed_build", message))
        else:
            notes += _verify(each, manifest)
            builds[each] = manifest
    if not builds:
        raise NpckitError(
            "no build here has passed"
            if found
            else f"there is no {MANIFEST} in or just below this",
            file=folder,
            hint="name a folder that `npckit build` wrote, or a character's file",
        )
    return builds, notes


def require_unedited(folder: Path, manifest: Manifest) -> None:
    """Raise unless the files that a game gets from the build in `folder` are those it checked."""
    name, anyway = manifest.name, _ANYWAY.format(manifest.name)
    if not manifest.is_intact:
        cause = "this was edited after its build"
        raise NpckitError(cause, file=folder / MANIFEST, hint=_AGAIN + anyway)
    for file in manifest.outputs:
        path = folder / file.path
        is_exported = file.path in (f"{name}.glb", CONTROLLER, PORTRAIT, CREDITS)
        if is_exported and not is_as_written(path, file.sha256):
            if not path.exists():
                raise NpckitError("this is missing from its build", file=path, hint=_AGAIN)
            raise NpckitError(
                "this is not the file that its build wrote and checked",
                file=path,
                hint=f"put your change into the recipe, and {_AGAIN}, which keeps a copy{anyway}",
            )


def _manifest(folder: Path) -> Manifest | None:
    manifest = read_manifest(folder)
    if manifest is None and is_signed(folder / CREDITS):
        cause = "this build's manifest is missing, damaged, or from a newer npckit"
        raise NpckitError(cause, file=folder / MANIFEST, hint=_AGAIN)
    return manifest


def _verify(folder: Path, manifest: Manifest) -> list[Note]:
    name = manifest.name
    real = folder if folder.name == name else Path(os.path.realpath(folder))  # it may be "."
    if not manifest.good or real.name in (name + ATTEMPT, name + PREVIOUS):
        raise _cut_short(folder, name)
    require_unedited(folder, manifest)
    anyway = _ANYWAY.format(name)
    folders = Folders(real.parent, name)
    if real.name == name and (last := read_manifest(folders.attempt)):
        if last.status != "failed":
            raise _cut_short(folders.attempt, name)
        raise NpckitError(
            f"the last build of {name} did not pass, and this one is older",
            file=folder,
            hint=f"mend what {folders.attempt} reports, and {_AGAIN}{anyway}",
        )
    recipe = find_recipe(folders) if real.name == name else None
    if recipe is None:
        message = f"{name} is as it was built, but its recipe is not here to compare it with"
        return [Note("no_recipe", message, "info")]
    if not recipe.is_file():
        raise NpckitError(
            f"its recipe, {os.path.normpath(recipe)}, is gone",
            file=folder,
            hint=f"build the recipe from where it is now, or remove this folder{anyway}",
        )
    if files := changed(inputs_of(manifest, recipe)):
        cause = f"this build is stale: {listed((p.name for p in files), 3)} changed since"
        raise NpckitError(cause, file=folder, hint=_AGAIN + anyway)
    return []


def _cut_short(folder: Path, name: str) -> NpckitError:
    cause = f"a build of {name} was cut short, or is still running"
    return NpckitError(cause, file=folder, hint=f"wait for it to end, or {_AGAIN}")
