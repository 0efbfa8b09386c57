"""Whether a build still holds. The manifest is the whole cache: only content counts, no dates."""

from pathlib import Path

from npckit.core.version import __version__
from npckit.storage.files import Reads, changed
from npckit.storage.keeping import is_as_written
from npckit.storage.manifest import Manifest, PlayEngine, read_manifest


def current_manifest(folder: Path, recipe: Path, play_check: PlayEngine | None) -> Manifest | None:
    """The manifest in `folder`, if building `recipe` again would only write the same files."""
    manifest = read_manifest(folder)
    holds = (
        manifest is not None
        and manifest.good
        and manifest.is_intact
        and manifest.npckit_version == __version__
        and manifest.recipe == recipe.name
        and (play_check is None or manifest.play_check is not None)
        and not changed(inputs_of(manifest, recipe))
        and all(is_as_written(folder / file.path, file.sha256) for file in manifest.outputs)
    )
    return manifest if holds else None


def inputs_of(manifest: Manifest, recipe: Path) -> Reads:
    """Return what the build of `recipe` read, and what it looked for in vain."""
    reads: Reads = {recipe.parent / path: None for path in manifest.absent}
    return reads | {recipe.parent / file.path: file.sha256 for file in manifest.inputs}
