"""From a manifest's KEY entries to clip events, and to the rules of a `runtime.CueTable`."""

import json
from collections.abc import Iterable, Sequence
from typing import Any

from npckit.core.clip import Event
from npckit.reactions.table import Key
from npckit.storage.files import sha256

_UNNAMED = "KEY"


class Cues:
    """Gathers one model's rules. `joints` are the names that a BONE may mean."""

    def __init__(self, joints: Sequence[str]) -> None:
        self._joints = {name.casefold(): name for name in joints} | {name: name for name in joints}
        self._rules: list[dict[str, str]] = []
        self.notes: list[str] = []

    def events(self, clip: str, length: float, keys: Iterable[Key]) -> list[Event | None]:
        """The event for each of `keys`, or None. `length` is the clip's, in seconds."""
        return [self._event(clip, length, key) for key in keys]

    def encode(self) -> bytes:
        """The cue table, as it is stored."""
        table = {"format_version": 1, "cues": self._rules}
        return f"{json.dumps(table, indent=2, ensure_ascii=False)}\n".encode()

    def _event(self, clip: str, length: float, key: Key) -> Event | None:
        name = key.name or _UNNAMED
        if key.time is None:
            self.notes.append(f'{clip}: the key "{name}" has no FRAME, so is no event')
            return None
        if not 0 <= key.time <= length + 1e-4:
            self.notes.append(
                f'{clip}: the key "{name}" is at {key.time:.3f} s, outside the clip\'s '
                f"{length:.3f} s, so its event is at the nearer end"
            )
        data: dict[str, Any] = dict(key.attributes)
        stated = {"sound": data.get("SOUND"), "effect": data.get("LAYOUT")}
        if rule := {
            field: str(value) for field, value in stated.items() if value not in (None, "")
        }:
            bone = str(data.get("BONE", ""))
            if joint := self._joints.get(bone) or self._joints.get(bone.casefold()):
                rule["socket"] = joint
            elif bone:
                self.notes.append(f'{clip}: there is no bone "{bone}", so its cue is at the feet')
            # Keys of one name differ in their sounds, so a rule needs more than the name. By
            # content, so that the tables of several models can be laid over one another.
            data["cue"] = sha256(json.dumps(rule).encode())[:12]
            rule = {"event": name, "cue": data["cue"]} | rule
            if rule not in self._rules:
                self._rules.append(rule)
        return Event(name, min(max(key.time, 0.0), length), data)
