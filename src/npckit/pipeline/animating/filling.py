"""Filling the slots of a move set: with an artist's take, a clip made from a gait, or a new one."""

import logging
from collections.abc import Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace

from npckit.anatomy.classify import renamed
from npckit.checks.registry import GATES
from npckit.checks.results import FAILED
from npckit.core.character import Character, Note
from npckit.core.clip import Clip
from npckit.core.errors import NpckitError
from npckit.motion.adopt import Adoption
from npckit.motion.derive import DERIVED, derive
from npckit.motion.finish.repair import RepairOptions
from npckit.motion.generate.settings import Settings
from npckit.motion.library.index import PACKS, Take
from npckit.motion.library.own import MODEL
from npckit.motion.library.suiting import at_natural_pace, off_the_ground
from npckit.pipeline.animating.proving import BURIED, proven
from npckit.pipeline.animating.shelf import Shelf
from npckit.pipeline.animating.slots import Slot
from npckit.pipeline.checking import limits_for
from npckit.pipeline.fixing import finish
from npckit.pipeline.generating import with_generated, with_speeds

# What these find in the model's own take is its artist's choice.
_POSES = ("stretch", "penetration", "balance")
_ALOFT = ("Fly", "Glide", "Swim")
# The tags of takes that are lifted off the ground. A person swims below it.
_AFLOAT = {"flying", "tailfin"}

_log = logging.getLogger("npckit")


