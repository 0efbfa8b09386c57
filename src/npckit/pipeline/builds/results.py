"""What `build` returns."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from npckit.checks.results import Gate
from npckit.core.character import Note
from npckit.core.errors import NpckitError
from npckit.storage.manifest import Manifest


@dataclass(frozen=True)
class Outcome:
    """What became of one recipe.

    Attributes:
        status: `built`; `unchanged`, if the last build still holds; `ready`, if a dry run could
            assemble it; `failed`, if a gate failed; `error`, if it could not be built.
        folder: the good build (where it would be, if `ready`), or the failed attempt, if any.
        error: the cause, if the status is `error`.
        gates: as measured on the GLB in `folder`.
        notes: what was guessed or lost.
        edits: what was done to each clip that was changed, by the clip's name.
    """

    name: str
    recipe: Path
    status: Literal["built", "unchanged", "ready", "failed", "error"]
    folder: Path | None = None
    error: NpckitError | None = None
    gates: tuple[Gate, ...] = ()
    notes: tuple[Note, ...] = ()
    edits: Mapping[str, tuple[str, ...]] = field(default_factory=dict, hash=False)

    def to_dict(self) -> dict[str, Any]:
        """As JSON data."""
        return {
            "name": self.name,
            "recipe": str(self.recipe),
            "status": self.status,
            "folder": self.folder and str(self.folder),
            "error": self.error and str(self.error),
            "gates": [gate.to_dict() for gate in self.gates],
            "notes": [vars(note).copy() for note in self.notes],
            "edits": {clip: list(edits) for clip, edits in self.edits.items()},
        }


@dataclass(frozen=True)
class BuildResult:
    """One outcome for each recipe, in the order given. `index` is the page of the whole cast."""

    outcomes: tuple[Outcome, ...]
    index: Path | None = None

    @property
    def passed(self) -> bool:
        """No recipe had an error or failed a gate."""
        return all(outcome.status not in ("failed", "error") for outcome in self.outcomes)

    @property
    def errors(self) -> tuple[NpckitError, ...]:
        """Why recipes could not be built. A failed gate is not among them."""
        return tuple(outcome.error for outcome in self.outcomes if outcome.error)

    def to_dict(self) -> dict[str, Any]:
        """As JSON data: what `npckit build --json` prints."""
        return {
            "passed": self.passed,
            "index": self.index and str(self.index),
            "outcomes": [outcome.to_dict() for outcome in self.outcomes],
        }


def gates_of(manifest: Manifest) -> tuple[Gate, ...]:
    """The gates as its build measured them."""
    return tuple(
        Gate(**{**gate, "position": gate["position"] and tuple(gate["position"])})
        for gate in manifest.to_dict()["gates"]
    )
