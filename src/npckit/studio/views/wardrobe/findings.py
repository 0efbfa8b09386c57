"""What `npckit wardrobe lint` says of the pack as it is on disk."""

from pathlib import Path

from nicegui import background_tasks, ui

from npckit.core.errors import NpckitError
from npckit.studio import frame
from npckit.studio.session import Session
from npckit.wardrobe import Pack, lint
from npckit.wardrobe.model import Finding

_MOST_SHOWN = 200


def findings_tab(session: Session, tab: ui.tab) -> None:
    workspace = session.workspace
    with tab:
        badge = ui.badge().props("floating rounded")
        badge.set_visibility(False)
    with ui.element().classes("flex flex-col flex-nowrap gap-3 w-full grow") as box:
        frame.empty("Opening every file", icon=None)
    seen: object = None
    running = False

    def state() -> object:
        return workspace.pack_revision, workspace.error

    async def check() -> None:
        nonlocal seen, running
        try:
            while seen != state() and (pack := workspace.pack):
                seen = state()
                found = await session.work(_linted, pack.roots)
                with box.clear():
                    _show(found, pack.roots[0], badge)
        finally:
            running = False

    def follow() -> None:
        nonlocal running
        if not running and seen != state():
            running = True
            background_tasks.create(check(), name="lint")

    follow()
    session.on_change(follow)


def _linted(roots: tuple[Path, ...]) -> tuple[Finding, ...] | NpckitError:
    """Opened afresh: the workspace keeps the last good pack, which lacks the newest faults."""
    try:
        return lint(Pack(*roots)).findings
    except NpckitError as error:
        return error


def _show(found: tuple[Finding, ...] | NpckitError, root: Path, badge: ui.badge) -> None:
    levels = ["error"] if isinstance(found, NpckitError) else [each.level for each in found]
    errors, warnings = levels.count("error"), levels.count("warning")
    badge.set_text(str(len(levels)))
    badge.props(f"color={'negative' if errors else 'warning'}").set_visibility(bool(levels))
    if isinstance(found, NpckitError):
        frame.problem(found)
        return
    if not found:
        frame.empty("No findings", "Every file of the pack was opened.", icon="task_alt")
        return
    counts = f"{frame.counted(errors, 'error')}, {frame.counted(warnings, 'warning')}"
    ui.label(counts).classes("studio-title")
    for finding in found[:_MOST_SHOWN]:
        file = finding.file.relative_to(root) if finding.file.is_relative_to(root) else finding.file
        with ui.element().classes("wardrobe-finding"):
            frame.chip("fail" if finding.level == "error" else "warn", finding.id)
            ui.label(finding.message)
            ui.label(finding.remedy).classes("soft")
            ui.label(file.as_posix()).classes("soft mono select-all")
    if len(found) > _MOST_SHOWN:
        ui.label(f"npckit wardrobe lint lists the other {len(found) - _MOST_SHOWN}").classes("soft")