class Filling:
    """Makes clips for `character`. One that has a slot's name already is left to fill it.

    Attributes:
        kept: those clips of its own, by name.
        clips: all that are done. The kept ones that others are made from are repaired here.
        takes: what each clip that is an artist's was made from.
        tried: for each name, what was tried and why it would not do.
        notes: on the generated clips.
    """

    def __init__(
        self,
        character: Character,
        shelf: Shelf,
        settings: Settings,
        limits: Mapping[str, float],
        kept: Iterable[Clip],
    ) -> None:
        self._bare = replace(character, clips=(), notes=())
        self._character, self._shelf = character, shelf
        self._settings, self._limits = settings, limits
        self._adoptions: dict[str, Adoption] = {}
        # Packs in whose Idle the body cannot stand, as a frog cannot in a fox's.
        self._unsuited: set[str] = set()
        self.kept = {clip.name: clip for clip in kept}
        self.clips = dict(self.kept)
        self.takes: dict[str, Take] = {}
        self.tried: dict[str, list[str]] = {}
        self.notes: list[Note] = []

    def fill(self, slots: Sequence[Slot]) -> None:
        """Fill Idle, in whose pose others start; then the rest; then those made from a gait."""
        if not self._open(slots):
            return
        self._mend_groundwork(slots)
        later = [slot for slot in slots if slot.name in DERIVED and not slot.pinned]
        first = [slot for slot in slots if slot.name == "Idle"]
        for group in (first, [slot for slot in slots if slot not in (*first, *later)]):
            self._borrow(group)
            self._generate([slot.name for slot in self._open(group) if not slot.pinned])
        self._borrow([replace(slot, takes=self._in_style(slot)) for slot in later])
        self._derive([slot.name for slot in self._open(later)])
        self._state_speeds()

    def _mend_groundwork(self, slots: Sequence[Slot]) -> None:
        """Repair the kept Idle and gaits, so that what is made from them does not sink or slide."""
        gaits = {DERIVED[slot.name] for slot in self._open(slots) if slot.name in DERIVED}
        wishes = {name: RepairOptions(root="in_place") for name in self.kept if name in gaits}
        wishes |= {"Idle": RepairOptions()} if "Idle" in self.kept else {}
        if wishes:
            self.clips = {c.name: c for c in finish(self._stage(), wishes, self._limits).clips}

    def _open(self, slots: Iterable[Slot]) -> list[Slot]:
        return [slot for slot in slots if slot.name not in self.clips]

    def _suited(self, slot: Slot) -> tuple[Take, ...]:
        return tuple(take for take in slot.takes if take.pack not in self._unsuited)

    def _in_style(self, slot: Slot) -> tuple[Take, ...]:
        """List the takes of `slot` that are the user's own, or that go with its gait."""
        gait = self.takes.get(DERIVED[slot.name])
        packs = self._shelf.packs
        return tuple(t for t in slot.takes if packs[t.pack].file or (gait and t.pack == gait.pack))

    def _stage(self, new: Iterable[Clip] = ()) -> Character:
        return replace(self._bare, clips=(*self.clips.values(), *new))

    def _borrow(self, slots: Sequence[Slot]) -> None:
        slots = [s if s.pinned else replace(s, takes=self._suited(s)) for s in slots]
        for rank in range(max((len(slot.takes) for slot in slots), default=0)):
            takes = {s.name: s.takes[rank] for s in self._open(slots) if rank < len(s.takes)}
            drafts = {name: clip for name, t in takes.items() if (clip := self._adopt(name, t))}
            if not drafts:
                continue
            wishes = dict.fromkeys(drafts, RepairOptions())
            pinned = {slot.name for slot in slots if slot.pinned}
            paced = [n for n in drafts if n not in pinned and takes[n].pack in PACKS]
            stage = finish(self._stage(drafts.values()), wishes, self._limits, dispensable=paced)
            labels = {name: f"{takes[name].pack}/{takes[name].name}" for name in drafts}
            excused = {name: self._excuses(takes[name], name in pinned) for name in drafts}
            flying = [name for name in paced if _AFLOAT.intersection(takes[name].tags)]
            stage = off_the_ground(at_natural_pace(stage, paced), flying)
            faults = self._keep(stage, labels, excused)
            if BURIED in faults.get("Idle", ()) and takes["Idle"].pack in PACKS:
                self._unsuited.add(takes["Idle"].pack)
            self.takes |= {name: takes[name] for name in drafts if name in self.clips}

    def _excuses(self, take: Take, pinned: bool) -> Collection[str]:
        # A take that the user names is wanted as its artist made it, as from `merge`.
        if pinned:
            return (*GATES, BURIED)
        if take.pack == MODEL:
            return (*_POSES, BURIED)
        aloft = "swimming" in take.tags or take.role in _ALOFT
        return (BURIED,) if aloft else ()

    def _adopt(self, name: str, take: Take) -> Clip | None:
        if (source := self._shelf.source(take.pack)) is None:
            self._failed(name, f"{take.pack}/{take.name}", "its pack is missing")
            return None
        clip = source.clip(take.name)
        clip = replace(clip, loop=True) if "loop" in take.tags else clip
        if take.pack != MODEL:
            if take.pack not in self._adoptions:
                # With Idle, whose pose holds the limbs that the source lacks.
                known = {c.name: c for c in self._character.clips} | self.clips
                target = replace(self._character, clips=tuple(known.values()))
                self._adoptions[take.pack] = Adoption(source, target)
            try:
                clip = self._adoptions[take.pack].adopt(clip)
            except NpckitError as error:
                self._failed(name, f"{take.pack}/{take.name}", error.cause)
                return None
        return renamed(self._bare, clip, name)

    def _generate(self, names: Sequence[str]) -> None:
        if not (names := [name for name in names if name in self._settings.clips]):
            return
        try:
            wanted = replace(self._settings, clips=tuple(names))
            stage = with_generated(self._stage(), wanted, self._limits)
        except NpckitError as error:
            for name in names:
                self._failed(name, "generated", error.cause)
            return
        self._keep(stage, dict.fromkeys(names, "generated"), dict.fromkeys(names, (BURIED,)))
        said = (n for n in stage.notes if n.id != FAILED and n.where in (None, *self.clips))
        self.notes += said

    def _state_speeds(self) -> None:
        """Give borrowed flights and swims, which no footfall paces, the generator's speeds."""
        names = (n for n in _ALOFT if n in self.takes and n in self._settings.clips)
        if unpaced := tuple(name for name in names if not self.clips[name].speed):
            with suppress(NpckitError):
                settings = replace(self._settings, clips=unpaced)
                clips = (self.clips[name] for name in unpaced)
                paced = with_speeds(self._bare, clips, settings, self._limits)
                self.clips |= {clip.name: clip for clip in paced}

    def _derive(self, names: Sequence[str]) -> None:
        for name in names:
            if lacking := next((n for n in ("Idle", DERIVED[name]) if n not in self.clips), None):
                self._failed(name, "derived", f"there is no {lacking}")
        if not (names := [n for n in names if {"Idle", DERIVED[n]} <= self.clips.keys()]):
            return
        _log.info("deriving %d clips from the gaits", len(names))
        for gentle in (False, True):
            stage = derive(
                self._stage(), names, limits_for(self._bare, self._limits), gentle=gentle
            )
            made = {clip.name for clip in stage.clips}
            for name in set(names) - made:
                self._failed(name, "derived", f"its {DERIVED[name]} has no steps to make it from")
            labels = dict.fromkeys(names, "in short steps" if gentle else "derived")
            faults = self._keep(stage, {name: labels[name] for name in names if name in made})
            if not (names := [name for name in faults if faults[name]]):
                break

    def _keep(
        self,
        stage: Character,
        labels: Mapping[str, str],
        excused: Mapping[str, Collection[str]] = {},
    ) -> Mapping[str, Collection[str]]:
        """Take those clips of `stage` that pass. `labels` say where each new one is from.

        Returns the ids of each one's faults.
        """
        if not labels:
            return {}
        stage, faults = proven(
            stage, {name: excused.get(name, ()) for name in labels}, self._limits
        )
        for name, label in labels.items():
            if faults[name]:
                self._failed(name, label, ", ".join(faults[name].values()))
            else:
                self.clips[name] = stage.clip(name)
        return faults

    def _failed(self, name: str, label: str, why: str) -> None:
        self.tried.setdefault(name, []).append(f"{label}: {why}")
