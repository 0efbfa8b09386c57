"""The Playground view: forty of the cast on slopes and stairs."""

from npckit.studio.session import Session
from npckit.studio.views.playground.page import PlaygroundPage
from npckit.studio.workspace import Member


async def open_page(session: Session, member: Member | None) -> None:
    """In a cast too large for all to take part, `member` does."""
    playground = await session.work(lambda: session.playground)
    view = PlaygroundPage(session, playground, member.id if member else None)
    session.on_change(view.refresh)
    await view.refresh()
