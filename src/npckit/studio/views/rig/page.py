"""The Rig page: joints on the left, their markers in the middle, the walk on the right."""

from nicegui import ui

from npckit.core.errors import NpckitError
from npckit.pipeline.marking.trial import Fit
from npckit.rigging.fit.joints import twin
from npckit.studio import frame
from npckit.studio.frame.header import address
from npckit.studio.session import Session
from npckit.studio.stage import Marker, Shortcuts, Viewer, undo_keys
from npckit.studio.views.rig.editor import Editor
from npckit.studio.views.rig.findings import Findings
from npckit.studio.views.rig.state import RigState, sheet_for
from npckit.studio.workspace import Member

_PURPOSE = "Rig fits a skeleton to a static mesh, or to a character whose recipe has [rig]."


async def open_page(session: Session, member: Member | None) -> None:
    """Build the view in the content area."""
    if member is None:
        frame.empty("There is nothing to rig yet", _PURPOSE, icon="accessibility_new")
        return
    waiting = frame.empty(f"Opening {member.name}", icon=None)
    try:
        found = await session.work(sheet_for, session.workspace, member)
    except NpckitError as error:
        found = str(error)
    waiting.delete()
    if isinstance(found, str):
        frame.empty(f"{member.name} cannot be rigged here", found, icon="accessibility_new")
        _await_change(session, member)
    else:
        _Page(session, await session.work(RigState, session, *found), member)


def _await_change(session: Session, member: Member) -> None:
    """Start again when the member's files come to allow it, as when [rig] is added."""
    seen = [(member.revision, str(member.error))]

    async def look() -> None:
        now = session.workspace.members.get(member.id)
        if now and (now.revision, str(now.error)) != seen[0]:
            seen[0] = (now.revision, str(now.error))
            try:
                found = await session.work(sheet_for, session.workspace, now)
            except NpckitError:  # the banner has it
                return
            if not isinstance(found, str):
                ui.navigate.reload()

    session.on_change(look)


