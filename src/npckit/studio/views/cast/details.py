"""The side panel: what is known of the chosen member, and the ways on from it."""

from pathlib import Path

from nicegui import ui

from npckit.storage.files import relative
from npckit.storage.manifest import CreditRecord
from npckit.studio import frame
from npckit.studio.frame.header import address
from npckit.studio.session import Session
from npckit.studio.views.cast.cards import portrait, status_chip
from npckit.studio.workspace import Member

_MOST_LINES = 8
_MOST_CLIPS = 40
_ORIGINS = {"recipe": "Recipe", "build": "Build", "model": "File", "dropped": "Dropped"}


def details(session: Session, member: Member) -> None:
    """The panels of one member."""
    with frame.panel().classes("cast-details"):
        portrait(member)
        with ui.row(wrap=False).classes("items-center justify-between"):
            ui.label(member.name).classes("text-lg font-medium truncate")
            status_chip(member)
        _actions(session, member)
        if member.error:
            frame.problem(frame.local(str(member.error), _home(session, member)))
            if member.outdated:
                ui.label("What is shown is the last good result.").classes("soft")
        frame.facts(_facts(session, member))
    if figures := member.figures:
        _lines("Gates", figures.problems)
        if figures.clips:
            with frame.panel(frame.counted(len(figures.clips), "clip")), ui.row().classes("gap-1"):
                for name in figures.clips[:_MOST_CLIPS]:
                    frame.chip("", name).classes("max-w-full truncate")
                _rest(len(figures.clips) - _MOST_CLIPS)
        with frame.panel("Credits"):
            for credit in member.credits:
                _credit(credit)
            if not member.credits:
                ui.label("None stated. A recipe gives them under [[credits]].").classes("soft")
        _lines("Guessed or lost", figures.notes)


def _actions(session: Session, member: Member) -> None:
    async def remove() -> None:
        await session.work(session.workspace.forget, member)

    with ui.row(wrap=False):
        review = ui.button("Review", icon="slow_motion_video").classes("grow")
        review.on_click(lambda: ui.navigate.to(address("/review", member.id)))
        review.set_enabled(member.ready)
        if member.controller:
            machine = ui.button("State machine", icon="account_tree").props("flat")
            machine.on_click(lambda: ui.navigate.to(address("/machines", member.id)))
        if member.kind == "prop" and member.origin in ("model", "dropped"):
            rig = ui.button("Rig", icon="accessibility_new").props("flat")
            rig.on_click(lambda: ui.navigate.to(address("/rig", member.id)))
        if member.preset:
            frame.icon_button("checkroom", "Open in the wardrobe").on_click(
                lambda: ui.navigate.to(address("/wardrobe", member.id))
            )
        if member.origin == "dropped":
            frame.write_button(session, "Remove", remove, icon="delete_outline").props("flat")


def _home(session: Session, member: Member) -> Path:
    """The folder from which its files are named."""
    return member.source.parent if member.origin == "dropped" else session.workspace.root


def _facts(session: Session, member: Member) -> dict[str, str]:
    place = relative(member.recipe or member.source, _home(session, member))
    rows = {} if member.origin == "preset" else {_ORIGINS[member.origin]: place}
    rows |= {"Preset": member.preset} if member.preset else {}
    if figures := member.figures:
        if figures.height:
            rows["Height"] = f"{figures.height:.2f} m"
        rows |= {"Triangles": f"{figures.triangles:,}", "Joints": f"{figures.joints:,}"}
    return rows


def _credit(credit: CreditRecord) -> None:
    with ui.element().classes("cast-line"):
        ui.label(credit.title)
        terms = " · ".join(part for part in (credit.author, credit.license) if part)
        # The address stays text, as everything from a file does.
        for line in filter(None, (terms, credit.url)):
            ui.label(line).classes("soft")


def _lines(title: str, lines: tuple[str, ...]) -> None:
    if lines:
        with frame.panel(title):
            for line in lines[:_MOST_LINES]:
                ui.label(line).classes("cast-line soft")
            _rest(len(lines) - _MOST_LINES)


def _rest(number: int) -> None:
    if number > 0:
        ui.label(f"and {number:,} more, in Review").classes("soft")
