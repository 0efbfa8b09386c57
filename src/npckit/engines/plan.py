"""What an export holds, as plain data. An engine is a function from a `Plan` to its `Files`.

Only an `id` is safe in a path or in code. Every name comes from a user's file, and must stay text.
"""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from typing import Any, Literal, TypeAlias

from npckit.core.character import Axis, Character, Note, Socket
from npckit.core.clip import Event, Kind
from npckit.core.mesh import Mesh
from npckit.statemachine import Machine

# By path below the export's folder, with forward slashes.
Files: TypeAlias = dict[str, bytes]


@dataclass(frozen=True)
class ClipPlan:
    """One animation of a model, with nothing left to guess.

    Attributes:
        speed: metres a second over the ground, along `direction` (x, z); 0 if it covers none.
        floors: metres, at even times with both ends: how low its soles are, or 0 if not sunk.
        copy_of: the clip of which this is a copy less its root motion, made for a gait.
    """

    name: str
    duration: float
    loop: bool
    kind: Kind
    speed: float
    direction: tuple[float, float] | None
    events: tuple[Event, ...]
    floors: tuple[float, ...]
    copy_of: str | None = None


@dataclass(frozen=True)
class Member:
    """A clip in a gait. After `c` cycles it is at `frac(offset + c * share)` of its duration.

    An idle has a `pace` and a `share` of 0, and keeps its own time.
    """

    clip: str
    pace: float
    offset: float
    share: float


@dataclass(frozen=True)
class Knot:
    """At `pace` metres a second a cycle of a gait covers `length` metres.

    `level` is an index into the members, whose fraction is the weight of the next one.
    """

    pace: float
    length: float
    level: float


@dataclass(frozen=True)
class Gait:
    """How `speed` blends and paces clips; both tuples are slowest first.

    Between knots, length and level are linear in the pace; past the last, both stay. It makes
    `pace / length` cycles a second, and at a length of 0 as many as at the next knot. If no member
    covers ground there is only one, and there are no knots.
    """

    members: tuple[Member, ...]
    knots: tuple[Knot, ...]


@dataclass(frozen=True)
class Mask:
    """Where a tint applies to the GLB's material number `material`; see docs/tint.md.

    It replaces the base colour `texture`, or else the `vertices`' colours with the factor.
    `meshes` are those that have the material.
    """

    material: int
    replaces: Literal["texture", "vertices"]
    uv_set: int
    meshes: tuple[Mesh, ...] = field(repr=False)


@dataclass(frozen=True)
class SkinInfluence:
    """One joint's share of a sole's vertex: `weight` times the `point` in the joint's space."""

    joint: int
    point: tuple[float, float, float]
    weight: float


@dataclass(frozen=True, eq=False)
class Model:
    """One GLB, which all who differ only in tint share.

    Attributes:
        id: that of the first who uses it, whose tint is baked in.
        character: what `glb` holds. Joint `j` is its node `j`, and clip `c` its animation `c`.
        height: in metres.
        soles: the vertices that can be a foot's lowest, by which the runtime lifts a blend.
    """

    id: str
    glb: bytes = field(repr=False)
    character: Character
    facing: Axis
    height: float
    clips: tuple[ClipPlan, ...]
    sockets: tuple[Socket, ...]
    masks: tuple[Mask, ...]
    soles: tuple[tuple[SkinInfluence, ...], ...]

    def to_dict(self) -> dict[str, Any]:
        """As JSON data, without the files."""
        return {
            "id": self.id,
            "facing": self.facing,
            "height": self.height,
            "clips": [asdict(clip) for clip in self.clips],
            "sockets": [asdict(socket) for socket in self.sockets],
            "masks": [{"material": m.material, "replaces": m.replaces} for m in self.masks],
            "soles": [[asdict(each) for each in vertex] for vertex in self.soles],
        }


@dataclass(frozen=True, eq=False)
class Actor:
    """One character of the export.

    Attributes:
        id: ASCII letters, digits and `_`, with a letter first; unique in any letter case.
        tint: `#rrggbb` in sRGB, to lay over the model through its masks.
        portrait: a PNG.
        controller: fitted to the model's clips. None if there is nothing to play.
        gaits: by the name of each state that has a `blend`.
        credits: the build's CREDITS.md.
    """

    id: str
    name: str
    model: Model
    tint: str | None
    portrait: bytes = field(repr=False)
    controller: Machine | None
    gaits: Mapping[str, Gait]
    credits: bytes | None = field(repr=False)

    def to_dict(self) -> dict[str, Any]:
        """As JSON data, without the files. A state lists all its ways out, in the order tried."""
        data = {"id": self.id, "name": self.name, "model": self.model.id, "tint": self.tint}
        return {**data, "controller": self.controller and self._controller(self.controller)}

    def _controller(self, machine: Machine) -> dict[str, Any]:
        states = [
            {
                "name": name,
                "clip": state.clip,
                "gait": asdict(self.gaits[name]) if state.blend else None,
                "loop": bool(state.loop),
                "fade": state.fade,
                "transitions": [
                    {**asdict(way), "polled": way.polled, "any": rank < len(machine.any)}
                    for rank, way in enumerate(machine.ways_out(name))
                ],
            }
            for name, state in machine.states.items()
        ]
        return {
            "initial": machine.initial,
            "interval": machine.interval or 0.0,
            "parameters": [{"name": name, **asdict(p)} for name, p in machine.parameters.items()],
            "events": list(machine.events),
            "states": states,
        }


@dataclass(frozen=True, eq=False)
class Plan:
    """All of an export, and what was guessed or lost in planning it."""

    actors: tuple[Actor, ...]
    models: tuple[Model, ...]
    notes: tuple[Note, ...] = ()
