"""State machines: edited as a graph, checked by the library's reader, and run in the runtime."""

from npckit.studio.session import Session
from npckit.studio.views.machines.desk import Desk
from npckit.studio.views.machines.shelf import entries
from npckit.studio.workspace import Member


async def page(session: Session, member: Member | None) -> None:
    Desk(session, member, await session.work(entries, session.workspace))
