"""A look in the making: where it started, and what a person chose over that.

The choices are kept apart from the start, so that a preset which changes on disk shows through
wherever nothing was chosen.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from npckit.core.character import Character
from npckit.wardrobe.choosing import fits
from npckit.wardrobe.dressing.proportions import USUAL
from npckit.wardrobe.menus import unmet
from npckit.wardrobe.model import Appearance, Choice, Gender, Outfit, Part
from npckit.wardrobe.outfits import outfit_of, overridden, worn
from npckit.wardrobe.pack import Pack
from npckit.wardrobe.ranges import BUILD, FACE
from npckit.wardrobe.showing import armor_of
from npckit.wardrobe.verbs import dress


@dataclass(frozen=True)
class Draft:
    """Holds only ids and values, so it can be shown with any later state of its pack.

    Attributes:
        base: the start; for a preset, what stands in if that is deleted.
        preset: the id of the preset that is followed.
        outfit: a preset's id and one of its outfits'; by default the preset's starting one.
        parts: each slot's choice in the order made. None takes off.
        shape: values of both `build` and `face`.
    """

    base: Appearance
    preset: str | None = None
    outfit: tuple[str, str] | None = None
    gender: Gender | None = None
    name: str | None = None
    parts: tuple[tuple[str, Choice | None], ...] = ()
    palette: Mapping[str, int] = field(default_factory=dict)
    shape: Mapping[str, float] = field(default_factory=dict)
    armor: frozenset[str] = frozenset()

    @classmethod
    def of_preset(cls, pack: Pack, name: str, outfit: str | None = None) -> "Draft":
        """That preset as it was authored."""
        preset = pack.preset(name)
        chosen = None if outfit is None else (preset.id, outfit_of(preset, outfit).id)
        return cls(preset.base, preset.id, chosen)

    def outfit_in(self, pack: Pack) -> tuple[str, str] | None:
        """The outfit that is worn: the one chosen while the pack has it, else the starting one."""
        presets = pack.presets
        if (
            self.outfit
            and (owner := presets.get(self.outfit[0]))
            and self.outfit[1] in owner.outfits
        ):
            return self.outfit
        own = presets.get(self.preset or "")
        return (own.id, own.starting_outfit) if own else None

    def lost(self, pack: Pack) -> list[str]:
        """In words, what it refers to that `pack` no longer has."""
        said = []
        if self.preset and self.preset not in pack.presets:
            said.append(f"the preset {self.preset} is gone, so its look is kept as it was opened")
        if self.outfit and self.outfit != self.outfit_in(pack):
            said.append(f"{self.outfit[0]} no longer has the outfit {self.outfit[1]}")
        return said

    def appearance(self, pack: Pack) -> Appearance:
        """The start, under its outfit, under the choices."""
        preset = pack.presets.get(self.preset or "")
        look = worn(pack.definitions, preset.base if preset else self.base, self._outfit(pack))
        if self.gender not in (None, look.gender) and not (preset and preset.fixed_gender):
            look = _regendered(pack, look, self.gender or look.gender)
        for slot, choice in self.parts:
            look = overridden(pack.definitions, look, {slot: choice})
        shape = {
            k: v for k, v in {**look.build, **look.face, **self.shape}.items() if v != USUAL[k]
        }
        return replace(
            look,
            name=look.name if self.name is None else self.name.strip() or None,
            palette={**look.palette, **self.palette},
            build={key: value for key, value in shape.items() if key in BUILD},
            face={key: value for key, value in shape.items() if key in FACE},
        )

    def armor_in(self, pack: Pack) -> list[str]:
        """The pieces of `armor` that `pack` knows."""
        return [piece for piece in armor_of(pack.definitions) if piece in self.armor]

    def dressed(self, pack: Pack) -> Character:
        """With the preset's own clips, where it has any."""
        return dress(pack, self.appearance(pack), type_id=self.preset, armor=self.armor_in(pack))

    def wearing(self, pack: Pack, slot: str, choice: Choice | None) -> "Draft":
        """With `choice` and its chain, or for None with `slot` empty.

        A required slot that a broken chain leaves bare gets its default part.
        """
        before, draft = self.appearance(pack), self._choosing(pack, slot, choice)
        bared = before.parts.keys() - draft.appearance(pack).parts.keys() - {slot}
        required = bared & pack.definitions.settings.required_slots
        for other, usual in pack.blank(gender=before.gender).parts.items():
            if other in required and not pack.definitions.parts[usual.part].chain:
                draft = draft._choosing(pack, other, usual)
        return draft

    def _choosing(self, pack: Pack, slot: str, choice: Choice | None) -> "Draft":
        wanted = overridden(pack.definitions, self.appearance(pack), {slot: choice}).parts
        kept = tuple(each for each in self.parts if each[0] != slot)
        shorter = replace(self, parts=(*kept, (slot, choice)))
        if shorter.appearance(pack).parts == wanted:
            return shorter
        # The earlier choice for this slot took off a chain, which must stay off.
        return replace(self, parts=(*self.parts, (slot, choice)))

    def completed(self, pack: Pack, slot: str) -> "Draft":
        """With what the part in `slot` requires, and what those do in turn."""
        draft = self
        for _ in pack.slots:  # requirements may contradict each other for ever
            if (part := unmet(pack.definitions, draft.appearance(pack), slot)) is None:
                break
            draft = draft.wearing(pack, part.slot, Choice(part.id, part.styles[0]))
        return draft

    def in_outfit(self, pack: Pack, outfit: tuple[str, str] | None) -> "Draft":
        """In `outfit`, which wins over earlier choices in the slots that it dresses."""
        draft = replace(self, outfit=outfit)
        over = draft._outfit(pack)
        named = over.parts if over else {}
        covered = {*named, *overridden(pack.definitions, Appearance(), named).parts}
        return replace(draft, parts=tuple(each for each in self.parts if each[0] not in covered))

    def as_gender(self, pack: Pack, gender: Gender) -> "Draft":
        """Of `gender`, without the chosen parts that are for the other."""
        look = replace(self.appearance(pack), gender=gender)
        kept = [(slot, c) for slot, c in self.parts if not _misfit(pack, look, c)]
        return replace(self, gender=gender, parts=tuple(kept))

    def _outfit(self, pack: Pack) -> Outfit | None:
        found = self.outfit_in(pack)
        return pack.presets[found[0]].outfits[found[1]] if found else None


