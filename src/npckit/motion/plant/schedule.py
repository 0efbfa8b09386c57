"""The contact schedule of a clip: when each foot is down, and how it must clear the ground."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.ndimage import distance_transform_edt

from npckit.anatomy.contact import MISFIT, Contact
from npckit.anatomy.feet import Foot
from npckit.anatomy.gait import sole_steps, stance_speed
from npckit.anatomy.movement import Movement
from npckit.anatomy.scales import INSTANT
from npckit.core.arrays import Array, smoothstep, unit
from npckit.core.clip import Kind
from npckit.motion.plant.stance import ground_stance, run_stance, supported, walk_stance

# Of the stride: how long a foot takes to reach its clearance.
_LIFT_OFF = {"walk": 0.06, "run": 0.04}
# Of a gait's clearance: that of any other step.
_LOW_STEP = 0.6
# Of the height: how far a running foot may have strayed in the source, and still be held.
_RUN_DRIFT = 0.1
# A standing foot that twists by less, in radians and so many a second, is held still.
_LEAST_PIVOT = np.radians(20)


@dataclass(frozen=True)
class StepShape:
    """A stated gait, in metres: how far a foot travels fore and aft, and how high it rises."""

    stride: float | None = None
    lift: float | None = None


@dataclass(frozen=True, eq=False)
class ContactSchedule:
    """The contacts over F even frames, in metres.

    Attributes:
        down: bool [F, feet].
        clearance: [F, feet], which a foot that is not down must keep.
        step: the (x, z) by which the ground moves from one frame to the next.
        paths: where stated, [F, feet, 3] for the middle of each sole, with y for its lowest point.
        floors: on steps, [F, feet]: the height of the ground under each foot.
        pivots: in a turn, int [F - 1, feet]: the one vertex that holds a twisting foot, or -1.
    """

    down: Array
    clearance: Array
    step: Array
    paths: Array | None = None
    floors: Array | None = None
    pivots: Array | None = None

    @classmethod
    def of(
        cls, stance: Array, step: Array, *, loop: bool, clear: float, ramp: float
    ) -> "ContactSchedule":
        """Schedule `stance` (bool [F - 1, feet]). A foot rises to `clear` in `ramp` frames."""
        padded = np.pad(stance, ((1, 1), (0, 0)), "wrap" if loop else "edge")
        down = padded[:-1] | padded[1:]
        around = len(stance) * loop
        aloft = ~np.vstack([down[:around], down, down[1 : around + 1]])
        distance = np.column_stack([distance_transform_edt(foot) for foot in aloft.T])
        distance = np.where(down.any(axis=0), distance[around : around + len(down)], np.inf)
        return cls(down, clear * smoothstep(distance / ramp), step)

    def shaped(self, vertices: Array, feet: Sequence[slice], shape: StepShape) -> "ContactSchedule":
        """Scale the paths of the `feet` among `vertices` [F, V, 3], and the ground's speed."""
        paths = np.stack([vertices[:, foot.start] for foot in feet], axis=1).astype(np.float64)
        lows = np.stack([vertices[:, foot, 1].min(axis=1) for foot in feet], axis=1)
        heights = np.maximum(lows - np.min(lows, axis=0).clip(max=0), 0)
        heights = np.maximum(heights * self.clearance / self.clearance.max(), self.clearance)
        if shape.lift is not None:
            heights *= shape.lift / np.maximum(heights.max(axis=0), 1e-9)
        paths[..., 1], factor = heights, 1.0
        if shape.stride is not None and self.step.any():
            along = paths[..., ::2] @ unit(self.step)
            factor = shape.stride / float(np.ptp(along, axis=0).mean())
            middles = (along.max(axis=0) + along.min(axis=0)) / 2
            paths[..., ::2] += ((along - middles) * (factor - 1))[..., None] * unit(self.step)
        return replace(self, step=self.step * factor, paths=paths)


def gait_schedule(
    contact: Contact, times: Array, feet: list[Foot], clear: float, pace: float
) -> ContactSchedule:
    """Schedule a looping walk or run at `times`. `pace` scales any unstated ground speed."""
    body, clip, gait = contact.body, contact.clip, contact.at(times).gait_of(feet)
    kind: Kind = "run" if clip.kind == "run" else "walk"
    drift = _RUN_DRIFT * body.height
    stance = run_stance(gait, times[1], drift) if kind == "run" else walk_stance(gait)
    slide, ground = contact.slide(kind, True)
    speed = float(np.linalg.norm(ground))
    if clip.speed is None and not contact.travel:
        if kind == "walk" and slide.value > MISFIT * body.band:
            # A stance that has grown must cover only the ground that the source's stroke does.
            speed = stance_speed(gait.speeds, stance)
        speed *= pace
    step, ramp = -gait.direction * speed * times[1], _LIFT_OFF[kind] * len(stance) / gait.strides
    return ContactSchedule.of(stance, step, loop=True, clear=clear, ramp=ramp)


def stair_schedule(contact: Contact, clear: float, *, loop: bool) -> ContactSchedule:
    """Schedule each foot to be held on the step that it stands on."""
    clip, holds, rate = contact.clip, contact.footholds, 1 / contact.times[1]
    assert holds is not None
    stance, step = holds.stance, -contact.stair_velocity[::2] / rate
    if clip.kind != "run":
        moves = sole_steps(contact.sole_paths(contact.body.supports)) - step
        stance = supported(stance, -np.linalg.norm(moves, axis=-1), rate, loop=loop)
    plan = ContactSchedule.of(stance, step, loop=loop, clear=clear * _LOW_STEP, ramp=INSTANT * rate)
    return replace(plan, floors=np.where(plan.down, holds.levels, holds.ramps))


def ground_schedule(
    contact: Contact, feet: list[Foot], near: Array, clear: float, *, loop: bool
) -> ContactSchedule:
    """Schedule any other clip, on a still floor. Its pivots index the vertices `near`."""
    clip, height, rate = contact.clip, contact.body.height, 1 / contact.times[1]
    stance = ground_stance(
        [sole / height for sole in contact.sole_paths(feet)],
        rate,
        loop=loop,
        flight=clip.kind == "run",
        pace=Movement(contact).speeds.mean() / height if contact.travel and clip.is_gait else 0,
        turning=contact.turns,
    )
    columns = {vertex: column for column, vertex in enumerate(near.tolist())}
    found, pivots = contact.pivots(_LEAST_PIVOT), np.full(stance.shape, -1)
    for index, foot in enumerate(feet):
        for pivot in found.get(foot, ()):
            pivots[pivot.steps, index] = columns.get(int(foot.vertices[pivot.vertex]), -1)
    low, ramp = clear * _LOW_STEP, INSTANT * rate
    plan = ContactSchedule.of(stance, np.zeros(2), loop=loop, clear=low, ramp=ramp)
    return replace(plan, pivots=pivots)
