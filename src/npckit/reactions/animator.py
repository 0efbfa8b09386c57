"""The display side: installing libraries into a live crowd, and playing them by original index."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from npckit.core.arrays import Array
from npckit.core.errors import NpckitError
from npckit.reactions.library import Library, facing_with, objection
from npckit.reactions.selection import NO_MATCH
from npckit.runtime.arguments import broadcast, fractions, number, require, speeds
from npckit.runtime.clip_libraries import NONE
from npckit.runtime.crowd import Crowd
from npckit.runtime.playback import Mode
from npckit.runtime.state import Who


@dataclass(frozen=True)
class Installation:
    """`ready`, or else the `reason` why nothing was installed. It is true only if ready."""

    reason: str | None = None

    @property
    def ready(self) -> bool:
        """Whether the clips can be played now."""
        return self.reason is None

    def __bool__(self) -> bool:
        return self.ready


class Animator:
    """Plays the indices that it is given, and never draws. All of its state is in the crowd.

    `who` is as for the crowd. An `index` is one for all, or one for each of `who`.
    """

    def __init__(self, crowd: Crowd) -> None:
        require("crowd", crowd, Crowd, "a crowd")
        self._crowd, self._stage = crowd, crowd._stage
        self._libraries, self._state = self._stage.libraries, self._stage.state

    def install(self, library: Library, *, who: Who = None) -> Installation:
        """Give `who` this library, in place of any other. What they play is not touched."""
        require("library", library, Library, "a `reactions.Library`")
        chosen, cast = self._state.select(who), self._stage.cast
        looks = np.unique(self._state["appearance"][chosen]).tolist() or [0]
        library = facing_with(library, cast, looks[0])
        for look in looks:
            if reason := objection(library, cast.rig(look), united=cast.varied):
                return Installation(reason)
        try:
            self._libraries.install(
                chosen, library.name, library._skeleton, library.clips, library._digest
            )
        except NpckitError as error:
            return Installation(error.headline)
        return Installation()

    def uninstall(self, *, who: Who = None) -> None:
        """Take away their library. What they play or have queued plays on."""
        self._libraries.uninstall(self._state.select(who))

    def holds(self, index: ArrayLike, *, who: Who = None) -> Array:
        """bool [n]: whether each has a library with a clip at `index`."""
        chosen = self._state.select(who, repeats=True)
        held: Array = self._libraries.moves(chosen, _indices("index", index, len(chosen))) != NONE
        return held

    def active(self, *, who: Who = None) -> Array:
        """int32 [n]: the original index of what each plays or fades to; -1 for any other clip."""
        return self._libraries.active(self._state.select(who, repeats=True))

    def play(
        self,
        index: ArrayLike,
        *,
        fade: float = 0.2,
        who: Who = None,
        mode: Mode | None = None,
        speed: ArrayLike = 1,
        phase: ArrayLike | None = None,
    ) -> None:
        """As `Crowd.play`. The `mode` belongs to this use, not to the clip."""
        chosen = self._state.select(who)
        requests = self._requests("index", index, chosen, fade, speed, mode)
        phases = fractions("phase", 0 if phase is None else phase, len(chosen))
        self._stage.playback.play(chosen, requests, phases, restart=phase is not None)

    def queue(
        self,
        index: ArrayLike,
        *,
        fade: float = 0.2,
        who: Who = None,
        mode: Mode | None = None,
        speed: ArrayLike = 1,
    ) -> None:
        """As `Crowd.queue`."""
        chosen = self._state.select(who)
        requests = self._requests("index", index, chosen, fade, speed, mode)
        self._stage.playback.enqueue(chosen, requests)

    def hit(
        self,
        index: ArrayLike,
        *,
        idle: ArrayLike = NO_MATCH,
        who: Who = None,
        cancel: Callable[[Array], object] | None = None,
        fade: float = 0.1,
        speed: ArrayLike = 1,
    ) -> Array:
        """Play `index` from its start and then loop `idle`, where the states allow. Returns who.

        `cancel` is first called with all who are about to be interrupted, if there are any. An
        `index` of -1 passes over that character; an `idle` of -1 goes back to its last loop.
        """
        require("cancel", cancel, Callable | None, "a function")
        chosen, stage = self._state.select(who), self._stage
        hits, idles = _indices("index", index, len(chosen)), _indices("idle", idle, len(chosen))
        rates = speeds(speed, len(chosen))

        def prepare(rows: Array) -> tuple[Array, Array, Array]:
            first = self._requests("index", hits[rows], chosen[rows], fade, rates[rows], "hold")
            first["returns"] = idles[rows] == NO_MATCH
            some = rows[~first["returns"]]
            return first, some, self._requests("idle", idles[some], chosen[some], fade, 1, "loop")

        rows = np.flatnonzero((hits != NO_MATCH) & stage.interruptible(chosen))
        prepared = prepare(rows)  # a wrong index must be found before any skill is cancelled
        if cancel and len(rows):
            libraries = self._state["library"][chosen[rows]]
            cancel(chosen[rows])
            # It may have removed some of them, or put newcomers in their slots.
            rows = rows[self._state["library"][chosen[rows]] == libraries]
            prepared = prepare(rows)
        struck: Array = chosen[rows]
        first, idlers, then = prepared
        stage.playback.play(struck, first, np.zeros(len(struck)), restart=True)
        stage.playback.enqueue(chosen[idlers], then)
        if stage.director:
            stage.director.strike(struck)
        return struck

    def _requests(
        self,
        name: str,
        index: ArrayLike,
        who: Array,
        fade: float,
        speed: ArrayLike,
        mode: Mode | None,
    ) -> Array:
        indices = _indices(name, index, len(who))
        moves = self._libraries.moves(who, indices)
        for row in np.flatnonzero(moves == NONE)[:1]:
            raise self._lacking(name, int(who[row]), int(indices[row]))
        return self._libraries.requests(moves, number("fade", fade), speeds(speed, len(who)), mode)

    def _lacking(self, name: str, character: int, index: int) -> NpckitError:
        held = ", ".join(map(str, self._libraries.indices(character)))
        if not held:
            cause = f"character {character} has no library"
            return NpckitError(cause, place="who", hint="`install` one, and see that it is ready")
        hint = "ask `holds` first, or extract it with `--prefix`"
        return NpckitError(
            f"the library of character {character} has no clip at index {index}, only at {held}",
            place=name,
            hint="-1 means that nothing matched" if index == NO_MATCH else hint,
        )


def _indices(name: str, index: ArrayLike, count: int) -> Array:
    given = broadcast(name, index, count, least=NO_MATCH)
    if np.any(given % 1):
        raise NpckitError("an index is a whole number", place=name, hint="give what was chosen")
    return given.astype(np.int64)
