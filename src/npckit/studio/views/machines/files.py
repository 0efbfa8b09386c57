"""The state machines that can be opened, and one of them while it is being edited."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from npckit.core.errors import NpckitError
from npckit.runtime import controllers
from npckit.statemachine import CONTROLLER
from npckit.statemachine.drafts import Draft
from npckit.statemachine.sketches import Sketch, table_at
from npckit.storage.documents import SUFFIXES, read_document
from npckit.storage.files import files_in, read_bytes, relative
from npckit.storage.manifest import MANIFEST
from npckit.storage.text import decode_text
from npckit.studio.workspace import Member, Opened, Workspace
from npckit.studio.workspace.saving import is_inside, opened

Origin = Literal["own", "outside", "built", "shipped"]
Job = Literal["controller", "behavior"]

_LARGEST = 1 << 20  # bytes
_PLAYING = {"clip", "blend", "loop", "fade", "ik", "inertialize", "root_motion", "over"}


@dataclass(frozen=True)
class Entry:
    """A file. Only one's `own` may be overwritten. `named` says that a recipe plays it."""

    path: Path
    label: str
    origin: Origin
    named: bool = False
    member: str | None = None  # whose build wrote it

    def read(self, workspace: Workspace) -> Opened:
        return opened(self.path) if self.origin == "shipped" else workspace.open(self.path)


class Sheet:
    """An entry with its edits. `saved` is the file as it was last read or written."""

    def __init__(self, entry: Entry, saved: Opened) -> None:
        self.entry, self.saved = entry, saved
        self.draft = Draft(entry.path, saved.data)
        self.job = _job(entry, self.draft.sketch)

    @property
    def edited(self) -> bool:
        return self.draft.data != self.saved.data


def entries(workspace: Workspace) -> list[Entry]:
    """Those under the path, those of its recipes and builds, then the shipped. This reads files."""
    root, members = workspace.root, workspace.members.values()
    named = [member.controller_source for member in members if member.controller_source]
    built = {member.controller: member for member in members if member.controller}
    near = files_in(root, SUFFIXES, deep=workspace.path.is_dir())
    found = [file for file in near if is_inside(file, root) and _is_machine(file)]
    listed: dict[Path, Entry] = {}
    for file in (*found, *named, *built):
        label, owner = relative(file, root), built.get(file)
        origin: Origin = "own" if is_inside(file, root) else "outside"
        if owner or (file.name == CONTROLLER and file.with_name(MANIFEST).is_file()):
            label, origin = owner.name if owner else file.parent.name, "built"
        plays = file in named or origin == "built"
        listed[file.resolve()] = Entry(file, label, origin, plays, owner.id if owner else None)
    shipped = files_in(Path(controllers.__file__).parent, (".toml",))
    ordered = sorted(listed.values(), key=lambda entry: (entry.origin == "built", entry.label))
    return [*ordered, *(Entry(file, file.stem, "shipped") for file in shipped)]


def first_entry(listed: list[Entry], member: Member | None) -> Entry:
    """The member's own machine, or its build's, or else the first."""
    wanted = (member.controller_source, member.controller) if member else ()
    return next((entry for path in wanted for entry in listed if entry.path == path), listed[0])


def _is_machine(file: Path) -> bool:
    text = ""
    try:
        if file.stat().st_size > _LARGEST:
            return False
        text = decode_text(read_bytes(file), file)
        if "states" not in text and "extends" not in text:
            return False
        data = read_document(file).data
    except (NpckitError, OSError):
        # One with a slip in it is listed, so that the slip can be seen.
        return bool(re.search(r'^\s*\[(base\.)?states\b|"states"\s*:', text, re.MULTILINE))
    return any(isinstance(t.get("states"), dict) for t in (data, table_at(data, ("base",))))


def _job(entry: Entry, sketch: Sketch) -> Job:
    """A guess, as the format is the same for both."""
    keys = {key for table in sketch.states.values() for key in table}
    if entry.named:
        return "controller"
    return "controller" if keys & _PLAYING and "drive" not in keys else "behavior"
