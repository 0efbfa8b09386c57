"""Review: a member's clips, their gates, and what repair does to them."""

from pathlib import Path

from nicegui import ui

from npckit.studio import frame
from npckit.studio.session import Session
from npckit.studio.views.review.screen import Screen
from npckit.studio.workspace import Member


def open_page(session: Session, member: Member | None) -> None:
    if member is None:
        frame.empty("Nothing to review yet", "Models and finished builds appear here.")
        return
    ui.add_css(Path(__file__).with_name("review.css"))
    screen = Screen(session, member.id, ui.context.client.request.query_params.get("clip"))
    session.on_change(screen.refresh)
    ui.timer(0, screen.refresh, once=True)
