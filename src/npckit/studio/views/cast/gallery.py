"""The cards, by group, with the search above them. Only the cards that changed are made again."""

from pathlib import Path

from nicegui import ui

from npckit import formats
from npckit.studio import frame
from npckit.studio.frame.dropping import CHOOSE_FILES
from npckit.studio.frame.header import address
from npckit.studio.session import Session
from npckit.studio.views.cast.cards import card, matches
from npckit.studio.views.cast.details import details
from npckit.studio.workspace import Member

_GROUPS = {
    "dropped": "Dropped",
    "character": "Characters",
    "prop": "Props and static meshes",
    "clips": "Clips",
}
_PAGE = 120


class Grid(ui.element, component="grid.js"):
    """Holds the cards. The arrow keys move among them, and / goes to the search."""


class Gallery:
    """The whole view."""

    def __init__(self, session: Session, member: Member | None) -> None:
        self._session, self._most = session, _PAGE
        self._chosen = member.id if member else None
        self._cards: dict[str, tuple[Member, ui.element]] = {}
        self._detailed: Member | None = None
        self._excuse: tuple[str, str, str | None] | None = None
        ui.add_css(Path(__file__).with_name("cast.css"))
        with frame.centre():
            self._toolbar()
            with Grid().classes("cast-grid"):
                self._groups = {key: _group(title) for key, title in _GROUPS.items()}
                self._more = ui.button(on_click=self._show_more).props("flat")
                self._nothing = ui.element().classes("flex grow")
        self._side = frame.side(320)
        self.refresh()

    def refresh(self) -> None:
        """Show the workspace as it is now."""
        members = self._session.workspace.members
        found = [member for member in members.values() if self._wanted(member)]
        found.sort(key=lambda member: member.origin != "dropped")
        self._place(found[: self._most])
        self._more.set_text(f"Show more ({len(found) - self._most:,} left)")
        self._more.set_visibility(len(found) > self._most)
        self._count.set_text(f"{len(found):,} of {len(members):,}")
        self._explain(bool(found))
        if self._chosen not in {member.id for member in found}:
            self._chosen = found[0].id if found else None
        self._show_chosen()

    def _toolbar(self) -> None:
        with frame.toolbar():
            self._search = ui.input(placeholder="Search names, clips, credits  ( / )")
            self._search.props("clearable debounce=120 aria-label=Search").classes("cast-search")
            with self._search.add_slot("prepend"):
                ui.icon("search")
            self._filter = ui.toggle({"all": "All", "faults": "Needs attention"}, value="all")
            self._count = ui.label().classes("soft cast-count")
            ui.space()
            ui.label("Drop a model anywhere to check it").classes("soft truncate")
            choose = frame.write_button(self._session, "Open…", lambda: None, icon="file_open")
            choose.props("flat").on("click", js_handler=CHOOSE_FILES)
        for control in (self._search, self._filter):
            control.on_value_change(self.refresh)

    def _wanted(self, member: Member) -> bool:
        faulty = member.status in ("warn", "fail", "error") or member.error is not None
        return (faulty or self._filter.value == "all") and matches(member, self._search.value or "")

    def _place(self, members: list[Member]) -> None:
        before, self._cards = self._cards, {}
        for key, (section, cards) in self._groups.items():
            own = [m for m in members if key == ("dropped" if m.origin == "dropped" else m.kind)]
            section.set_visibility(bool(own))
            for index, member in enumerate(own):
                was, box = before.pop(member.id, (None, None))
                if box is None or was != member:
                    if box:
                        box.delete()
                    with cards:
                        box = card(member, self._choose)
                if cards.default_slot.children[index] is not box:
                    box.move(cards, index)
                self._cards[member.id] = (member, box)
        for _, box in before.values():
            box.delete()

    def _explain(self, any_found: bool) -> None:
        workspace = self._session.workspace
        excuse: tuple[str, str, str | None] | None = None
        if workspace.members and not any_found:
            searched = bool(self._search.value)
            excuse = ("Nobody matches", "Try fewer words.", "search_off")
            excuse = excuse if searched else ("Nothing needs attention", "", "task_alt")
        elif not any_found and workspace.progress.busy:
            excuse = (workspace.progress.message, "The cast fills in as it is built.", None)
        elif not any_found:
            hint = f"Save a recipe or a model ({', '.join(formats.SUFFIXES)}) in {workspace.root}"
            excuse = ("Nobody is here yet", f"{hint}, or drop one on this page.", "groups")
        self._nothing.set_visibility(excuse is not None)
        if excuse and excuse != self._excuse:
            with self._nothing.clear():
                frame.empty(excuse[0], excuse[1], icon=excuse[2])
        self._excuse = excuse

    def _choose(self, id: str) -> None:
        self._chosen = id
        self._show_chosen()
        if member := self._detailed:
            self._session.workspace.hurry(member)
            ui.navigate.history.replace(address("/", member.id))

    def _show_chosen(self) -> None:
        for id, (_, box) in self._cards.items():
            if box.props.get("aria-selected") != (state := str(id == self._chosen).lower()):
                box.props["aria-selected"] = state
        member = self._session.workspace.members.get(self._chosen or "")
        self._side.set_visibility(member is not None)
        if member and member != self._detailed:
            with self._side.clear():
                details(self._session, member)
        self._detailed = member

    def _show_more(self) -> None:
        self._most += _PAGE
        self.refresh()


def _group(title: str) -> tuple[ui.element, ui.element]:
    with ui.element("section") as section:
        ui.label(title).classes("studio-title mb-2")
        cards = ui.element().classes("cast-cards").props("role=listbox")
    cards.props["aria-label"] = title
    return section, cards
