"""The Wardrobe view: a character creator on the workspace's part pack."""

from pathlib import Path

from nicegui import app, ui

from npckit.core.errors import NpckitError
from npckit.studio import frame
from npckit.studio.session import Session
from npckit.studio.views.wardrobe.body import body_tab
from npckit.studio.views.wardrobe.citizens import citizens_tab
from npckit.studio.views.wardrobe.colours import colours_tab
from npckit.studio.views.wardrobe.findings import findings_tab
from npckit.studio.views.wardrobe.fitting import Fitting
from npckit.studio.views.wardrobe.mirror import mirror
from npckit.studio.views.wardrobe.parts import parts_tab
from npckit.studio.views.wardrobe.start import slots_panel, start_panel
from npckit.studio.workspace import Member
from npckit.wardrobe.drafts import Draft
from npckit.wardrobe.pack import Pack


async def open_page(session: Session, member: Member | None) -> None:
    """Opens on `member` if it wears a preset, else on what this browser tab last showed."""
    ui.add_css(Path(__file__).with_name("wardrobe.css"))
    holder = ui.element().classes("flex flex-nowrap min-h-0")
    kept = app.storage.tab.setdefault("wardrobe", {})
    opened = False

    def build() -> None:
        nonlocal opened
        pack = session.workspace.pack
        if opened:
            return
        holder.clear()
        with holder:
            if pack is None:
                _no_pack(session)
                return
            opened = True
            if "draft" not in kept or (member and member.preset and member.id != kept.get("who")):
                kept.update(draft=_first(pack, member), who=member and member.id)
            _creator(Fitting(session, pack, kept))

    build()
    session.on_change(build)


def _first(pack: Pack, member: Member | None) -> Draft:
    presets = sorted(pack.presets.values(), key=lambda preset: preset.sort)
    if member and member.preset:
        try:
            return Draft.of_preset(pack, member.preset, member.outfit)
        except NpckitError as error:
            ui.notify(error.headline)
    return Draft.of_preset(pack, presets[0].id) if presets else Draft(pack.blank())


def _no_pack(session: Session) -> None:
    workspace = session.workspace
    if error := workspace.error:
        frame.empty(error.headline, error.hint or "", icon="error_outline")
    elif workspace.is_demo:
        frame.empty("Making the demo's pack", icon=None)
    else:
        frame.empty(
            f"There is no part pack in {workspace.path.name}",
            "A pack is a folder of parts for one shared rig, with data and assets folders in it.\n"
            "Start the studio on one, or on recipes that name one. "
            "To try the demo's town, run npckit studio with no path.",
            icon="checkroom",
        )


def _creator(fitting: Fitting) -> None:
    with frame.side(300):
        start_panel(fitting)
        slots_panel(fitting, on_choose=lambda: tabs.set_value("Parts"))
    with frame.centre():
        mirror(fitting)
    with frame.side(372):
        with ui.tabs().props("align=justify active-color=primary").classes("wardrobe-tabs") as tabs:
            named = {name: ui.tab(name) for name in ("Parts", "Colours", "Body", "Citizens")}
            lint = ui.tab("Lint")
        with ui.tab_panels(tabs, value="Parts", animated=False).classes("wardrobe-pages"):
            with ui.tab_panel(named["Parts"]):
                parts_tab(fitting)
            with ui.tab_panel(named["Colours"]):
                colours_tab(fitting)
            with ui.tab_panel(named["Body"]):
                body_tab(fitting)
            with ui.tab_panel(named["Citizens"]):
                first_roll = citizens_tab(fitting)
            with ui.tab_panel(lint):
                findings_tab(fitting.session, lint)
    tabs.on_value_change(lambda event: first_roll() if event.value == "Citizens" else None)
    fitting.refresh()
