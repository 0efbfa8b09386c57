"""What the views see of a workspace. These are snapshots: a change makes new ones."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from npckit.core.errors import NpckitError
from npckit.storage.manifest import CreditRecord

Kind = Literal["character", "prop", "clips"]
Origin = Literal["recipe", "build", "model", "preset", "dropped"]
Status = Literal["waiting", "building", "pass", "warn", "fail", "not_measured", "error"]


@dataclass(frozen=True)
class Figures:
    """What a card says of a member. `height` is in metres; `problems` are one line a gate."""

    height: float | None = None
    triangles: int = 0
    joints: int = 0
    clips: tuple[str, ...] = ()
    problems: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()


@dataclass(frozen=True)
class Member:
    """One character, prop or set of clips.

    Attributes:
        id: unique in the workspace, and the same after a restart.
        source: the model's file, which for a recipe or a build is the built GLB; a preset's pack.
        status: `waiting` or `building`; what the gates found; or `error`, if it could not be made.
            Clips without a mesh are `not_measured`.
        error: why the last try failed. What is shown is then the last good result, if any.
        outdated: what is shown is from before that failure.
        ready: there is something to show, so `Workspace.character` can be asked.
        portrait: the picture's address.
        controller: the state machine that a build fitted to its clips.
        controller_source: the user's own state machine, which its recipe names.
        preset, outfit: what it is dressed as, by itself or by its recipe.
        revision: goes up whenever `Workspace.character`, `checked` or the controller changes.
    """

    id: str
    name: str
    source: Path
    origin: Origin = "model"
    kind: Kind = "character"
    recipe: Path | None = None
    status: Status = "waiting"
    error: NpckitError | None = None
    outdated: bool = False
    ready: bool = False
    credits: tuple[CreditRecord, ...] = ()
    portrait: str | None = None
    controller: Path | None = None
    controller_source: Path | None = None
    preset: str | None = None
    outfit: str | None = None
    figures: Figures | None = None
    revision: int = 0

    @property
    def busy(self) -> bool:
        """Whether a newer result is on its way."""
        return self.status in ("waiting", "building")


@dataclass(frozen=True)
class Progress:
    """The work since the workspace was last idle. `message` says what is being done now."""

    done: int = 0
    total: int = 0
    message: str = ""

    @property
    def busy(self) -> bool:
        """Whether any is left."""
        return self.done < self.total

    @property
    def fraction(self) -> float:
        """From 0 to 1."""
        return self.done / self.total if self.total else 1.0
