"""The parts of the open slot, and the styles of the one that is worn."""

from dataclasses import replace
from functools import partial

from nicegui import ui

from npckit.studio import frame
from npckit.studio.stage import Shortcuts
from npckit.studio.views.wardrobe.fitting import Fitted, Fitting
from npckit.studio.views.wardrobe.tiles import Tile, Tiles
from npckit.studio.views.wardrobe.wording import brief, part_title, spaced
from npckit.wardrobe import menus
from npckit.wardrobe.choosing import fits
from npckit.wardrobe.model import Choice, Part
from npckit.wardrobe.thumbnails import mannequin, thumbnail

_PAGE = 47  # with "None", whole rows of four
_FEW = 15


def parts_tab(fitting: Fitting) -> None:
    most, last_slot = _PAGE, ""

    def wear(slot: str, choice: Choice | None) -> None:
        fitting.edit(lambda draft: draft.wearing(fitting.pack, slot, choice))

    def again(more: int = 0) -> None:
        nonlocal most
        most += more
        fitting.open_slot(fitting.slot)

    with ui.row(wrap=False, align_items="center").classes("w-full justify-between"):
        title = ui.label().classes("studio-title")
        search = ui.input(placeholder="Name or tag", on_change=lambda: again()).classes("w-44")
        search.props('clearable debounce=200 aria-label="Find a part"')
    parts = Tiles(fitting.session, "Parts").classes("scrolls")
    more = ui.button("Show more", on_click=lambda: again(_PAGE + 1), color=None).props("flat")
    styles_title = ui.label("Style").classes("studio-title")
    styles = Tiles(fitting.session, "Styles")
    why = ui.label().classes("wardrobe-why")
    terms = ui.label().classes("soft whitespace-pre-line")
    complete = ui.button("Put on what it requires", icon="link", color=None).props("outline")
    complete.on_click(lambda: fitting.edit(lambda d: d.completed(fitting.pack, fitting.slot)))
    nothing = frame.empty("The pack has no parts yet", "Lint says which files were left out.")

    def listed(now: Fitted) -> list[Part]:
        found = now.pack.parts(fitting.slot) if fitting.slot in now.pack.slots else []
        words = (search.value or "").lower().split()
        found = [p for p in found if all(w in " ".join([p.id, *p.tags]) for w in words)]
        return sorted(found, key=lambda part: not fits(now.pack.definitions, part, now.appearance))

    def tile(now: Fitted, part: Part, style: str) -> Tile:
        choice, definitions = Choice(part.id, style), now.pack.definitions
        look = mannequin(now.pack, now.appearance, part.slot, choice)
        return Tile(
            part.id,
            part_title(part.id),
            partial(wear, part.slot, choice),
            "\n".join([part.id, *menus.terms(definitions, part, now.appearance)]),
            (now.pack, part.slot, look.to_json()),
            partial(thumbnail, now.pack, look, part.slot),
            dim=not fits(definitions, part, now.appearance),
        )

    def show(now: Fitted) -> None:
        nonlocal most, last_slot
        slot, worn = fitting.slot, now.appearance.parts.get(fitting.slot)
        if slot != last_slot:
            most, last_slot = _PAGE, slot
            search.set_value("")
        found = listed(now)
        title.set_text(spaced(slot))
        search.set_visibility(len(found) > _FEW or bool(search.value))
        more.set_visibility(len(found) > most)
        nothing.set_visibility(not slot)
        none = [Tile(None, "None", partial(wear, slot, None))] if slot else []
        tiles = [tile(now, part, _style_for(part, worn)) for part in found[:most]]
        parts.show([*none, *tiles], worn and worn.part)
        part = now.pack.definitions.parts.get(worn.part) if worn else None
        choices = [
            replace(tile(now, part, style), id=style, title=spaced(style), tip=style)
            for style in (part.styles if part and len(part.styles) > 1 else ())
            if part
        ]
        styles.show(choices, worn and worn.style)
        styles_title.set_visibility(bool(choices))
        skip = next((each for each in now.look.skipped if each.slot == slot), None)
        why.set_text(brief(now.pack, skip.message) if skip else "")
        why.set_visibility(skip is not None)
        complete.set_visibility(skip is not None and skip.reason == "requires")
        said = menus.terms(now.pack.definitions, part, now.appearance) if part else []
        terms.set_text("\n".join(brief(now.pack, line[:1].upper() + line[1:]) for line in said))

    def step(by: int) -> None:
        if fitting.fitted and fitting.slot:
            worn = fitting.draft.appearance(fitting.pack).parts.get(fitting.slot)
            ring = [None, *(Choice(p.id, _style_for(p, worn)) for p in listed(fitting.fitted))]
            wear(fitting.slot, ring[((ring.index(worn) if worn in ring else 0) + by) % len(ring)])

    fitting.listen(show)
    with ui.context.client.content:  # a tab that is not open has no elements in the page
        Shortcuts({"[": partial(step, -1), "]": partial(step, 1)})


def _style_for(part: Part, worn: Choice | None) -> str:
    """The style that is worn goes over to another part that has it."""
    return worn.style if worn and worn.style in part.styles else part.styles[0]
