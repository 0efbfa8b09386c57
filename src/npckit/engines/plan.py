"""What an export holds, as plain data. An engine is a function from a `Plan` to its `Files`.

Only an `id` is safe in a path or in code. Every name comes from a user's file, and must stay text.
"""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from typing import Any, Literal, TypeAlias

import numpy as np

from npckit.anatomy.masks import Waist
from npckit.core.arrays import Array
from npckit.core.character import Axis, Character, Note, Socket
from npckit.core.clip import Event, Kind
from npckit.core.mesh import Mesh
from npckit.core.skeleton import Pose
from npckit.statemachine import Family, Machine

# By path below the export's folder, with forward slashes.
Files: TypeAlias = dict[str, bytes]


@dataclass(frozen=True)
class ClipPlan:
    """One animation of a model, with nothing left to guess.

    Attributes:
        speed: metres a second over the ground, along `direction` (x, z); 0 if it covers none.
        floors: metres, at even times with both ends: how low its soles are, or 0 if not sunk.
        copy_of: the clip of which this is a copy, in place or in shorter steps.
        in_place: the name of its copy whose `path` is its root motion, if it has any.
        path: as the points of `runtime.root_motion.RootPath`.
        layer: as a layer, it leaves alone what it does not key.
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
    in_place: str | None = None
    path: tuple[tuple[float, ...], ...] = ()
    layer: bool = False


@dataclass(frozen=True)
class Member:
    """A clip in a gait. After `c` cycles it is at `frac(offset + c * share)` of its duration.

    An idle has a `share` of 0, and keeps its own time.
    """

    clip: str
    pace: float
    offset: float
    share: float


@dataclass(frozen=True)
class Knot:
    """At `pace` metres a second a cycle of a band covers `length` metres.

    `level` is an index into the members, whose fraction is the weight of the next one.
    """

    pace: float
    length: float
    level: float


@dataclass(frozen=True)
class Band:
    """A `runtime.bands.Band`; both tuples are slowest first.

    Between knots, length and level are linear in the pace; outside them, both stay. It makes
    `pace / length` cycles a second, and at a length of 0 as many as at the next knot, if any.
    """

    members: tuple[Member, ...]
    knots: tuple[Knot, ...]
    low: float
    high: float
    middle: float
    reach: float
    direction: float
    turn: int
    steers: bool


@dataclass(frozen=True)
class Gait:
    """A blend by velocity: docs/locomotion.md. The first band is the idle's."""

    bands: tuple[Band, ...]


@dataclass(frozen=True)
class Playing:
    """What a state plays: a `clip` of the model, which may be a copy, or else a `gait`.

    A layer has a `mask` with a weight for each joint.
    """

    clip: str | None = None
    gait: Gait | None = None
    mask: tuple[float, ...] | None = None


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
        waist: the joints that twist and lean.
        parts: the joints of each part of the body that a mask can name.
        limbs: what IK works on, from `limbs.limbs_of`.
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
    waist: Waist
    parts: Mapping[str, Sequence[int]]
    limbs: Mapping[str, Any] = field(repr=False)

    def lowest_sole(self, poses: Pose) -> Array:
        """Measure the height [F] in metres of the lowest of the `soles`; infinite with none."""
        ups = self.character.skeleton.model_matrices(poses)[..., 1, :]
        lowest = np.full(len(ups), np.inf)
        for pulls in self.soles:
            height = sum(pull.weight * ups[:, pull.joint] @ (*pull.point, 1) for pull in pulls)
            lowest = np.minimum(lowest, height)
        return lowest

    def to_dict(self) -> dict[str, Any]:
        """As JSON data, without the files."""
        axes = self.waist.axes.round(6).tolist()
        return {
            "id": self.id,
            "facing": self.facing,
            "height": self.height,
            "clips": [asdict(clip) for clip in self.clips],
            "sockets": [asdict(socket) for socket in self.sockets],
            "masks": [{"material": m.material, "replaces": m.replaces} for m in self.masks],
            "soles": [[asdict(each) for each in vertex] for vertex in self.soles],
            "waist": [
                {"joint": joint, "up": up, "lean": lean}
                for joint, (up, lean) in zip(self.waist.joints, axes, strict=True)
            ],
            "parts": self.parts,
        }


@dataclass(frozen=True, eq=False)
class Actor:
    """One character of the export.

    Attributes:
        id: ASCII letters, digits and `_`, with a letter first; unique in any letter case.
        tint: `#rrggbb` in sRGB, to lay over the model through its masks.
        portrait: a PNG.
        controller: fitted to the model's clips. None if there is nothing to play.
        playing: by the name of each state.
        credits: the build's CREDITS.md.
    """

    id: str
    name: str
    model: Model
    tint: str | None
    portrait: bytes = field(repr=False)
    controller: Machine | None
    playing: Mapping[str, Playing]
    credits: bytes | None = field(repr=False)

    def to_dict(self) -> dict[str, Any]:
        """As JSON data, without the files. A state lists all its ways out, in the order tried."""
        data = {"id": self.id, "name": self.name, "model": self.model.id, "tint": self.tint}
        controller = self.controller and machine_plan(self.controller, 0.0, self.playing)
        return {**data, "controller": controller}


def machine_plan(
    machine: Machine, interval: float, playing: Mapping[str, Playing] | None = None
) -> dict[str, Any]:
    """Give `machine` as the JSON data that the engines step. It polls at `interval` by default."""
    fields = "fade", "inertialize", "over", "additive", "ik", "final", "interruptible"
    states = [
        {
            "name": name,
            **(asdict(playing[name]) if playing else {}),
            **{key: getattr(state, key) for key in fields},
            "loop": bool(state.loop),
            "drive": dict(state.drive),
            "transitions": [
                {**asdict(way), "polled": way.polled, "any": rank < len(machine.any)}
                for rank, way in enumerate(machine.ways_out(name))
            ],
        }
        for name, state in machine.states.items()
    ]
    return {
        "initial": machine.initial,
        "interval": interval if machine.interval is None else machine.interval,
        "parameters": [{"name": name, **asdict(p)} for name, p in machine.parameters.items()],
        "events": list(machine.events),
        "states": states,
    }


@dataclass(frozen=True, eq=False)
class Prop:
    """A rigid model that a game attaches by its `name`. `character` is what `glb` holds."""

    id: str
    name: str
    glb: bytes = field(repr=False)
    character: Character


@dataclass(frozen=True, eq=False)
class Plan:
    """All of an export, and what was guessed or lost in planning it.

    `behaviors` are by the name that the game uses, and `cues` are rules in the order tried.
    """

    actors: tuple[Actor, ...]
    models: tuple[Model, ...]
    notes: tuple[Note, ...] = ()
    behaviors: Mapping[str, Family] = field(default_factory=dict)
    cues: tuple[Mapping[str, str | None], ...] = ()
    props: tuple[Prop, ...] = ()
