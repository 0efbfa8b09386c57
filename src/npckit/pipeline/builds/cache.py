"""Whether a build still holds. The manifest is the whole cache: only content counts, no dates."""

from pathlib import Path

from npckit.core.version import __version__
from npckit.storage.files import hash_file
from npckit.storage.manifest import Manifest, PlayEngine, read_manifest


def current_manifest(folder: Path, recipe: Path, play_check: PlayEngine | None) -> Manifest | None:
    """The manifest in `folder`, if building `recipe` again would only write the same files."""
    manifest = read_manifest(folder)
    home = recipe.parent
    holds = (
        manifest is not None
        and manifest.good
        and manifest.checksum == manifest.digest()
        and manifest.npckit_version == __version__
        and manifest.recipe == recipe.name
        and (play_check is None or manifest.play_check is not None)
        and not any(hash_file(home / path) for path in manifest.absent)
        and all(hash_file(home / file.path) == file.sha256 for file in manifest.inputs)
        and all(hash_file(folder / file.path) == file.sha256 for file in manifest.outputs)
    )
    return manifest if holds else None
