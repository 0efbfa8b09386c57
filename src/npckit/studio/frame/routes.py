"""A route for each view: the header, then the view's own page under it."""

import asyncio
import importlib
import inspect
import logging

from nicegui import ui
from starlette.requests import Request

from npckit.core.errors import NpckitError, did_you_mean
from npckit.studio.frame.dropping import Dropper
from npckit.studio.frame.header import VIEWS, View, header
from npckit.studio.frame.theme import install_theme
from npckit.studio.frame.widgets import empty
from npckit.studio.guard import may_write
from npckit.studio.session import Session, Studio, explained
from npckit.studio.workspace import Member

_log = logging.getLogger("npckit")


def add_pages(studio: Studio) -> None:
    install_theme()
    for view in VIEWS:
        _add(studio, view)


def _add(studio: Studio, view: View) -> None:
    # The first visit imports the view and the library behind it.
    @ui.page(view.route, response_timeout=120)
    async def show(request: Request, who: str | None = None) -> None:
        # Before the header, whose timer has the page sent: its import map needs the view's scripts.
        name = f"npckit.studio.views.{view.name}"
        open_page = (await asyncio.to_thread(importlib.import_module, name)).open_page
        client = ui.context.client
        session = Session(studio, client, can_write=may_write(request.scope))
        member = _chosen(session, view, who)
        ui.page_title(" · ".join([*([member.name] if member else []), view.title, "npckit"]))
        header(session, view, member)
        Dropper(session, view)
        with ui.element().classes("studio-view") as content:
            try:
                if view.about_one and member:
                    member = await _first_result(session, member)
                if view.about_one and member is None:
                    _await_member(session, view, who)
                if view.about_one and member is None and who:
                    hint = did_you_mean(who, session.workspace.members)
                    empty(f'There is no "{who}" here', hint, icon="person_off")
                elif inspect.iscoroutinefunction(open_page):
                    await client.connected()  # the header shows while it works
                    if not client.is_deleted:
                        await open_page(session, member)
                else:
                    open_page(session, member)
            except Exception as error:  # noqa: BLE001 (one view's failure leaves the rest usable)
                if not isinstance(error, NpckitError):
                    _log.exception("the view %s failed", view.name)
                if not client.is_deleted:
                    problem = explained(error)
                    content.clear()
                    empty(problem.headline, problem.hint or "", icon="error_outline")
        content.props("data-ready")


def _chosen(session: Session, view: View, who: str | None) -> Member | None:
    """The member named `who`; unnamed, a view that needs one takes the first character."""
    members = session.workspace.members
    if who or not view.about_one:
        return members.get(who or "")
    return min(members.values(), key=lambda member: member.kind != "character", default=None)


async def _first_result(session: Session, member: Member) -> Member | None:
    """`member` once it has something to show, or has failed; None if it went away meanwhile."""
    client, changed = ui.context.client, asyncio.Event()
    session.on_change(changed.set)
    client.on_delete(changed.set)
    waiting = None
    while (now := session.workspace.members.get(member.id)) and now.busy and not now.ready:
        if waiting is None:
            session.workspace.hurry(now)
            waiting = empty(f"Preparing {now.name}", "It appears here when ready.", icon=None)
            await client.connected()
        else:
            await changed.wait()
            changed.clear()
        if client.is_deleted:
            raise asyncio.CancelledError
    if waiting is not None:
        waiting.delete()
    return now


def _await_member(session: Session, view: View, who: str | None) -> None:
    """Load the page again once it has someone to show, as when a recipe is added."""

    def look() -> None:
        if _chosen(session, view, who):
            ui.navigate.reload()

    session.on_change(look)
