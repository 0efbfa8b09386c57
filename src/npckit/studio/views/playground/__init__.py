"""The Playground view: forty of the cast on slopes and stairs."""

from npckit.studio.session import Session
from npckit.studio.views.playground.desk import Desk
from npckit.studio.workspace import Member


async def page(session: Session, member: Member | None) -> None:
    """In a cast too large for all to take part, `member` does."""
    playground = await session.work(lambda: session.playground)
    desk = Desk(session, playground, member.id if member else None)
    session.on_change(desk.refresh)
    await desk.refresh()
