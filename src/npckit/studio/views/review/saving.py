"""Fix and save: the dialog that repairs clips and hands the result over as a new GLB."""

from pathlib import Path

from nicegui import ui

from npckit.core.errors import NpckitError
from npckit.formats import gltf, stem
from npckit.pipeline.fixing import fix, unmended
from npckit.studio import frame
from npckit.studio.session import READ_ONLY, Session
from npckit.studio.views.review.subject import Subject
from npckit.studio.workspace.saving import typed_name

_ROOTS = {
    "": "As needed",
    "in_place": "In place: take travel out",
    "motion": "Root motion: a root joint travels",
    "keep": "Keep travel where it is",
}


class FixDialog(ui.dialog):
    """Closing it stops the work after the clip in hand, and writes nothing."""

    def __init__(self, session: Session, subject: Subject, clip: str | None) -> None:
        super().__init__(value=True)
        self._session, self._subject, self._clip = session, subject, clip
        self._saves = session.can_write and subject.loose
        self._folder = subject.member.source.parent
        self._running = False
        choices = {"all": f"All clips ({len(subject.names)})"}
        if clip is not None:
            choices = {"one": f"Only {clip}"} | choices
        with self, ui.card().classes("w-[440px] items-stretch gap-3 review-fix"):
            ui.label("Fix and save" if self._saves else "Fix and download").classes("text-base")
            self._which = ui.radio(choices, value=next(iter(choices))).classes("grid gap-2")
            self._root = ui.select(_ROOTS, value="", label="Root motion")
            self._name = ui.input("New file", value=self._free_name())
            ui.label(self._where()).classes("soft")
            self._outcome = ui.column().classes("items-stretch max-h-60 overflow-y-auto no-wrap")
            with ui.row().classes("justify-end"):
                ui.button("Close", on_click=self.close, color=None).props("flat")
                download = ui.button("Download", icon="download", on_click=self._download)
                if self._saves:
                    download.props("outline")
                    frame.write_button(session, "Save", lambda: self._run(save=True))
        self.on("hide", self.delete)

    def _where(self) -> str:
        if self._subject.member.origin in ("recipe", "build"):
            return "This is a build: to keep a repair, let its recipe `finish` the clip."
        if not self._subject.loose:
            return "It has no model file in this folder, so the result is offered as a download."
        if not self._saves:
            return READ_ONLY
        return f"Save puts it beside {self._subject.member.source.name}, which stays as it is."

    def _free_name(self) -> str:
        member = self._subject.member
        base = stem(member.source) if self._subject.loose else member.name
        name, count = f"{base}-fixed.glb", 1
        while self._saves and (self._folder / name).exists():
            count += 1
            name = f"{base}-fixed-{count}.glb"
        return name

    async def _download(self) -> None:
        await self._run(save=False)

    async def _run(self, *, save: bool) -> None:
        if self._running:
            return
        self._running = True
        try:
            await self._fix(self._target(save=save), save=save)
        except NpckitError as error:
            if self.value:
                with self._outcome.clear():
                    frame.problem(error)
        finally:
            self._running = False

    def _target(self, *, save: bool) -> Path:
        """Refuse a name now rather than after minutes of work. Saving checks it once more."""
        name = typed_name(self._name.value or "", example="hero-fixed.glb", folders=False)
        path = self._folder / (name if name.lower().endswith(".glb") else f"{name}.glb")
        if save and path.exists():
            raise NpckitError(
                "it exists, and is not overwritten", file=path.name, hint="give another name"
            )
        return path

    async def _fix(self, path: Path, *, save: bool) -> None:
        session, subject = self._session, self._subject
        names = [self._clip] if self._clip and self._which.value == "one" else subject.names
        fixed, root = subject.character, self._root.value or None
        with self._outcome.clear():
            doing, bar = ui.label().classes("soft"), ui.linear_progress(show_value=False)
        for count, name in enumerate(names):
            doing.set_text(f"Repairing {name} ({count + 1} of {len(names)})")
            bar.set_value((count + 0.5) / len(names))
            fixed = await session.work(fix, fixed, clips=[name], root=root)
            if not self.value:
                return
        changed = [n for n in names if fixed.clip(n).edits != subject.character.clip(n).edits]
        refusals = [gate.message for gate in unmended(fixed)]
        verdict = "No clip was changed, so there is nothing to save."
        if changed:
            data = await session.work(gltf.encode, fixed)
            if not self.value:
                return
            if save:
                self._require_current()
                await session.work(session.workspace.save_new, path, data)
            else:
                self.client.download(data, path.name, "model/gltf-binary")
            verdict = (
                f"{'Saved' if save else 'Downloaded'} {path.name}. Repaired: {', '.join(changed)}."
            )
        if self.value:
            with self._outcome.clear():
                ui.label(verdict).props("role=status")
                for refusal in refusals:
                    frame.problem(refusal)

    def _require_current(self) -> None:
        member = self._subject.member
        now = self._session.workspace.members.get(member.id)
        if now is None or now.revision != member.revision:
            raise NpckitError(
                "it changed meanwhile, so this repair is of an older version and was not saved",
                file=member.source.name,
                hint="close this, and fix it again",
            )
