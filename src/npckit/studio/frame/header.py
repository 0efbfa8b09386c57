"""What stands above every view: the way to the others, who is shown, progress and failures."""

from dataclasses import dataclass
from urllib.parse import urlencode

from nicegui import ui

from npckit.studio.frame.widgets import chip, icon_button, local
from npckit.studio.session import READ_ONLY, Session
from npckit.studio.workspace import Member


@dataclass(frozen=True)
class View:
    name: str  # of its package
    route: str
    title: str
    icon: str
    about_one: bool = False  # whether it shows one member, and so has the picker


def address(route: str, who: str | None) -> str:
    """Of the view at `route`, showing the member `who`."""
    return f"{route}?{urlencode({'who': who})}" if who else route


VIEWS = (
    View("cast", "/", "Cast", "groups"),
    View("review", "/review", "Review", "slow_motion_video", about_one=True),
    View("rig", "/rig", "Rig", "accessibility_new", about_one=True),
    View("wardrobe", "/wardrobe", "Wardrobe", "checkroom"),
    View("machines", "/machines", "State machines", "account_tree", about_one=True),
    View("playground", "/playground", "Playground", "sports_esports"),
)


def header(session: Session, view: View, member: Member | None) -> None:
    who = member.id if member else None
    with ui.element("header").classes("studio-header"):
        ui.label("npckit").classes("studio-brand")
        with ui.element("nav").classes("studio-nav"):
            for other in VIEWS:
                with ui.link(target=address(other.route, who)) as link:
                    ui.icon(other.icon)
                    ui.label(other.title)
                link.props["aria-label"] = other.title
                if other is view:
                    link.props("aria-current=page")
        if view.about_one:
            _picker(session, view, who)
        _status(session)
    _failures(session)


def _picker(session: Session, view: View, who: str | None) -> None:
    def names() -> dict[str, str]:
        return {member.id: member.name for member in session.workspace.members.values()}

    def go(chosen: str | None) -> None:
        if chosen and chosen != who:
            ui.navigate.to(address(view.route, chosen))

    def refresh() -> None:
        if names() != picker.options:
            picker.set_options(names())
        picker.set_visibility(bool(picker.options))

    picker = ui.select(names(), value=who, with_input=True, on_change=lambda e: go(e.value))
    picker.classes("studio-picker w-48").props('aria-label="Who is shown"')
    refresh()
    session.on_change(refresh)


def _status(session: Session) -> None:
    workspace = session.workspace
    with ui.element().classes("studio-status"):
        doing = ui.label().classes("soft truncate").props("role=status")
        spinner = ui.spinner(size="16px").classes("flex-none")
        if not session.can_write:
            chip("warn", "Read-only").tooltip(READ_ONLY)
        ui.icon("folder_open", size="16px").classes("studio-place soft pl-2")
        place = ui.label("Demo cast" if workspace.is_demo else workspace.path.name)
        place.classes("studio-place soft truncate flex-none max-w-40").tooltip(str(workspace.path))
    bar = ui.linear_progress(show_value=False, size="2px").classes("studio-progress")

    def refresh() -> None:
        progress = workspace.progress
        count = f" ({progress.done + 1} of {progress.total})" if progress.total > 1 else ""
        doing.set_text(progress.message + count if progress.busy else "")
        spinner.set_visibility(progress.busy or session.jobs > 0)
        bar.set_visibility(progress.busy)
        bar.set_value(progress.fraction)

    refresh()
    ui.timer(0.25, refresh)


def _failures(session: Session) -> None:
    dismissed: list[str] = []

    def current() -> list[str]:
        workspace = session.workspace
        failures = [str(workspace.error)] if workspace.error else []
        for member in workspace.members.values():
            if member.error:
                kept = " (showing the last good result)" if member.outdated else ""
                failures.append(f"{member.name}{kept}: {member.error}")
        return [local(failure, workspace.root) for failure in failures]

    def refresh() -> None:
        failures = current()
        dismissed[:] = [failure for failure in dismissed if failure in failures]
        text.set_text("\n".join(failures))
        banner.set_visibility(len(failures) > len(dismissed))

    def dismiss() -> None:
        dismissed[:] = current()
        refresh()

    with ui.element().classes("studio-banner").props("role=alert") as banner:
        ui.icon("error_outline", size="18px", color="negative")
        text = ui.label().classes("studio-failures")
        icon_button("close", "Dismiss", dismiss).props("size=xs")
    refresh()
    session.on_change(refresh)
