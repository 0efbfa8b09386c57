"""State machines: edited as a graph, checked by the library's reader, and run in the runtime."""

from npckit.studio.session import Session
from npckit.studio.views.machines.files import entries
from npckit.studio.views.machines.page import MachinesPage
from npckit.studio.workspace import Member


async def open_page(session: Session, member: Member | None) -> None:
    MachinesPage(session, member, await session.work(entries, session.workspace))
