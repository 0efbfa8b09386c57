"""The settings of a crowd's IK, as plain data."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from pydantic import Field

from npckit.core.errors import NpckitError
from npckit.storage.documents import document_of
from npckit.storage.schema import Table, validate


class IKSettings(Table):
    """Lengths are those of a character at scale 1, except for `far`."""

    ray_rate: float | None = Field(default=None, gt=0, le=1000)
    """Times a second that a character casts its rays; none for every step."""
    smoothing: float = Field(default=0.05, ge=0, le=10)
    """The half-life in seconds with which feet and body follow a change in the ground."""
    dead_zone: float = Field(default=0.003, ge=0, le=1)
    """Metres by which a foot, or the ground under it, may move before the foot answers."""
    ray_length: float = Field(default=0.75, gt=0, le=100)
    """How far above and below a character there can be ground, in heights of its hips."""
    max_tilt: float = Field(default=45.0, ge=0, le=80)
    """Degrees. A foot does not tilt to ground that is steeper."""
    foot_lock: float = Field(default=0.0, ge=0, le=1)
    """How far from its clip a planted foot is held at its place, in heights of the hips."""
    fade: float = Field(default=0.25, ge=0, le=60)
    """Seconds in which a weight goes from 0 to 1, or back."""
    turn_rate: float = Field(default=360.0, gt=0, le=1e6)
    """Degrees a second at which an arm or a head can follow its target."""
    look_yaw: float = Field(default=70.0, ge=0, le=170)
    """Degrees that a head may turn to either side."""
    look_pitch: float = Field(default=40.0, ge=0, le=85)
    """Degrees that a head may turn up or down."""
    budget: int | None = Field(default=None, ge=0)
    """How many characters get IK, nearest to the focus first; none for all."""
    far: float | None = Field(default=None, ge=0, le=1e9)
    """Metres from the focus beyond which a character is posed less often; none for nobody."""
    far_rate: float = Field(default=10.0, gt=0, le=1000)
    """Times a second that a far character is posed."""

    def changed(self, changes: Mapping[str, Any]) -> "IKSettings":
        """Return these settings with `changes`, checked as a whole."""
        if not isinstance(changes, Mapping):
            hint = 'give a table, such as {"ray_rate": 5}'
            raise NpckitError(f"a {type(changes).__name__} is not IK settings", hint=hint)
        data = {**self.model_dump(), **changes}
        return validate(document_of(data, Path("IK settings")), IKSettings)
