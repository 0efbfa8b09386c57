"""The centre: the dressed NPC in motion, the host's armour, and what does not show."""

from collections.abc import Awaitable
from dataclasses import replace
from functools import partial

from nicegui import events, ui

from npckit.anatomy.kinds import idle_clip
from npckit.studio import frame
from npckit.studio.stage import Shortcuts, Viewer, undo_keys
from npckit.studio.views.wardrobe.files import file_buttons
from npckit.studio.views.wardrobe.fitting import Fitted, Fitting
from npckit.studio.views.wardrobe.wording import brief, spaced
from npckit.wardrobe.showing import MEANT, armor_of

_REST = ""


def mirror(fitting: Fitting) -> None:
    def play() -> None:
        viewer.play(clip.value or None)

    with frame.toolbar():
        undo = frame.icon_button("undo", "Undo (Ctrl+Z)", fitting.undo)
        redo = frame.icon_button("redo", "Redo (Ctrl+Y)", fitting.redo)
        clip = ui.select({}, on_change=play)
        clip.classes("w-40").props("aria-label=Clip")
        _stale(fitting)
        ui.space()
        file_buttons(fitting)
    with ui.element().classes("relative flex flex-col flex-nowrap grow min-h-0"):
        viewer = Viewer(fitting.session).classes("grow")
        remarks = ui.element().classes("wardrobe-remarks").props("role=status")
    with frame.toolbar():
        _armor(fitting)
        ui.space()
        figures = ui.label().classes("soft truncate")
    said: object = None

    def load(now: Fitted) -> Awaitable[None]:
        # The camera stays while the name does, so that looks can be compared.
        loading = viewer.load(now.character and replace(now.character, name="npc"))
        if now.character:
            clips = {_REST: "Rest pose"} | {each.name: each.name for each in now.character.clips}
            if clips != clip.options:
                usual = idle_clip(now.character)
                first = usual.name if usual else _REST
                clip.set_options(clips, value=clip.value if clip.value in clips else first)
        return loading

    def show(now: Fitted) -> None:
        nonlocal said
        undo.set_enabled(bool(fitting.history.past))
        redo.set_enabled(bool(fitting.history.future))
        figures.set_text(_figures(now))
        if (lines := _remarks(now)) != said:
            said = lines
            with remarks.clear():
                for tone, text in lines:
                    ui.label(brief(now.pack, text)).classes(f"wardrobe-why tone-{tone}")

    fitting.on_dressed = load
    fitting.listen(show)
    Shortcuts(undo_keys(fitting.undo, fitting.redo))


def _stale(fitting: Fitting) -> None:
    """The header has the error itself, but can be dismissed."""
    workspace, chip = fitting.session.workspace, frame.chip("fail", "Last pack that loaded")

    def follow() -> None:
        chip.set_visibility(bool(workspace.error) or workspace.pack is None)
        chip.props["title"] = str(workspace.error or "The pack is gone.")

    follow()
    fitting.session.on_change(follow)


def _armor(fitting: Fitting) -> None:
    tip = "The game draws armour itself. Parts that would lie under it are left out."
    ui.label("Host's armour").classes("soft whitespace-nowrap").tooltip(tip)
    row = ui.row(wrap=False).classes("gap-3 flex-none")
    boxes: dict[str, ui.checkbox] = {}

    def toggle(piece: str, event: events.ValueChangeEventArguments[bool | None]) -> None:
        worn = fitting.draft.armor | {piece} if event.value else fitting.draft.armor - {piece}
        fitting.edit(lambda draft: replace(draft, armor=worn))

    def show(now: Fitted) -> None:
        if (pieces := armor_of(now.pack.definitions)) != list(boxes):
            boxes.clear()
            with row.clear():
                for piece in pieces:
                    boxes[piece] = ui.checkbox(spaced(piece), on_change=partial(toggle, piece))
        for piece, box in boxes.items():
            box.set_value(piece in now.draft.armor)

    fitting.listen(show)


def _remarks(now: Fitted) -> list[tuple[str, str]]:
    """Each with its tone."""
    lines = [("fail", str(now.error))] if now.error else []
    lines += [
        ("warn" if each.reason in MEANT else "fail", each.message) for each in now.look.skipped
    ]
    lines += [("warn", text) for text in now.draft.lost(now.pack)]
    notes = now.character.notes if now.character else now.look.notes
    lines += [("soft", note.message) for note in notes if note.id != "skipped"]
    if now.look.uses_rig_model:
        lines.append(("soft", "there is no body, so the shared rig's own model shows"))
    return lines


def _figures(now: Fitted) -> str:
    if now.character is None:
        return ""
    triangles = sum(len(mesh.triangles) for mesh in now.character.meshes)
    return f"{triangles:,} triangles · {len(now.character.skeleton)} joints"
