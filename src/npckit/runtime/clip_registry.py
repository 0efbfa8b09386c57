"""The clip registry: names, and the baked clips or gaits ("moves") they mean to each appearance."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Literal, TypeAlias

import numpy as np

from npckit.anatomy.classify import read_clip
from npckit.anatomy.contact import Contact
from npckit.anatomy.kinds import idle_clip
from npckit.core.arrays import Array
from npckit.core.character import Character, Note
from npckit.core.clip import Clip, Kind
from npckit.core.errors import NpckitError, located
from npckit.core.finite import require_finite
from npckit.core.skeleton import Skeleton
from npckit.runtime import baking, gaits
from npckit.runtime.arguments import integer, number, require
from npckit.runtime.bank import Bank, ClipRows
from npckit.runtime.cast import Cast
from npckit.runtime.controllers import roles
from npckit.runtime.records import KNOT, MEMBER, MOVE
from npckit.runtime.soles import Soles

Form: TypeAlias = Literal["plain", "additive", "gait", "installed"]
# A form, then (source, index of the clip, stated pace) for each clip. The rest pose has none.
# What is installed has the number of its library and its index there: see `clip_libraries`.
Key: TypeAlias = tuple[Form, tuple[tuple[int, int, float | None], ...]]

NO_NAME = -1
REST: Key = ("plain", ())


class ClipRegistry:
    """Bakes each move when it is first asked for.

    Attributes:
        names: of all clips and gaits; the index of a name never changes.
        keys: what each row of `moves` was made from. Move 0 is the rest pose, and so is
            any other row that is free.
        notes: what was guessed or lost on the way.
    """

    def __init__(self, cast: Cast) -> None:
        clips = [clip for source in cast.sources for clip in source.clips]
        self.cast, self.soles = cast, Soles.of(cast.body, clips)
        self.bank = Bank(cast.skeleton, self.soles)
        self.names: list[str] = []
        self.gaits: dict[str, tuple[tuple[str, float | None], ...]] = {}
        self.notes: list[Note] = []
        self.keys: list[Key] = []
        self.moves: Array = np.zeros(0, MOVE)
        self._knots: Array = np.zeros(0, KNOT)
        self._members: Array = np.zeros(0, MEMBER)
        self._indices: dict[str, int] = {}
        self._baked: dict[tuple[Clip | None, str], int] = {}
        self._made: dict[Key, tuple[int, int, int, bool]] = {}
        self._by_appearance: dict[tuple[int, bool], Array] = {}
        for source in cast.sources:
            self.add_names(source)
        self.move(REST)

    @property
    def tables(self) -> tuple[Array, Array, Array, Array]:
        """As the clock's kernels take them."""
        return self.bank.clips, self.moves, self._knots, self._members

    def add_names(self, character: Character) -> None:
        """Add the names of the clips of `character`."""
        for clip in character.clips:
            if clip.name not in self._indices:
                self._name(clip.name)

    def add_gait(self, name: str, clips: Sequence[str | int], paces: Any = None) -> int:
        """Name a blend of `clips` by pace. `paces` has a number or None for each."""
        require("name", name, str, "a name")
        require("clips", clips, Sequence | np.ndarray, "a list of clips")
        stated = [None] * len(clips) if paces is None else np.array(paces, object, ndmin=1).tolist()
        if isinstance(clips, str) or not len(clips) or len(stated) != len(clips):
            cause = "a gait needs a list of clips, and as many paces if it states any"
            raise NpckitError(cause, hint='such as ["Idle", "Walk", "Run"]')
        members = tuple(
            (self.names[self.index(clip)], None if pace is None else number("paces", pace))
            for clip, pace in zip(clips, stated, strict=True)
        )
        if self.gaits.get(name) != members:
            if name in self._indices:
                raise NpckitError(f"a gait cannot be called {name!r}", hint="give it a new name")
            self.gaits[name] = members
            self._name(name)
        return self._indices[name]

    def index(self, clip: str | int) -> int:
        """Resolve an index, or a name in any form that `Character.clip` takes, into `names`."""
        if not isinstance(clip, str):
            if integer("clip", clip) >= len(self.names):
                hint = f"there are {len(self.names)}, which `crowd.clips` lists"
                raise NpckitError(f"there is no clip {clip}", hint=hint)
            return int(clip)
        if clip in self._indices:
            return self._indices[clip]
        everything = Character("crowd", clips=tuple(Clip(name, ()) for name in self.names))
        with located(self.cast.sources[0].source):
            return self._indices[everything.clip(clip).name]

    def idle(self, appearance: int) -> int:
        """Find the name that an appearance plays when it is told nothing; `NO_NAME` for rest."""
        for source in self.cast.lenders(appearance):
            if clip := idle_clip(self.cast.sources[source]):
                return self._indices[clip.name]
        return NO_NAME

    def moves_for(self, name: int, appearances: Array, *, additive: bool = False) -> Array:
        """Look up the move, int32 [n], that each of `appearances` [n] plays for a name's index."""
        known = self._by_appearance.get((name, additive), np.zeros(0, np.int32))
        if lacking := len(self.cast.appearances) - len(known):
            known = np.append(known, np.full(lacking, -1, np.int32))
            self._by_appearance[name, additive] = known
        moves: Array = known[appearances]
        if moves.min(initial=0) < 0:
            for appearance in np.unique(appearances[moves < 0]).tolist():
                known[appearance] = self.move(self._key(name, appearance, additive))
            moves = known[appearances]
        return moves

    def move(self, key: Key) -> int:
        """Return the index in `moves` of `key`, which is baked if it is new."""
        if key not in self.keys:
            record = np.array(self.make(key), MOVE)
            if self.keys.count(REST) > 1:
                free = self.keys.index(REST, 1)
                self.moves[free], self.keys[free] = record, key
            else:
                self.moves = np.append(self.moves, record)
                self.keys.append(key)
        return self.keys.index(key)

    def bake_external(
        self, owner: str, clip: Clip, skeleton: Skeleton, appearance: int
    ) -> tuple[ClipRows, bool]:
        """Bake an outside clip for `appearance`, unstored. Returns its rows, and if it loops."""
        baked = self._frames(owner, clip, skeleton, self.cast.rig(appearance))
        loops = roles.loops(clip)
        if clip.loop is None:
            self._guessed(owner, clip, loops)
        return self.bank.encode(
            clip, baked, self.cast.remove_proportions(baked.poses, appearance)
        ), loops

    def add_baked(self, key: Key, rows: ClipRows, loops: bool) -> None:
        """Have `key` play what `bake_external` gave."""
        self._made[key] = self.bank.add(rows), 0, 0, loops

    def remove_baked(self, keys: Sequence[Key]) -> None:
        """Undo `add_baked`, for keys that nobody plays."""
        self.bank.drop([self._made.pop(key)[0] for key in keys])
        for move in [move for move, key in enumerate(self.keys) if key in keys]:
            self.moves[move], self.keys[move] = self.moves[0], REST

    def renumber(self, keys: Sequence[Key]) -> None:
        """Give the moves their indices in another crowd, whose state is being restored."""
        self.moves = np.array([self.make(key) for key in keys], MOVE)
        self.keys = list(keys)
        self._by_appearance.clear()

    def make(self, key: Key) -> tuple[int, int, int, bool]:
        """Make the MOVE record of `key`, baking it on first use."""
        if key not in self._made:
            form, parts = key
            if not parts:
                self._made[key] = self._bake(0, None, "plain"), 0, 0, False
            elif form == "gait":
                self._made[key] = self._gait(parts)
            else:
                source, clip = parts[0][0], self.clip_of(key)
                index = self._bake(source, clip, form)
                self._made[key] = index, 0, 0, self._loops(source, clip)
        return self._made[key]

    def clip_of(self, key: Key) -> Clip:
        """Return the first clip that `key` names."""
        source, index, _ = key[1][0]
        return self.cast.sources[source].clips[index]

    def _name(self, name: str) -> None:
        self._indices[name] = len(self.names)
        self.names.append(name)

    def _key(self, name: int, appearance: int, additive: bool) -> Key:
        if name == NO_NAME:
            return REST
        members = self.gaits.get(self.names[name])
        form: Form = "gait" if members else "additive" if additive else "plain"
        wanted = members or ((self.names[name], None),)
        return form, tuple((*self.cast.find(clip, appearance), pace) for clip, pace in wanted)

    def note(self, owner: str, note: Note) -> None:
        """Keep `note` under the name of its `owner`, and say it, unless that was done before."""
        note = replace(note, message=f"{owner}: {note.message}")
        if note not in self.notes:
            self.notes.append(note)
            # Every play check bakes clips, and how closely is no news on a terminal.
            level = logging.DEBUG if note.id == "baked" else logging.INFO
            logging.getLogger("npckit").log(level, "%s", note.message)

    def _classify(self, contact: Contact) -> tuple[Kind, bool]:
        if len(contact.body.surface):
            reading, _ = read_clip(contact)
            return reading.kind, reading.loop
        return roles.kind_of(contact.clip) or "free", roles.loops(contact.clip)

    def _loops(self, source: int, clip: Clip) -> bool:
        if clip.loop is not None:
            return clip.loop
        loops = self._classify(self.cast.contact(source, clip))[1]
        self._guessed(self.cast.sources[source].name, clip, loops)
        return loops

    def _guessed(self, owner: str, clip: Clip, loops: bool) -> None:
        said = "a loop" if loops else "no loop"
        message = f'"{clip.name}" is taken to be {said}'
        self.note(owner, Note("loop", message, "guess", where=clip.name))

    def _bake(
        self, source: int, clip: Clip | None, form: str, stride: gaits.Stride | None = None
    ) -> int:
        if (clip, form) in self._baked:
            return self._baked[clip, form]
        character, skeleton = self.cast.sources[source], self.cast.skeleton
        with located(character.source):
            baked = self._frames(character.name, clip, character.skeleton, skeleton)
        poses = stride.in_place(baked.poses, baked.positions, skeleton) if stride else baked.poses
        poses = baking.make_additive(baked, skeleton) if form == "additive" else poses
        self._baked[clip, form] = self.bank.add(self.bank.encode(clip, baked, poses))
        return self._baked[clip, form]

    def _frames(
        self, owner: str, clip: Clip | None, skeleton: Skeleton, target: Skeleton
    ) -> baking.Baked:
        require_finite(skeleton, (), [clip] if clip else [])
        baked = baking.bake(clip, skeleton, target, self.cast.height)
        if clip and baked.error > baking.BOUND * self.cast.height:
            message = f'"{clip.name}" plays up to {baked.error * 1000:.1f} mm off between frames'
            self.note(owner, Note("baked", message, value=baked.error, where=clip.name))
        if clip and any(c.path == "weights" and c.varies for c in clip.channels):
            message = f'a crowd moves joints only, so "{clip.name}" plays without its morphs'
            self.note(owner, Note("morphs", message, where=clip.name))
        return baked

    def stride(self, source: int, index: int, pace: float | None, rank: int) -> gaits.Stride:
        """Measure the stride of clip `index` of `source`, number `rank` of a gait, at `pace`."""
        character = self.cast.sources[source]
        clip = character.clips[index]
        with located(character.source):
            require_finite(character.skeleton, (), [clip])
            contact = self.cast.contact(source, clip)
            pace = clip.speed if pace is None else pace
            if pace is None:
                pace = gaits.measured_pace(contact, self._classify(contact)[0])
                if pace:
                    message = f'"{clip.name}" is taken to go at {pace:.2f} m/s'
                    self.note(character.name, Note("pace", message, "guess", pace, clip.name))
            if pace is None:
                pace = rank * gaits.USUAL_PACE * self.cast.height
                message = f'no feet show the pace of "{clip.name}"; {pace:.2f} m/s stands in for it'
                self.note(character.name, Note("pace", message, "warning", pace, clip.name))
            return gaits.read_stride(contact, pace)

    def _gait(self, parts: Sequence[tuple[int, int, float | None]]) -> tuple[int, int, int, bool]:
        by_pace: dict[float, tuple[gaits.Stride, int]] = {}
        for rank, (source, index, pace) in enumerate(parts):
            stride = self.stride(source, index, pace, rank)
            clip = self.cast.sources[source].clips[index]
            if stride.pace in by_pace:
                message = f'"{clip.name}" is left out of a gait that has a clip of the same pace'
                self.note(self.cast.sources[source].name, Note("pace", message, where=clip.name))
            else:
                form = "plain" if stride.travel is None else "in place"
                by_pace[stride.pace] = stride, self._bake(source, clip, form, stride)
        found = [by_pace[pace] for pace in sorted(by_pace)]
        strides = [stride for stride, _ in found]
        if not strides[-1].pace:
            return found[0][1], 0, 0, True
        knots = np.array(gaits.knots(strides), KNOT)
        knots["level"] += len(self._members)
        members = np.array([(s.offset, s.fraction, clip) for s, clip in found], MEMBER)
        self._members = np.append(self._members, members)
        self._knots = np.append(self._knots, knots)
        return -1, len(self._knots) - len(knots), len(knots), True
