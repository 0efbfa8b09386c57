"""A model's clips by original index, and whether they suit a skeleton."""

import os
from collections.abc import Mapping, Sequence
from functools import cached_property
from types import MappingProxyType
from weakref import WeakKeyDictionary

from npckit.core.agreement import disagreement
from npckit.core.character import Character
from npckit.core.clip import Clip
from npckit.core.errors import NpckitError
from npckit.core.facing import HALF_TURN, faces_back
from npckit.core.skeleton import Skeleton
from npckit.core.transform import transform
from npckit.formats import load
from npckit.reactions.table import Table
from npckit.runtime.arguments import integer, require
from npckit.runtime.cast import Cast
from npckit.runtime.clip_libraries import library_digest
from npckit.storage.files import read_bytes, sha256

_AGAIN = "run `npckit reactions` again"


class Library:
    """Read once, and installed into any number of characters and crowds."""

    def __init__(
        self,
        source: Table | Character | str | os.PathLike[str],
        *,
        indices: Sequence[int] | None = None,
    ) -> None:
        """`source` is a table or its file; or a character, whose clips get `indices` or 0, 1..."""
        kinds = Table, Character, str, os.PathLike
        require("source", source, kinds, "a table, its file or a character")
        if isinstance(source, Character):
            self.name, self._skeleton = source.name, source.skeleton
            self._clips = _numbered(source, indices)
        elif indices is None:
            table = source if isinstance(source, Table) else Table.load(source)
            self.name, (self._skeleton, self._clips) = table.model, _read(table)
        else:
            raise NpckitError("a table has its own indices", place="indices", hint="leave them out")
        self._faces_back = isinstance(source, Character) and faces_back(source)
        # A game installs at each spawn, and working these out would cost it a frame each time.
        self._digest = library_digest(self._skeleton, self._clips)
        self._verdicts: WeakKeyDictionary[Skeleton, str | None] = WeakKeyDictionary()

    @property
    def clips(self) -> Mapping[int, Clip]:
        """By original index. Entries that no prefix asked for are left out."""
        return MappingProxyType(self._clips)

    @cached_property
    def _turned(self) -> "Library":
        rig = Character(self.name, self._skeleton, clips=tuple(self._clips.values()))
        return Library(transform(rig, rotation=HALF_TURN), indices=list(self._clips))

    def __repr__(self) -> str:
        return f"Library({self.name!r}, {len(self.clips)} clips)"


def facing_with(library: Library, cast: Cast, appearance: int) -> Library:
    """Turn `library` to suit an appearance, where `facing_as` would turn a character."""
    if cast.turned or library._faces_back:
        for each in (library, library._turned):
            if objection(each, cast.rig(appearance), united=cast.varied) is None:
                return each
    return library


def objection(library: Library, skeleton: Skeleton, *, united: bool) -> str | None:
    """Why `library` cannot play on `skeleton`, or None. A `united` one has others' bones too."""
    if not library.clips:
        return "the library has no clips"
    if skeleton not in library._verdicts:
        library._verdicts[skeleton] = _difference(library._skeleton, skeleton, united)
    return library._verdicts[skeleton]


def _difference(own: Skeleton, skeleton: Skeleton, united: bool) -> str | None:
    # Agreement alone lets either rig have bones of its own, as a body and its cape do.
    pairs = ("character", own, skeleton), ("library", skeleton, own)
    for lacking, a, b in pairs[:1] if united else pairs:
        for name, helper in zip(a.names, a.helpers, strict=True):
            if not helper and name not in b.indices:
                return f'the {lacking} has no joint "{name}"'
    return disagreement(own, skeleton)


def _numbered(character: Character, indices: Sequence[int] | None) -> dict[int, Clip]:
    count = len(character.clips)
    require("indices", indices, Sequence | None, "a list of numbers")
    numbers = range(count) if indices is None else [integer("indices", i) for i in indices]
    if not len(set(numbers)) == len(numbers) == count:
        hint = f"give {count} different numbers"
        raise NpckitError("each clip needs an index of its own", place="indices", hint=hint)
    return dict(zip(numbers, character.clips, strict=True))


def _read(table: Table) -> tuple[Skeleton, dict[int, Clip]]:
    file = table.library_path
    if file is None:
        return Skeleton.create(), {}
    if table.library_sha256 not in (None, sha256(read_bytes(file))):
        raise NpckitError("this is not the file that its table describes", file=file, hint=_AGAIN)
    character = load(file)
    by_name = {clip.name: clip for clip in character.clips}
    wanted = {entry.index: entry.clip for entry in table if entry.clip is not None}
    if missing := [name for name in wanted.values() if name not in by_name]:
        raise NpckitError(f'it lacks the clip "{missing[0]}" of its table', file=file, hint=_AGAIN)
    return character.skeleton, {index: by_name[name] for index, name in wanted.items()}
