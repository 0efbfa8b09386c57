"""One member as a card, and the words by which it is found."""

from collections.abc import Callable

from nicegui import ui

from npckit.storage.files import fold
from npckit.studio import frame
from npckit.studio.frame.header import address
from npckit.studio.workspace import Member

_STATUS = {
    "waiting": "Waiting",
    "building": "Building",
    "pass": "Passed",
    "warn": "Warnings",
    "fail": "Failed",
    "not_measured": "No mesh",
    "error": "Error",
}
_ICONS = {"character": "person", "prop": "category", "clips": "animation"}


def matches(member: Member, query: str) -> bool:
    """Whether each word of `query` is in its name, path, kind, status, clips or credits."""
    words = [member.name, member.id, member.kind, _STATUS[member.status]]
    words += member.figures.clips if member.figures else ()
    words += [part or "" for c in member.credits for part in (c.title, c.author, c.license)]
    text = fold("\n".join(words))
    return all(word in text for word in fold(query).split())


def status_chip(member: Member) -> None:
    """In the status's colour."""
    checking = member.status == "building" and member.origin != "recipe"
    frame.chip(member.status, "Checking" if checking else _STATUS[member.status])


def portrait(member: Member) -> None:
    """Its picture, or what stands in until there is one."""
    with ui.element().classes("cast-portrait"):
        if member.portrait:
            image = ui.element("img").props("loading=lazy draggable=false")
            image.props.update(src=member.portrait, alt=member.name)
        elif member.status != "building":
            ui.icon("error_outline" if member.error else _ICONS[member.kind])
        if member.status == "building":
            ui.spinner(size="28px").classes("absolute")


def card(member: Member, choose: Callable[[str], object]) -> ui.element:
    """A click or the focus chooses it; a double click or Enter reviews it."""
    with ui.element().classes("studio-card cast-card").props("tabindex=0 role=option") as box:
        portrait(member)
        with ui.element().classes("cast-caption"):
            ui.label(member.name).classes("cast-name truncate")
            status_chip(member)
            ui.label(_summary(member)).classes("soft truncate col-span-2 text-xs")
    box.props.update({"aria-label": member.name, "title": member.id})
    box.on("focus", lambda: choose(member.id), args=[])
    if member.ready:
        for event in ("dblclick", "keydown.enter"):
            box.on(event, lambda: ui.navigate.to(address("/review", member.id)), args=[])
    return box


def _summary(member: Member) -> str:
    figures = member.figures
    if member.error:
        return "The last good result" if member.outdated else member.error.cause
    if figures is None:
        return (member.recipe or member.source).name
    parts = [
        f"{figures.height:.2f} m" if figures.height else "",
        frame.counted(len(figures.clips), "clip") if figures.clips else "",
        frame.counted(figures.triangles, "tri") if figures.triangles else "",
    ]
    return " · ".join(part for part in parts if part)
