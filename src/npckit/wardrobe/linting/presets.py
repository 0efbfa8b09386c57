"""Whether what presets and outfits name can show."""

from collections.abc import Iterator
from dataclasses import replace

from npckit.core.errors import did_you_mean
from npckit.storage.files import fold
from npckit.wardrobe.art import Art, is_gltf
from npckit.wardrobe.model import Choice, Definitions, Finding, Part, Preset
from npckit.wardrobe.outfits import worn
from npckit.wardrobe.showing import art_of, show


def judged(definitions: Definitions) -> Iterator[Finding]:
    """The findings of `definitions`. A preset loads without a part that it names, but fails."""
    entries = {part.file for part in definitions.parts.values()}
    for finding in definitions.findings:
        loses_part = finding.id in ("unknown_part", "wrong_slot") and finding.file not in entries
        yield replace(finding, level="error") if loses_part else finding


def faults(definitions: Definitions, art: Art) -> Iterator[Finding]:
    """Of every preset's own parts, and those of each of its outfits."""
    for preset in definitions.presets.values():
        wearers = {"the preset": preset.base.parts}
        for outfit in preset.outfits.values():
            wearers[f'the outfit "{outfit.id}"'] = {s: c for s, c in outfit.parts.items() if c}
        for wearer, parts in wearers.items():
            for choice in parts.values():
                if part := definitions.parts.get(choice.part):
                    yield from _choice(art, preset, f"{wearer} names {part.id}", part, choice)
        yield from _requirements(definitions, art, preset)


def _choice(art: Art, preset: Preset, names: str, part: Part, choice: Choice) -> Iterator[Finding]:
    gender = preset.base.gender
    if part.gender_locked and part.gender != gender:
        message = f"{names}, which is locked to {part.gender} wearers, but is {gender}"
        remedy = 'name another part, or correct "gender"'
        yield Finding("gender_lock", "warning", preset.file, message, remedy)
    files = art_of(art, part)
    mesh = files.mesh_for(gender)
    if mesh and (files.textures or is_gltf(mesh)) and not files.has_style(fold(choice.style), mesh):
        falls_back = files.has_style("default", mesh)
        effect = "default is shown instead" if falls_back else "the part is skipped"
        message = f'{names} and comes to the style "{choice.style}", which has no PNG, so {effect}'
        styles = [*files.textures, *["default"] * falls_back]
        remedy = f"add {choice.style}.png, or name another: {did_you_mean(choice.style, styles)}"
        yield Finding(
            "missing_style", "warning" if falls_back else "error", preset.file, message, remedy
        )


def _requirements(definitions: Definitions, art: Art, preset: Preset) -> Iterator[Finding]:
    """An outfit may mean to take off what a part of the base requires; not so all of them."""
    unmet = {}
    for outfit in preset.outfits.values():
        look = show(definitions, art, worn(definitions, preset.base, outfit))
        unmet[outfit] = [skip for skip in look.skipped if skip.reason == "requires"]
    for outfit, skips in unmet.items():
        for skip in skips:
            if outfit.parts.get(skip.slot):
                message = f'in the outfit "{outfit.id}", {skip.message}, so it is skipped'
            elif all(skip in others for others in unmet.values()):
                message = f"{skip.message}, so it is skipped"
            else:
                continue
            remedy = "name the part that it requires as well"
            yield Finding("unmet_requirement", "warning", preset.file, message, remedy)