class _Page:
    def __init__(self, session: Session, state: RigState, member: Member) -> None:
        self._session, self._state = session, state
        self._member, self._dropped = member, member.origin == "dropped"
        self._fit: Fit | None = None
        self._warned = False
        self._told: object = None
        with frame.side(260):
            self._editor = Editor(state, self._refresh)
        with frame.centre():
            with frame.toolbar():
                self._undo = frame.icon_button("undo", "Undo (Ctrl+Z)", state.undo)
                self._redo = frame.icon_button("redo", "Redo (Ctrl+Y)", state.redo)
                self._weights = ui.checkbox("Weights", on_change=self._refresh)
                self._weights.tooltip("What the chosen joint moves")
                ui.space()
                self._file = ui.label().classes("rig-file soft truncate")
                self._save = frame.write_button(session, "Save", self._saved).classes("flex-none")
            self._viewer = Viewer(session, transport=False, toggles=False).classes("rig-stage grow")
            self._viewer.overlays(skeleton=True)
            self._waiting = frame.empty("Fitting a skeleton", icon=None)
            self._waiting.classes("absolute inset-0 pointer-events-none")
            self._trouble = ui.element().classes("rig-trouble flex-none max-h-48 overflow-auto")
        with frame.side(380):
            self._findings = Findings(session, state, self._editor.choose)
        removing = dict.fromkeys(("delete", "backspace"), self._editor.reset)
        Shortcuts({**undo_keys(state.undo, state.redo), **removing, "ctrl+s": self._saved})
        state.changed = self._refresh
        session.on_change(state.follow)
        session.on_change(self._follow_starter)
        state.rig_again()

    def _refresh(self) -> None:
        state = self._state
        if self._viewer.is_deleted:
            return
        self._editor.refresh()
        self._findings.refresh()
        self._show_markers()
        self._show_trouble()
        self._waiting.set_visibility(state.fit is None and state.phase is not None)
        self._undo.set_enabled(bool(state.history.past))
        self._redo.set_enabled(bool(state.history.future))
        self._save.set_enabled(self._can_save())
        self._save.set_text("Save" if state.opened else "Save as a recipe")
        status = "not written yet" if not state.opened else "edited" if state.edited else "saved"
        dropped = "To save, put the mesh in the studio's folder"
        self._file.set_text(dropped if self._dropped else f"{state.sheet.path.name} · {status}")
        if self._warned != (state.edited and self._session.can_write):
            self._warned = not self._warned
            handler = "(event) => event.preventDefault()" if self._warned else "null"
            self._viewer.client.run_javascript(f"window.onbeforeunload = {handler}")

    def _follow_starter(self) -> None:
        """A loose mesh gives way to its new recipe, and so does this page."""
        state, members = self._state, self._session.workspace.members
        if state.opened and not state.edited and self._member.id not in members:
            for member in members.values():
                if member.recipe == state.sheet.path:
                    self._member = member
                    ui.navigate.to(address("/rig", member.id))

    def _can_save(self) -> bool:
        state = self._state
        due = state.edited or not state.opened
        return self._session.can_write and due and not (state.unfit or self._dropped)

    def _show_markers(self) -> None:
        state, chosen = self._state, self._editor.chosen
        if state.fit is None:
            return
        if state.fit is not self._fit:
            if self._fit is None:  # a drag then changes two of the three numbers, not all
                level = "quadruped" in (state.fit.body.profile or "")
                self._viewer.view("side" if level else "front")
            self._fit = state.fit
            self._viewer.load(state.fit.body)
        height, marked = state.fit.height, state.marks.markers
        outside = {note.where for note in state.fit.body.notes if note.id == "marker"}

        def marker(name: str, place: tuple[float, ...]) -> Marker:
            tone = "warn" if name in marked or twin(name) in marked else "accent"
            color = frame.COLOURS["fail" if name in outside else tone]
            return Marker(name, [n * height for n in place], name if name == chosen else "", color)

        def dragged(name: str, place: tuple[float, float, float]) -> None:
            self._editor.drag(name, (place[0] / height, place[1] / height, place[2] / height))

        markers = [marker(name, place) for name, place in state.joints.items()]
        # From the side, twins cover each other: the chosen one is on top, or else the nearer.
        markers.sort(key=lambda one: (one.name == chosen, one.position[0]))
        self._viewer.markers(markers, on_move=dragged, on_pick=self._editor.choose)
        painted = self._weights.value and chosen in state.fit.joints
        self._viewer.weights(chosen if painted else None)

    def _show_trouble(self) -> None:
        state = self._state
        refusal = None if state.phase else state.refusal
        if (refusal, state.outdated) == self._told:
            return
        self._told = (refusal, state.outdated)
        with self._trouble.clear():
            if state.outdated:
                with frame.toolbar():
                    message = f"{state.sheet.path.name} was changed by another program."
                    frame.problem(message).classes("grow")
                    ui.button("Reload, keeping my edits", on_click=state.reload).classes(
                        "flex-none"
                    )
            if refusal:
                with frame.toolbar().classes("py-2"):
                    cause = frame.local(refusal.headline, state.sheet.path.parent)
                    frame.problem(NpckitError(cause, hint=refusal.hint)).classes("grow")
                    self._way_out()

    def _way_out(self) -> None:
        state, good, insisted = self._state, self._state.good, self._state.marks.insisting()
        if good is not None and good != state.marks:
            ui.button("Go back", on_click=lambda: state.edit(good)).classes("flex-none")
        elif state.fit and not state.fit.joints and not state.marks.markers:
            button = ui.button("Rig it all the same", on_click=lambda: state.edit(insisted))
            button.classes("flex-none").tooltip("Give it a profile, and a marker for its feet")

    async def _saved(self) -> None:
        self._session.require_write()
        if self._can_save():
            await self._state.save()
            ui.notify(f"Saved {self._state.sheet.path.name}", icon="check")
            self._follow_starter()
