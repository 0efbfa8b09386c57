"""Which of an appearance's parts show, with which files, and why the others do not."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from npckit.core.character import Note
from npckit.core.errors import NpckitError, did_you_mean
from npckit.storage.files import fold
from npckit.wardrobe.art import Art, PartArt, is_gltf
from npckit.wardrobe.model import Appearance, Definitions, Gender, Part, Slot

_BODY = "body"
_ARMOR = ("head", "chest", "legs", "feet")

# The skips that a pack's author asked for.
MEANT = ("suppressed", "hidden", "requires")


@dataclass(frozen=True, eq=False)
class Shown:
    """A part that shows. Every file named here decodes.

    Attributes:
        style: the one that is drawn, after any fallback.
        texture: None for a glTF part in its own materials.
        animation: the file with its own `idle` or `run`; a glTF's is itself.
    """

    part: Part
    slot: str
    style: str
    mesh: Path
    texture: Path | None = None
    tint_mask: Path | None = None
    glow_mask: Path | None = None
    animation: Path | None = None


@dataclass(frozen=True)
class Skip:
    """A selected part that does not show.

    Attributes:
        reason: `unknown_slot`, `not_in_catalog`, `wrong_slot`, `requires`, `suppressed`,
            `hidden`, `no_mesh`, `no_texture`, `no_style`, `broken_mesh` or `broken_texture`.
    """

    slot: str
    part: str
    reason: str
    message: str


@dataclass(frozen=True, eq=False)
class Look:
    """An appearance, resolved. `shown` and `skipped` are in slot order.

    Attributes:
        uses_rig_model: whether the shared rig's own model stands in for a body.
        notes: what a shown part fell back to or went without; `where` is its slot.
    """

    shown: tuple[Shown, ...]
    skipped: tuple[Skip, ...]
    uses_rig_model: bool
    notes: tuple[Note, ...] = ()

    def why(self, slot: str) -> str:
        """In words, what `slot` shows, or why it shows nothing."""
        said = [f"{s.part.id} shows in style {s.style}" for s in self.shown if s.slot == slot]
        said += [skip.message for skip in self.skipped if skip.slot == slot]
        said = said or ["no part is selected"]
        said += [note.message for note in self.notes if note.where == slot]
        if slot == _BODY and self.uses_rig_model:
            said.append("the shared rig's own model shows")
        return "; ".join(said)


def art_of(art: Art, part: Part) -> PartArt:
    """The files of `part`, of which there may be none."""
    return art.parts.get(fold(f"{part.slot}/{part.name}")) or PartArt()


def show(
    definitions: Definitions, art: Art, appearance: Appearance, *, armor: Iterable[str] = ()
) -> Look:
    """Resolve `appearance`, on a wearer of the host's `armor`, such as `chest` and `head`."""
    slots = definitions.settings.slots
    pieces = _pieces(definitions, armor)
    skips = {skip.slot: skip for skip in _unknown(definitions, appearance)}
    worn = {
        slot: definitions.parts[appearance.parts[slot].part]
        for slot in slots
        if slot in appearance.parts and slot not in skips
    }

    def take_off(found: Iterable[Skip]) -> bool:
        gone = list(found)
        for skip in gone:
            skips[skip.slot] = skip
            del worn[skip.slot]
        return bool(gone)

    while take_off(_unmet(worn)):
        pass
    take_off(
        Skip(slot, part.id, "suppressed", f"{part.id} is under the {min(over)} armour")
        for slot, part in worn.items()
        if (over := part.suppressed_by & pieces)
    )
    # Before any file is opened, so that a broken part hides what a whole one would.
    hiders = {slot: p for p in worn.values() for slot in p.hides_slots if slot != p.slot}
    take_off(
        Skip(slot, part.id, "hidden", f"{part.id} is hidden by {hiders[slot].id}")
        for slot, part in worn.items()
        if slot in hiders
    )
    shown: list[Shown] = []
    notes: list[Note] = []
    for slot, part in worn.items():
        found = _resolve(art, part, appearance.parts[slot].style, appearance.gender, notes)
        if isinstance(found, Skip):
            skips[slot] = found
        else:
            shown.append(found)
    is_covered = _BODY in hiders or (_BODY in skips and skips[_BODY].reason == "suppressed")
    is_bodiless = not is_covered and all(each.slot != _BODY for each in shown)
    skipped = [skips.pop(slot) for slot in slots if slot in skips]
    return Look(tuple(shown), (*skipped, *skips.values()), is_bodiless, tuple(notes))


