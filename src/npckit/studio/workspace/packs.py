"""The workspace's part pack, read again when its files change."""

from pathlib import Path

from npckit.core.errors import NpckitError
from npckit.studio.workspace.survey import Entry
from npckit.studio.workspace.watching import Stamp, stamps
from npckit.wardrobe import Pack


class LivePack:
    """`pack` is the last that could be read, and `error` says why a newer one could not."""

    def __init__(self) -> None:
        self.pack: Pack | None = None
        self.error: NpckitError | None = None
        self.revision = 0
        self._folder: Path | None = None
        self._stamps: dict[Path, Stamp | None] = {}

    def follow(self, folder: Path | None) -> bool:
        """Have the pack in `folder` as it is now. Whether that changed anything."""
        now = stamps(folder) if folder else {}
        if (folder, now) == (self._folder, self._stamps):
            return False
        # A pack that had faults from the start has no good state to keep.
        sound = self.pack and all(finding.level != "error" for finding in self.pack.findings)
        try:
            if self.pack and sound and folder == self._folder:
                self.pack.reload()
            else:
                self.pack = Pack(folder) if folder else None
            self.error = None
            self.revision += 1
        except NpckitError as error:
            self.error = error
        self._folder, self._stamps = folder, now
        return True

    def entries(self) -> list[Entry]:
        """One for each preset."""
        if self.pack is None:
            return []
        root = self.pack.roots[0]
        return [Entry(id, id.partition(":")[2], "preset", root, id) for id in self.pack.presets]
