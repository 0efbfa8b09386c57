"""Files dropped anywhere on a page become members of the cast."""

from nicegui import events, ui

from npckit.core.errors import NpckitError
from npckit.studio.frame.header import VIEWS, View, address
from npckit.studio.session import READ_ONLY, Session
from npckit.studio.workspace import drops

CHOOSE_FILES = "() => window.dispatchEvent(new Event('studio-choose-files'))"
"""A `js_handler` that opens the file dialog, in place of a drop."""


class Dropper(ui.upload, component="dropping.js"):
    """Covers the page while files are dragged over it, and uploads them together."""

    def __init__(self, session: Session, view: View) -> None:
        super().__init__(on_multi_upload=self._received)
        self._session, self._view = session, view
        self.props.update(limit=drops.LIMIT, most=drops.MOST_FILES, allowed=session.can_write)
        self.on("refused", self._refused)

    async def _received(self, event: events.MultiUploadEventArguments) -> None:
        session = self._session
        session.require_write()
        files = {file.name: await file.read() for file in event.files}
        if len(files) < len(event.files):
            raise drops.same_names()
        first, *_ = await session.work(session.workspace.drop, files)
        if self._view in VIEWS[:2]:
            ui.navigate.to(address(self._view.route, first.id))
        else:  # leaving an editor would lose what is not saved
            ui.notify(f"{first.name} was added to the cast")

    def _refused(self, event: events.GenericEventArguments) -> None:
        errors = {
            "token": NpckitError("this page is read-only", hint=READ_ONLY),
            "size": drops.too_large(),
            "folder": NpckitError(
                "a folder cannot be dropped", hint="drop the files in it, or start the studio on it"
            ),
        }
        failed = NpckitError("the files could not be sent", hint="drop them again")
        self._session.report(errors.get(str(event.args), failed))
