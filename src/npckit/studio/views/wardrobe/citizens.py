"""Rolling citizens into a grid of portraits. They are those of `npckit wardrobe citizens`."""

from collections.abc import Callable
from functools import partial
from typing import Any

import PIL.Image
from nicegui import background_tasks, ui

from npckit import raster, wardrobe
from npckit.studio.views.wardrobe.fitting import Fitted, Fitting
from npckit.studio.views.wardrobe.tiles import Tile, Tiles
from npckit.studio.views.wardrobe.wording import spaced
from npckit.wardrobe import menus
from npckit.wardrobe.drafts import Draft
from npckit.wardrobe.model import Appearance
from npckit.wardrobe.pack import Pack

_COUNT = 16


def citizens_tab(fitting: Fitting) -> Callable[[], None]:
    """Nobody is rolled until the result is called, when the tab first opens."""
    town: list[Appearance] = []
    pack: Pack | None = None
    wanted, rolls = False, 0

    async def rolled(number: int) -> None:
        own = fitting.pack
        traits: dict[str, Any] = {name: field.value or None for name, field in fields.items()}
        found = await fitting.session.work(
            wardrobe.citizens, own, _COUNT, seed=int(seed.value or 0), **traits
        )
        if number == rolls:
            town[:] = found
            grid.show([tile(own, index, look) for index, look in enumerate(town)], opened())

    def roll() -> None:
        nonlocal wanted, rolls
        wanted, rolls = True, rolls + 1
        background_tasks.create(rolled(rolls), name="citizens")

    def tile(own: Pack, index: int, look: Appearance) -> Tile:
        return Tile(
            index,
            look.name or f"Citizen {index}",
            partial(fitting.start, partial(Draft, look)),
            key=(own, look.to_json()),
            draw=partial(_portrait, own, look),
        )

    def opened() -> int | None:
        return town.index(fitting.draft.base) if fitting.draft.base in town else None

    def field(label: str) -> ui.select:
        return ui.select({}, label=label, clearable=True, on_change=roll)

    with ui.element().classes("grid grid-cols-3 gap-2 w-full"):
        fields = {"gender": field("Gender"), "race": field("Race"), "culture": field("Culture")}
    with ui.row(wrap=False, align_items="center").classes("w-full"):
        fields["tags"] = ui.select({}, label="Tags", multiple=True, clearable=True, on_change=roll)
        fields["tags"].classes("grow min-w-0 wardrobe-tags")
        seed = ui.number("Seed", value=0, min=0, precision=0, on_change=roll)
        seed.classes("w-20 flex-none").props("debounce=300")
        again = ui.button("Roll", icon="casino").classes("flex-none h-10")
        again.on_click(lambda: seed.set_value(int(seed.value or 0) + 1))
    grid = Tiles(fitting.session, "Citizens").classes("portraits")

    def show(now: Fitted) -> None:
        nonlocal pack
        grid.choose(opened())
        if now.pack is pack:
            return
        pack, definitions = now.pack, now.pack.definitions
        offered = {
            "gender": ["female", "male"],
            "race": menus.races(definitions),
            "culture": menus.cultures(definitions),
            "tags": menus.tags(definitions),
        }
        for name, words in offered.items():
            fields[name].set_options({each: spaced(each) for each in words})
            fields[name].set_enabled(bool(words))
        if wanted:
            roll()

    fitting.listen(show)
    return lambda: None if wanted else roll()


def _portrait(pack: Pack, look: Appearance) -> PIL.Image.Image:
    return raster.portrait(wardrobe.dress(pack, look), size=200)