def _misfit(pack: Pack, look: Appearance, choice: Choice | None) -> bool:
    """Whether `choice` is locked to the other gender, or is that one's body or default."""
    part = pack.definitions.parts.get(choice.part) if choice else None
    return part is not None and not _suits(pack, look, part)


def _suits(pack: Pack, look: Appearance, part: Part) -> bool:
    is_required = part.slot in pack.definitions.settings.required_slots
    return (
        fits(pack.definitions, part, replace(look, race=None))
        and part.default_for in (None, "any", look.gender)
        and not (is_required and part.gender not in (None, look.gender))
    )


def _regendered(pack: Pack, look: Appearance, gender: Gender) -> Appearance:
    look, usual = replace(look, gender=gender), pack.blank(gender=gender).parts
    for slot, old in list(look.parts.items()):
        if not _misfit(pack, look, look.parts.get(slot)):
            continue
        others = [pack.definitions.parts[usual[slot].part]] if slot in usual else []
        if slot in pack.definitions.settings.required_slots:
            others += [p for p in pack.parts(slot, wearer=look) if _suits(pack, look, p)]
        new = None
        if others:
            styles = others[0].styles
            new = Choice(others[0].id, old.style if old.style in styles else styles[0])
        look = overridden(pack.definitions, look, {slot: new})
    return look
