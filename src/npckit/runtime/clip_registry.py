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
from npckit.runtime.bands import Band, bands_of
from npckit.runtime.bank import Bank, ClipRows
from npckit.runtime.cast import Cast
from npckit.runtime.controllers import roles
from npckit.runtime.records import BAND, KNOT, MEMBER, MOVE
from npckit.runtime.root_motion import RootPath
from npckit.runtime.soles import Soles

Form: TypeAlias = Literal["plain", "additive", "rooted", "gait", "installed"]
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
        paths: the root motion that is handed to the game, by the index of a clip in the bank.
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
        self.paths: dict[int, RootPath] = {}
        self._bands: Array = np.zeros(0, BAND)
        self._knots: Array = np.zeros(0, KNOT)
        self._members: Array = np.zeros(0, MEMBER)
        self._indices: dict[str, int] = {}
        self._baked: dict[tuple[Clip | None, str], int] = {}
        self._made: dict[Key, tuple[int, int, int, bool]] = {}
        self._by_appearance: dict[tuple[int, Form], Array] = {}
        self._rooted: dict[Clip, RootPath | None] = {}
        for source in cast.sources:
            self.add_names(source)
        self.move(REST)

    @property
    def tables(self) -> tuple[Array, ...]:
        """As the clock's kernels take them."""
        return self.bank.clips, self.moves, self._bands, self._knots, self._members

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

    def moves_for(self, name: int, appearances: Array, form: Form = "plain") -> Array:
        """Look up the move, int32 [n], that each of `appearances` [n] plays for a name's index."""
        known = self._by_appearance.get((name, form), np.zeros(0, np.int32))
        if lacking := len(self.cast.appearances) - len(known):
            known = np.append(known, np.full(lacking, -1, np.int32))
            self._by_appearance[name, form] = known
        moves: Array = known[appearances]
        if moves.min(initial=0) < 0:
            for appearance in np.unique(appearances[moves < 0]).tolist():
                known[appearance] = self.move(self._key(name, appearance, form))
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
                path = self._path(source, clip) if form == "rooted" else None
                index = self._bake(source, path.clip if path else clip, form, carried=bool(path))
                if path:
                    self.paths[index] = path
                self._made[key] = index, 0, 0, self._loops(source, clip)
        return self._made[key]

    def clip_of(self, key: Key) -> Clip:
        """Return the first clip that `key` names."""
        source, index, _ = key[1][0]
        return self.cast.sources[source].clips[index]

    def _name(self, name: str) -> None:
        self._indices[name] = len(self.names)
        self.names.append(name)

    def _key(self, name: int, appearance: int, form: Form) -> Key:
        if name == NO_NAME:
            return REST
        members = self.gaits.get(self.names[name])
        wanted = members or ((self.names[name], None),)
        parts = tuple((*self.cast.find(clip, appearance), pace) for clip, pace in wanted)
        if members:
            return "gait", parts
        stays = form == "rooted" and not self._path(parts[0][0], self.clip_of((form, parts)))
        return "plain" if stays else form, parts

    def _path(self, source: int, clip: Clip) -> RootPath | None:
        if clip not in self._rooted:
            with located(self.cast.sources[source].source):
                require_finite(self.cast.sources[source].skeleton, (), [clip])
                self._rooted[clip] = RootPath.of(self.cast.contact(source, clip))
        return self._rooted[clip]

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

    def _bake(self, source: int, clip: Clip | None, form: str, *, carried: bool = False) -> int:
        """Bake `clip` of `source`, unless that was done. One that is `carried` is on our rig."""
        if (clip, form) in self._baked:
            return self._baked[clip, form]
        character, skeleton = self.cast.sources[source], self.cast.skeleton
        with located(character.source):
            own = skeleton if carried else character.skeleton
            baked = self._frames(character.name, clip, own, skeleton)
        poses = baking.make_additive(baked, skeleton) if form == "additive" else baked.poses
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

    def _stride(self, source: int, index: int, pace: float | None, rank: int) -> gaits.Stride:
        """Measure the stride of clip `index` of `source`, number `rank` of a gait, at `pace`."""
        character = self.cast.sources[source]
        clip = character.clips[index]
        with located(character.source):
            require_finite(character.skeleton, (), [clip])
            contact = self.cast.contact(source, clip)
            if pace is None and not clip.is_gait and gaits.turns_on_the_spot(contact):
                pace = 0.0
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

    def bands(self, parts: Sequence[tuple[int, int, float | None]]) -> list[Band]:
        """Lay out the blend of `parts`, as a `Key` has them."""
        strides = [self._stride(*part, rank) for rank, part in enumerate(parts)]
        bands, hidden = bands_of(strides)
        for (source, _, _), stride in zip(parts, strides, strict=True):
            if stride in hidden:
                name = stride.clip.name
                message = f'"{name}" is left out of a gait that has a clip of the same pace'
                self.note(self.cast.sources[source].name, Note("pace", message, where=name))
        return bands

    def _gait(self, parts: Sequence[tuple[int, int, float | None]]) -> tuple[int, int, int, bool]:
        def baked(stride: gaits.Stride) -> int:
            sources = (
                s for s, index, _ in parts if self.cast.sources[s].clips[index] is stride.clip
            )
            source = next(sources, None)
            return self._bake(source or 0, stride.clip, "plain", carried=source is None)

        bands = self.bands(parts)
        if len(bands) == 1 and not bands[0].high:
            return baked(bands[0].strides[0]), 0, 0, True
        rows = np.zeros(len(bands), BAND)
        for row, band in zip(rows, bands, strict=True):
            for field in ("low", "high", "middle", "reach", "direction", "turn", "steers"):
                row[field] = getattr(band, field)
            row["first_knot"], row["knots"] = len(self._knots), len(band.knots)
            knots = np.array([tuple(knot) for knot in band.knots], KNOT)
            knots["level"] += len(self._members)
            members = np.array([(s.offset, s.fraction, baked(s)) for s in band.strides], MEMBER)
            self._members = np.append(self._members, members)
            self._knots = np.append(self._knots, knots)
        self._bands = np.append(self._bands, rows)
        return -1, len(self._bands) - len(rows), len(rows), True
