"""The page: which clip is chosen, and keeping the picture and the panels in step with it."""

import asyncio
from urllib.parse import urlencode

from nicegui import ui

from npckit.checks.results import Gate
from npckit.core.character import Character
from npckit.core.errors import NpckitError
from npckit.studio import frame
from npckit.studio.session import Session
from npckit.studio.stage import Shortcuts, Viewer
from npckit.studio.views.review.clips import ClipList
from npckit.studio.views.review.curves import CurvePanel
from npckit.studio.views.review.details import Details
from npckit.studio.views.review.gates import missed
from npckit.studio.views.review.saving import FixDialog
from npckit.studio.views.review.subject import Comparison, Subject


class Screen:
    """Shows the member `who`, starting with `clip` if it has that."""

    def __init__(self, session: Session, who: str, clip: str | None) -> None:
        self._session, self._who, self._clip = session, who, clip
        self._subject: Subject | None = None
        self._shown: Comparison | None = None
        self._picked: Gate | None = None
        self._staged: tuple[Character, ...] = ()
        self._turn = 0
        self._loading, self._comparing = asyncio.Lock(), asyncio.Lock()
        with frame.side(250):
            self._clips = ClipList(self._choose)
        with frame.centre():
            with frame.toolbar():
                self._toolbar()
            self._viewer = Viewer(session).classes("grow")
            self._curves = CurvePanel(session, self._viewer, lambda: self._joint.value)
            self._curves.box.set_visibility(False)
        with frame.side(350):
            self._details = Details(self._pick)
        self._cover = ui.element().classes("review-cover")
        self._say("Measuring…")
        self._dialogs = ui.element()
        Shortcuts(
            {
                "arrowup": lambda: self._step(-1),
                "arrowdown": lambda: self._step(1),
                "n": self._next_miss,
                "b": lambda: _flip(self._compare),
                "c": lambda: _flip(self._plot),
                "w": lambda: _flip(self._weights),
            }
        )

    def _toolbar(self) -> None:
        self._compare = ui.switch("Before / after", on_change=lambda: self._show())
        self._compare.tooltip("The clip without and with repair, side by side (B)")
        ui.space()
        self._joint = ui.select([], with_input=True, on_change=self._joint_changed)
        self._joint.classes("w-40").props("aria-label=Joint placeholder=Joint")
        self._joint.on(
            "popup-hide", js_handler="() => document.activeElement?.blur()"
        )  # frees keys
        self._weights = ui.switch("Weights", on_change=self._paint)
        self._weights.tooltip("Paint this joint's weights (W)")
        self._plot = ui.switch("Curves", on_change=self._joint_changed)
        self._plot.tooltip("Plot this joint's motion (C)")
        ui.space()
        self._fix = ui.button("Fix and save…", icon="auto_fix_high", on_click=self._open_fix)

    async def refresh(self) -> None:
        """Take up the member's newest result, if it has one. The choices stay."""
        async with self._loading:
            member, old = self._session.workspace.members.get(self._who), self._subject
            if member is None:
                self._subject = None
                return self._say("It is no longer here", "Choose another in Cast.", "person_off")
            if old and old.member.revision == member.revision:
                return None
            if not member.ready and member.busy:
                self._session.workspace.hurry(member)
                return self._say(f"Preparing {member.name}…")
            try:
                subject = await self._session.work(Subject, self._session.workspace, member)
            except NpckitError as error:
                if old:
                    return self._session.report(error)
                return self._say(error.headline, error.hint or "", "error_outline")
            self._adopt(subject)
        return await self._show()

    def _say(self, title: str, hint: str = "", icon: str | None = None) -> None:
        with self._cover.clear():
            frame.empty(title, hint, icon=icon)
        self._cover.set_visibility(True)

    def _adopt(self, subject: Subject) -> None:
        resting = self._subject is not None and self._subject.names and self._clip is None
        if self._clip not in subject.names and not resting:
            self._clip = subject.first_clip()
        if self._subject is None or self._clip not in self._subject.names:
            self._viewer.play(self._clip)
        self._subject = subject
        self._cover.set_visibility(False)
        self._clips.fill(subject)
        self._details.fill(subject)
        joints, character = list(subject.character.skeleton.names), subject.character
        chosen = self._joint.value if self._joint.value in joints else subject.first_joint
        self._joint.set_options(joints, value=chosen)
        self._joint.set_enabled(bool(joints))
        self._weights.set_enabled(bool(joints and character.meshes))
        self._plot.set_enabled(bool(joints and subject.names))
        self._compare.set_enabled(subject.repairable)
        saves = self._session.can_write and subject.loose
        self._fix.set_text("Fix and save…" if saves else "Fix and download…")
        self._fix.set_enabled(subject.repairable)
        if not character.meshes:
            self._viewer.overlays(skeleton=True)

    async def _choose(self, clip: str | None) -> None:
        self._clip = clip
        self._viewer.play(clip)
        query = {"who": self._who} | ({} if clip is None else {"clip": clip})
        ui.navigate.history.replace(f"?{urlencode(query)}")
        await self._show()

    async def _step(self, step: int) -> None:
        if self._subject and (clip := self._clips.neighbour(step)) != self._clip:
            await self._choose(clip)

    async def _show(self) -> None:
        subject, name = self._subject, self._clip
        if subject is None:
            return
        self._turn += 1
        turn = self._turn
        self._clips.show(name)
        shown = None if name is None else Comparison((subject.version(name),))
        if name is not None and self._compare.value and subject.repairable:
            if name not in subject.compared:
                await self._present(subject, shown, waiting=True)
                async with self._comparing:  # clips that were only stepped over are not repaired
                    if turn == self._turn and name not in subject.compared:
                        shown = await self._session.work(subject.compare, name)
            shown = subject.compared.get(name, shown)
        if turn == self._turn:
            await self._present(subject, shown)

    async def _present(
        self, subject: Subject, shown: Comparison | None, *, waiting: bool = False
    ) -> None:
        self._shown, self._picked = shown, None
        versions = shown.versions if shown else ()
        staged: tuple[Character, ...] = (subject.character,)
        if versions and self._compare.value:  # the picture is loaded anew for each clip
            staged = tuple(version.alone for version in versions)
        if staged != self._staged:
            self._staged = staged
            if shown and len(staged) > 1:
                self._viewer.load(staged[0], compare=staged[1], labels=shown.labels)
            else:
                self._viewer.load(staged[0])
        self._viewer.mark(None)
        self._details.show(shown, waiting=waiting)
        self._details.select(None)
        await self._curves.show(versions)

    def _pick(self, gate: Gate, side: int) -> None:
        self._picked = gate
        self._details.select(gate)
        if gate.time is not None:
            self._viewer.pause()
            self._viewer.seek(gate.time)
        self._viewer.mark(gate.position, label=f"{gate.id} {gate.figure(gate.value)}", side=side)
        if gate.where in self._joint.options:
            self._joint.set_value(gate.where)

    def _next_miss(self) -> None:
        misses = [
            (gate, side)
            for side, version in enumerate(self._shown.versions if self._shown else ())
            for gate in version.gates
            if missed(gate) and gate.time is not None
        ]
        if misses:
            now = next((i for i, (gate, _) in enumerate(misses) if gate is self._picked), -1)
            self._pick(*misses[(now + 1) % len(misses)])

    def _paint(self) -> None:
        self._viewer.weights(self._joint.value if self._weights.value else None)

    async def _joint_changed(self) -> None:
        self._paint()
        self._curves.box.set_visibility(bool(self._plot.value))
        await self._curves.draw()

    def _open_fix(self) -> None:
        if self._subject:
            with self._dialogs:
                FixDialog(self._session, self._subject, self._clip)


def _flip(switch: ui.switch) -> None:
    if switch.enabled:
        switch.set_value(not switch.value)
