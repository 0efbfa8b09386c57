"""From clip events to the effects and sounds that a game plays."""

import os
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import numpy as np

from npckit.core.arrays import Array
from npckit.core.errors import NpckitError, did_you_mean
from npckit.runtime.arguments import require
from npckit.runtime.crowd import Crowd
from npckit.storage.documents import document_of, read_document
from npckit.storage.schema import Table, validate


class _CueRule(Table):
    event: str
    type: str | None = None
    tag: str | None = None
    cue: str | None = None
    effect: str | None = None
    sound: str | None = None
    socket: str | None = None


class _CueRules(Table):
    format_version: Literal[1] = 1
    cues: list[_CueRule]


@dataclass(frozen=True, eq=False)
class Cue:
    """Something for the game to play. `matrix` is float32 [3, 4], from its socket to the world."""

    character: int
    event: str
    effect: str | None
    sound: str | None
    matrix: Array

    @property
    def position(self) -> Array:
        """float32 [3] in the world."""
        return self.matrix[:, 3]


class CueTable:
    """Rules from a TOML or JSON file, or from what one would hold. `muted` leaves out sounds."""

    def __init__(
        self, source: str | os.PathLike[str] | Mapping[str, Any], *, muted: bool = False
    ) -> None:
        require("source", source, str | os.PathLike | Mapping, "a path or a dictionary")
        if isinstance(source, Mapping):
            self._document = document_of(source, Path("cue table"))
        else:
            self._document = read_document(Path(source), cumulative=["cues"])
        rules = enumerate(validate(self._document, _CueRules).cues)
        # The most particular first; among equals the last, so that a file overrides its base.
        self._rules = sorted(
            rules,
            key=lambda p: (p[1].type is None, p[1].tag is None, p[1].cue is None, -p[0]),
        )
        self._marked = any(rule.cue is not None for _, rule in self._rules)
        self.muted = muted

    def rules(self) -> list[dict[str, str | None]]:
        """List the rules in the order in which they are tried."""
        return [rule.model_dump() for _, rule in self._rules]

    def require_sockets(self, name: str, events: Collection[str], sockets: Collection[str]) -> None:
        """Raise if a rule would place a cue of the type `name` at none of `sockets`."""
        open_ = set(events)
        for index, rule in self._rules:
            if rule.event not in open_ or rule.type not in (None, name):
                continue
            if rule.tag is None and rule.cue is None:
                open_.remove(rule.event)
            if rule.socket is not None and rule.socket not in sockets:
                with self._document.at("cues", index, "socket"):
                    hint = did_you_mean(rule.socket, sockets)
                    raise NpckitError(f'{name} has no socket "{rule.socket}"', hint=hint)

    def cues(self, crowd: Crowd) -> list[Cue]:
        """List the cues for the events of the crowd's last step, in their order."""
        require("crowd", crowd, Crowd, "a crowd")
        events = crowd.events
        who, names = events.characters(), np.array(events.names(), dtype=str)
        types = np.array([each.name for each in crowd.appearances])[crowd.appearance[who]]
        open_, found = crowd.alive[who], {}
        marks = np.array([str(e.data.get("cue", "")) for e in events] if self._marked else [], str)
        for index, rule in self._rules:
            rows = np.flatnonzero(open_ & (names == rule.event))
            if rule.cue is not None:
                rows = rows[marks[rows] == rule.cue]
            if rule.type is not None:
                rows = rows[types[rows] == rule.type]
            if rule.tag is not None:
                rows = rows[crowd.has_tag(rule.tag, who=who[rows])]
            open_[rows] = False
            sound = None if self.muted else rule.sound
            if not len(rows) or (rule.effect is None and sound is None):
                continue
            with self._document.at("cues", index, "socket"):
                matrices = (
                    crowd.placements(who=who[rows])
                    if rule.socket is None
                    else crowd.socket(rule.socket, who=who[rows])
                )
            for row, matrix in zip(rows.tolist(), matrices, strict=True):
                found[row] = Cue(int(who[row]), rule.event, rule.effect, sound, matrix)
        return [found[row] for row in sorted(found)]
