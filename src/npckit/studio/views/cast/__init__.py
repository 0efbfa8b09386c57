"""Cast: everyone in the workspace, with a portrait, a status and credits."""

from npckit.studio.session import Session
from npckit.studio.views.cast.gallery import Gallery
from npckit.studio.workspace import Member


def open_page(session: Session, member: Member | None) -> None:
    """The gallery, with `member` chosen."""
    session.on_change(Gallery(session, member).refresh)