def armor_of(definitions: Definitions) -> list[str]:
    """The pieces of armour that a host may name: the usual four, and then the pack's own."""
    wearers: list[Slot | Part] = [*definitions.settings.slots.values(), *definitions.parts.values()]
    named = {piece for each in wearers for piece in each.suppressed_by}
    return [*_ARMOR, *sorted(named.difference(_ARMOR))]


def _pieces(definitions: Definitions, armor: Iterable[str]) -> frozenset[str]:
    pieces = frozenset(map(fold, [armor] if isinstance(armor, str) else armor))
    if others := pieces.difference(_ARMOR):
        known = set(armor_of(definitions))
        if unknown := sorted(others - known):
            hint = did_you_mean(unknown[0], sorted(known))
            raise NpckitError(f'there is no piece of armour "{unknown[0]}"', hint=hint)
    return pieces


def _unknown(definitions: Definitions, appearance: Appearance) -> Iterator[Skip]:
    for slot, choice in appearance.parts.items():
        name, part = choice.part, definitions.parts.get(choice.part)
        if slot not in definitions.settings.slots:
            yield Skip(slot, name, "unknown_slot", f'the pack has no slot "{slot}" for {name}')
        elif part is None:
            message = f"{name} is not in the catalogue: its entry is missing, disabled or rejected"
            yield Skip(slot, name, "not_in_catalog", message)
        elif part.slot != slot:
            yield Skip(slot, name, "wrong_slot", f"{name} belongs in {part.slot}, not in {slot}")


def _unmet(worn: Mapping[str, Part]) -> Iterator[Skip]:
    for slot, part in worn.items():
        for other, allowed in part.requires.items():
            if other not in worn or (allowed and worn[other].id not in allowed):
                wanted = " or ".join(sorted(allowed)) or "a part"
                yield Skip(slot, part.id, "requires", f"{part.id} requires {wanted} in {other}")
                break


def _resolve(art: Art, part: Part, wanted: str, gender: Gender, notes: list[Note]) -> Shown | Skip:
    def skip(reason: str, why: str) -> Skip:
        return Skip(part.slot, part.id, reason, f"{part.id} {why}")

    def optional(file: Path | None, read: Callable[[Path], object], kind: str) -> Path | None:
        try:
            if file:
                read(file)
        except NpckitError as error:
            message = f"{part.id} goes without its {kind}: {error.headline}"
            notes.append(Note(f"broken_{kind}", message, where=part.slot))
            return None
        return file

    files, wanted = art_of(art, part), fold(wanted)
    mesh = files.mesh_for(gender)
    if mesh is None:
        return skip("no_mesh", "has no mesh file")
    if not files.textures and not is_gltf(mesh):
        return skip("no_texture", "has no base PNG")
    style = wanted if files.has_style(wanted, mesh) else "default"
    if not files.has_style(style, mesh):
        nor = "" if wanted == style else ", and no default.png to fall back to"
        return skip("no_style", f"has no {wanted}.png{nor}")
    texture, reason = files.textures.get(style), "broken_mesh"
    try:
        art.model(mesh)
        reason = "broken_texture"
        if texture:
            art.picture(texture)
    except NpckitError as error:
        return skip(reason, f"cannot be read: {error.headline}")
    if style != wanted:
        message = f'{part.id} has no style "{wanted}", so took default'
        notes.append(Note("style", message, where=part.slot))
    tint = optional(files.tint_masks.get(style), art.picture, "mask")
    glow = None if part.slot == _BODY else files.glow_masks.get(style)
    glow = optional(glow, art.picture, "mask")
    clips = mesh if is_gltf(mesh) else files.animation
    clips = optional(clips, lambda file: art.own_clips(file, mesh), "animation")
    clips = clips if clips and art.own_clips(clips, mesh) else None
    return Shown(part, part.slot, style, mesh, texture, tint, glow, clips)
