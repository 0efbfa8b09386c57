"""The left side: who this is, and what is in each slot."""

import json
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from nicegui import ui

from npckit.studio import frame
from npckit.studio.views.wardrobe.fitting import Fitted, Fitting
from npckit.studio.views.wardrobe.wording import brief, part_title, preset_title, spaced
from npckit.wardrobe import menus
from npckit.wardrobe.drafts import Draft
from npckit.wardrobe.showing import MEANT

# A preset's id has a colon, so these clash with none.
_BLANK, _OTHER, _OWN = "blank", "other", "own"


def start_panel(fitting: Fitting) -> None:
    def begin(value: str) -> None:
        if value == _BLANK:
            gender = fitting.fitted.appearance.gender if fitting.fitted else "female"
            fitting.start(lambda: Draft(fitting.pack.blank(gender=gender)))
        elif value in fitting.pack.presets:
            fitting.start(lambda: Draft.of_preset(fitting.pack, value))

    def wear(value: str | None) -> None:
        chosen = None if value in (None, _OWN) else tuple(json.loads(value or ""))
        fitting.edit(lambda draft: draft.in_outfit(fitting.pack, chosen))

    def rename(event: Any) -> None:
        fitting.edit(lambda draft: replace(draft, name=event.value), gesture="name")

    def regender(event: Any) -> None:
        fitting.edit(lambda draft: draft.as_gender(fitting.pack, event.value))

    with frame.panel():
        with ui.element().classes("grid grid-cols-2 gap-2"):
            start = ui.select({}, label="Start from", on_change=lambda e: begin(e.value))
            outfit = ui.select({}, label="Outfit", on_change=lambda e: wear(e.value))
        with ui.row(wrap=False, align_items="center"):
            name = ui.input(placeholder="Name", on_change=rename).classes("grow min-w-0")
            name.props("aria-label=Name maxlength=80 debounce=300")
            gender = ui.toggle({"female": "Female", "male": "Male"}, on_change=regender)
            gender.classes("flex-none")
        facts = ui.label().classes("soft text-xs")

    def show(now: Fitted) -> None:
        pack, draft = now.pack, now.draft
        own = pack.presets.get(draft.preset or "")
        presets = sorted(pack.presets.values(), key=lambda preset: preset.sort)
        starts = {_BLANK: "Blank"} | {each.id: preset_title(pack, each.id) for each in presets}
        is_blank = draft.base == pack.blank(gender=draft.base.gender)
        if not own and not is_blank:
            starts[_OTHER] = draft.base.name or "Appearance"
        _offer(start, starts, own.id if own else _BLANK if is_blank else _OTHER)
        outfits = {} if own else {_OWN: "None"}
        for preset in sorted(presets, key=lambda each: each is not own):
            owner = "" if preset is own else f"{preset_title(pack, preset.id)}: "
            for each in sorted(preset.outfits.values(), key=lambda each: each.sort):
                if each.parts or preset is own:
                    outfits[json.dumps([preset.id, each.id])] = owner + spaced(each.id)
        worn = draft.outfit_in(pack)
        _offer(outfit, outfits, json.dumps(worn) if worn else _OWN)
        name.set_value(now.appearance.name or "" if draft.name is None else draft.name)
        gender.set_value(now.appearance.gender)
        gender.set_enabled(not (own and own.fixed_gender))
        said = [spaced(race.rpartition(":")[2])] if (race := now.appearance.race) else []
        said += ["the preset's gender is fixed"] if own and own.fixed_gender else []
        said += menus.outfit_terms(pack.presets[worn[0]].outfits[worn[1]]) if worn else []
        facts.set_text(" · ".join(said))
        facts.set_visibility(bool(said))

    fitting.listen(show)


def _offer(select: ui.select, options: dict[str, str], value: str) -> None:
    if select.options != options:
        select.set_options(options, value=value)
    select.set_value(value)


def slots_panel(fitting: Fitting, *, on_choose: Callable[[], object]) -> None:
    with frame.panel("Slots", grow=True):
        rows = ui.element().classes("wardrobe-slots").props("role=group aria-label=Slots")
    cells: dict[str, tuple[ui.element, ui.label, ui.label]] = {}

    def choose(slot: str) -> None:
        fitting.open_slot(slot)
        on_choose()

    def row(slot: str) -> tuple[ui.element, ui.label, ui.label]:
        with ui.element("button").classes("studio-row") as button:
            ui.label(spaced(slot)).classes("soft truncate wardrobe-slot")
            worn, chip = ui.label().classes("truncate grow"), frame.chip("")
        button.props["data-slot"] = slot
        return button.on("click", lambda: choose(slot), args=[]), worn, chip

    def show(now: Fitted) -> None:
        stocked = {part.slot for part in now.pack.parts()}
        slots = [*(s for s in now.pack.slots if s in stocked), *now.appearance.parts]
        slots = list(dict.fromkeys(slots))
        if fitting.slot not in slots:
            fitting.slot = slots[0] if slots else ""
        if slots != list(cells):
            cells.clear()
            with rows.clear():
                cells.update({slot: row(slot) for slot in slots})
        skips = {skip.slot: skip for skip in now.look.skipped}
        for slot, (button, worn, chip) in cells.items():
            choice, skip = now.appearance.parts.get(slot), skips.get(slot)
            style = "" if not choice or choice.style == "default" else f", {choice.style}"
            worn.set_text(part_title(choice.part) + style if choice else "")
            button.classes(replace="studio-row selected" if slot == fitting.slot else "studio-row")
            button.props["title"] = brief(now.pack, now.look.why(slot))
            chip.set_visibility(skip is not None)
            if skip:
                meant = skip.reason in MEANT
                chip.set_text("hidden" if meant else "skipped")
                chip.classes(replace=f"studio-chip tone-{'warn' if meant else 'fail'}")

    fitting.listen(show)
