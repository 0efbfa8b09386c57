"""Whether the catalogue and the art describe the same parts."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from npckit.storage.files import fold
from npckit.wardrobe.art import Art, PartArt, is_gltf
from npckit.wardrobe.definitions.fields import Faults
from npckit.wardrobe.definitions.layout import sources
from npckit.wardrobe.linting.wording import quoted
from npckit.wardrobe.model import Definitions, Finding, Part
from npckit.wardrobe.showing import art_of


def faults(definitions: Definitions, art: Art, roots: Sequence[Path]) -> Iterator[Finding]:
    """Entries with no art, art with no entry, and styles that only one of them has."""
    for part in definitions.parts.values():
        files = art_of(art, part)
        if files.meshes:
            yield from _styles(part, files)
            yield from _masks(part, files)
            continue
        namespace = part.id.partition(":")[0]
        place = f"assets/{namespace}/geo/entity/humanoid/{part.slot}/{part.name}"
        remedy = f'add {place}.geo.json or .glb, or set "enabled": false'
        yield Finding("no_mesh", "error", part.file, f"{part.id} has no mesh", remedy)
    entries = _entries(roots)
    for name, files in art.parts.items():
        if name not in entries:
            message = f"{name} never shows, as it has no catalogue entry"
            place = f"data/{definitions.settings.namespace}/humanoid_parts/{name}.json"
            remedy = f"add {place}, in which {{}} is enough, or remove its art"
            yield Finding("no_entry", "warning", files.files[0], message, remedy)


def _entries(roots: Sequence[Path]) -> set[str]:
    """`slot/name` of every entry: the art of one that is disabled or rejected is not astray."""
    return {fold(source.path) for source in sources(roots, "humanoid_parts", Faults())}


def _styles(part: Part, files: PartArt) -> Iterator[Finding]:
    # A Bedrock mesh needs more pictures than a glTF, so it is the one to judge by.
    mesh = min(files.meshes.values(), key=is_gltf)
    if not files.textures and not is_gltf(mesh):
        return  # The index has said so.
    declared = [fold(style) for style in part.styles]
    falls_back = files.has_style("default", mesh)
    for style in declared:
        if not files.has_style(style, mesh):
            effect = "default is shown instead" if falls_back else "in it the part is skipped"
            message = f'{part.id} has no PNG for its style "{style}", so {effect}'
            remedy = f'add {style}.png to its textures, or correct its "styles"'
            yield Finding(
                "missing_style", "warning" if falls_back else "error", part.file, message, remedy
            )
    for style, file in files.textures.items():
        if style not in declared and style != "default":
            message = f'{part.id} does not declare the style "{style}", only {quoted(declared)}'
            remedy = f'add it to "styles" in {part.file}'
            yield Finding("undeclared_style", "warning", file, message, remedy)


def _masks(part: Part, files: PartArt) -> Iterator[Finding]:
    if not any(part.channels):
        for file in files.tint_masks.values():
            message = f"it tints nothing, as {part.id} has no channels"
            remedy = f'state "channels" in {part.file}, or remove the mask'
            yield Finding("unused_mask", "warning", file, message, remedy)
    if part.slot == "body":
        for file in files.glow_masks.values():
            remedy = "draw the glow on a part in another slot"
            yield Finding("unused_mask", "warning", file, "a body does not glow", remedy)
