"""Setting up the solve for one clip, and writing its result back as keys."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.ndimage import gaussian_filter1d
from threadpoolctl import threadpool_limits

from npckit.anatomy.body import Body
from npckit.anatomy.contact import Contact
from npckit.anatomy.feet import Foot
from npckit.anatomy.gait import sole_steps
from npckit.anatomy.movement import SAME_POSE, Movement
from npckit.core import affine, quat
from npckit.core.arrays import Array, unit
from npckit.core.clip import Channel, Clip
from npckit.core.rig import Leg
from npckit.core.sampling import sample
from npckit.core.skeleton import Pose, Skeleton
from npckit.core.surface import Surface
from npckit.motion.keys import with_channels
from npckit.motion.plant.freedoms import Freedoms
from npckit.motion.plant.likeness import find_hinges, likeness
from npckit.motion.plant.plan import (
    Plan,
    ground_stance,
    make_plan,
    run_stance,
    stair_stance,
    walk_stance,
)
from npckit.motion.plant.solve import Problem, solve
from npckit.motion.plant.system import Layout, Stencil
from npckit.motion.plant.terms import ContactTerms

# Joints turn in arcs between keys, and with half as many a sole strays over 3 mm there.
_KEYS_A_STRIDE = 64
_TURN_A_KEY = 0.06  # radians, in a clip that has no strides
_SLOWEST_RATE = 20  # keys a second
# Corrections ease over this share of a stride or, with no gait, this many seconds.
_EASE_SHARE, _EASE_SECONDS = 0.3, 0.3
# Of the height: how far a running foot may have strayed in the source, and still be held.
_RUN_DRIFT = 0.1
# A joint may turn this much faster than the source's fastest does.
_HASTE = 1.1
_SLOWEST_CAP = 0.05  # radians a second
# Of the height: how far the body may be shifted over the ground, either way.
_SWAY = 0.015
# A standing foot that twists by less, in radians and so many a second, is held still.
_LEAST_PIVOT = np.radians(20)
# Each end of a clip that plays once counts for this much of the whole.
_END_WEIGHT = 0.5


@dataclass(frozen=True)
class SolverSettings:
    """How hard to try.

    Attributes:
        rate: the most keys a second, before `density`, in a clip that has no strides.
        density: a factor on the number of keys.
        stiffness: a factor on the time over which corrections ease.
        pace: a factor on the ground speed of a gait in place.
        firm: stand only on the part of a sole that the shin does not pull at.
    """

    rate: int = 90
    density: int = 1
    iterations: int = 16
    stiffness: float = 1.0
    pace: float = 1.0
    firm: bool = False


@dataclass(frozen=True)
class StepShape:
    """A stated gait, in metres: how far a foot travels fore and aft, and how high it rises."""

    stride: float | None = None
    lift: float | None = None


@dataclass(frozen=True, eq=False)
class WholeTake:
    """What a window must know of its take.

    That is the `feet` to plant, and the fastest `turn` and `move` of a joint, in radians and metres
    a second.
    """

    feet: list[Foot]
    turn: float
    move: float


def plant(
    body: Body,
    clip: Clip,
    *,
    settings: SolverSettings,
    steps: StepShape | None = None,
    keep: tuple[bool, bool] = (False, False),
    whole: WholeTake | None = None,
) -> Clip:
    """`clip`, whose kind and looping are stated, with its feet held on the ground.

    A loop must be closed already. `keep` says whether its first and last pose stay as they are.
    """
    skeleton, contact = body.surface.skeleton, Contact(body, clip)
    # Corrections that repeat leave ends that met still meeting, whether or not the clip loops.
    loop = bool(clip.loop) or (not whole and not any(keep) and leg_gap(contact) <= SAME_POSE)
    is_gait = clip.kind in ("walk", "run")
    feet = whole.feet if whole else planted_feet(contact)
    legs = [foot.leg or _leg_above(skeleton, foot, feet) for foot in feet]
    travel = contact.travel
    cyclic_gait = is_gait and bool(clip.loop) and not (travel and travel.turn)
    strides = contact.gait_of(feet).strides if cyclic_gait else 0
    count = _KEYS_A_STRIDE * strides or _key_count(contact, legs, settings.rate)
    count = max(count, round(clip.duration * _SLOWEST_RATE), 16) * settings.density
    times = np.linspace(0, clip.duration, count + 1)

    near, parts, low = _near_ground(contact, feet)
    soles = {j for foot in feet for j in np.unique(body.surface.owners[foot.sole]).tolist()}
    freedoms = Freedoms.of(skeleton, legs, soles - {len(skeleton)}, low)
    if travel and travel.turn:
        freedoms = freedoms.turning(sample(skeleton, clip, times), travel.turn)
    poses = _smoothed(
        sample(skeleton, clip, times), freedoms, loop=loop, sigma=0.7 * settings.density
    )
    source = freedoms.apply(poses, np.zeros((len(times), len(freedoms), 3)))
    clear = max(3 * body.band, 0.03 * freedoms.length)
    if steps and steps.lift is not None:
        clear = min(clear, 0.8 * steps.lift)
    surface = body.surface.subset(near)
    if clip.support == "steps":
        plan = _stair_plan(Contact(body, clip, times), clear * 0.6, loop=loop)
        ease = _EASE_SECONDS * count / clip.duration
    elif cyclic_gait:
        plan = _gait_plan(contact, feet, times, clear, settings.pace)
        ease = _EASE_SHARE * count / strides
        if steps:
            plan = _with_steps(plan, surface.posed(poses), parts, steps)
    else:
        pace = float(Movement(contact).speeds.mean()) if travel and is_gait else 0.0
        paths = [body.surface.subset(foot.sole).vertices(clip, times) for foot in feet]
        stance = ground_stance(
            paths,
            clip.duration,
            body.height,
            loop=loop,
            flight=clip.kind == "run",
            pace=pace,
            turning=contact.turns,
        )
        ramp = 0.06 * count / clip.duration
        plan = make_plan(stance, np.zeros(2), loop=loop, clear=clear * 0.6, ramp=ramp)
        plan = replace(plan, pivots=_pivots(Contact(body, clip, times), feet, near))
        ease = _EASE_SECONDS * count / clip.duration

    if settings.firm:
        plan = replace(plan, raised=_soft(surface, parts, feet, body.band))
    layout = Layout.of(len(times), 3 * len(freedoms), loop=loop)
    hinges = find_hinges(freedoms, legs, source)
    fixed = likeness(
        freedoms, legs, hinges, body.surface, source, layout, ease * settings.stiffness
    )
    if any(keep):
        pins = np.tile(np.eye(layout.size) * 1e12, (sum(keep), 1, 1))
        fixed.append(Stencil(np.array([[0], [count]])[list(keep)], (1.0,), pins))
    if not clip.loop and not whole:
        # Other clips blend into its first pose and out of its last, so those change least.
        ends = np.unique(layout.keys[[0, -1]])
        fixed.append(Stencil(ends[:, None], (1.0,), fixed[0].blocks[ends] * _END_WEIGHT * count))
    haste = np.inf if steps else _HASTE
    if whole:
        turn, move = whole.turn * times[1], whole.move * times[1]
    else:
        moves = np.diff(source.matrices[..., :3, 3], axis=0)
        turn, move = _fastest_turn(poses), np.linalg.norm(moves, axis=-1).max()
    terms = ContactTerms(
        surface, parts, legs, source, plan, body.band, freedoms.length, haste * move
    )
    fastest = max(haste * turn, _SLOWEST_CAP * times[1])
    problem = Problem(poses, freedoms, layout, fixed, hinges, terms, fastest, _SWAY * body.height)
    # The band is too narrow for more threads to help, and on a busy machine they only spin.
    with threadpool_limits(1):
        solved = solve(problem, settings.iterations)

    planted = with_channels(clip, _channels(freedoms, times, solved))
    if cyclic_gait and travel is None:
        x, z = unit(-plan.step).tolist()
        speed = float(np.linalg.norm(plan.step)) / times[1]
        planted = replace(planted, speed=float(speed), direction=(x, z) if speed else None)
    return planted


def planted_feet(contact: Contact) -> list[Foot]:
    """The feet that step in a gait, or else all that the body stands on."""
    clip = contact.clip
    stepping = clip.kind in ("walk", "run") and clip.support != "steps" and len(contact.feet) >= 2
    return contact.feet if stepping else contact.body.supports


def leg_gap(contact: Contact) -> float:
    """Measure how far the feet and pelvis end from where they began, less travel, in heights."""
    body, clip, travel = contact.body, contact.clip, contact.travel
    ends = np.array([0, clip.duration])
    parts = [sole.vertices(clip, ends) for sole in body.soles]
    pelvis, turns = body.track(clip, ends, [body.pelvis])
    # A twist of the pelvis swings the whole trunk, so it counts at arm's length.
    around = pelvis + quat.rotate(turns, np.eye(3) * body.height / 4)
    first, last = np.concatenate([*parts, around], axis=1)
    first = affine.points(travel.matrix, first) if travel else first
    return float(np.linalg.norm(last - first, axis=1).max()) / body.height


def _fastest_turn(poses: Pose, joints: Sequence[int] | slice = slice(None)) -> float:
    """The largest turn of any of `joints` from one frame to the next, in radians."""
    rotations = poses.rotations[:, joints]
    return max(float(quat.distance(rotations[:-1], rotations[1:]).max()), 1e-9)


def _key_count(contact: Contact, legs: Sequence[Leg], rate: int) -> int:
    """As many keys as the fastest turn in the body or legs calls for."""
    skeleton = contact.body.surface.skeleton
    joints = sorted(
        {j for leg in legs for end in (leg.bones[-1], leg.foot) for j in skeleton.lineage(end)}
    )
    turn = _fastest_turn(sample(skeleton, contact.clip, contact.times), joints)
    return round(min(turn / _TURN_A_KEY * len(contact.times), contact.clip.duration * rate))


def _leg_above(skeleton: Skeleton, foot: Foot, feet: list[Foot]) -> Leg:
    """For a foot that the anatomy does not know: the joints that lead to it and to no other."""
    shared = {
        joint for other in feet if other is not foot for joint in skeleton.lineage(other.joint)
    }
    chain = tuple(joint for joint in skeleton.lineage(foot.joint) if joint not in shared)
    return Leg(
        "leg", chain, side="left", foot=foot.joint, knee=chain[1] if len(chain) > 2 else None
    )


def _pivots(contact: Contact, feet: list[Foot], near: Array) -> Array:
    """Return int [N, feet]: the vertex of `near` that a foot twists about in a step, or -1."""
    columns = {vertex: column for column, vertex in enumerate(near.tolist())}
    found, pivots = contact.pivots(_LEAST_PIVOT), np.full((len(contact.times) - 1, len(feet)), -1)
    for index, foot in enumerate(feet):
        for pivot in found.get(foot, ()):
            pivots[pivot.steps, index] = columns.get(int(foot.vertices[pivot.vertex]), -1)
    return pivots


def _stair_plan(contact: Contact, clear: float, *, loop: bool) -> Plan:
    """Plan to hold each foot on the step that it stands on."""
    body, clip, holds = contact.body, contact.clip, contact.footholds
    assert holds is not None
    tick = contact.times[1]
    step = np.zeros(2)
    if clip.kind in ("walk", "run") and not contact.travel:
        step = -contact.gait.direction * (clip.speed or contact.gait.speed) * tick
    moves = [sole_steps(sole.vertices(clip, contact.times)) - step for sole in body.soles]
    speeds = np.linalg.norm(moves, axis=-1).T
    stance = stair_stance(holds.stance, speeds, 1 / tick, loop=loop, flight=clip.kind == "run")
    plan = make_plan(stance, step, loop=loop, clear=clear, ramp=0.06 / tick)
    return replace(plan, floors=np.where(plan.down, holds.levels, holds.ramps))


def _gait_plan(contact: Contact, feet: list[Foot], times: Array, clear: float, pace: float) -> Plan:
    clip = contact.clip
    gait = Contact(contact.body, clip, times).gait_of(feet)
    running = clip.kind == "run"
    drift = _RUN_DRIFT * contact.body.height
    stance = run_stance(gait, times[1], drift) if running else walk_stance(gait)
    _, ground = contact.slide("run" if running else "walk", loop=True)
    speed = float(np.linalg.norm(ground)) * (pace if clip.speed is None else 1)
    step = -gait.direction * speed * times[1]
    ramp = (0.04 if running else 0.06) * len(stance) / gait.strides
    return make_plan(stance, step, loop=True, clear=clear, ramp=ramp)


def _with_steps(plan: Plan, vertices: Array, parts: list[slice], steps: StepShape) -> Plan:
    """`plan` with the feet's paths, and the ground's speed, scaled to a stated stride and lift."""
    paths = np.stack([vertices[:, part.start] for part in parts], axis=1).astype(np.float64)
    lows = np.stack([vertices[:, part, 1].min(axis=1) for part in parts], axis=1)
    heights = np.where(plan.down, 0, np.maximum(lows - np.min(lows, axis=0).clip(max=0), 0))
    heights = np.maximum(heights * plan.clearance / plan.clearance.max(), plan.clearance)
    if steps.lift is not None:
        heights *= steps.lift / np.maximum(heights.max(axis=0), 1e-9)
    paths[..., 1] = heights
    factor = 1.0
    if steps.stride is not None and plan.step.any():
        along = paths[..., ::2] @ unit(plan.step)
        factor = steps.stride / float(np.ptp(along, axis=0).mean())
        middles = (along.max(axis=0) + along.min(axis=0)) / 2
        paths[..., ::2] += ((along - middles) * (factor - 1))[..., None] * unit(plan.step)
    return replace(plan, step=plan.step * factor, paths=paths)


def _near_ground(contact: Contact, feet: list[Foot]) -> tuple[Array, list[slice], list[int]]:
    """The vertices that may meet the ground, each foot's slice of them, and other low joints."""
    body, depths = contact.body, contact.scan.depths
    surface = body.surface
    if contact.footholds is not None:
        # No one height is the ground's, so only the feet are held, as far up as at rest.
        depths = np.full(len(surface), np.inf)
        for foot in feet:
            depths[foot.vertices] = surface.rest[foot.vertices, 1]
    groups, taken = [], np.zeros(len(surface), dtype=bool)
    for foot in feet:
        own = foot.vertices[~taken[foot.vertices]]
        own = own[(depths[own] < depths[own].min() + 0.08 * body.height) | np.isin(own, foot.sole)]
        middle = surface.rest[foot.sole].mean(axis=0)
        groups.append(
            own[np.argsort(np.linalg.norm(surface.rest[own] - middle, axis=1), kind="stable")]
        )
        taken[own] = True
    others = np.flatnonzero(~taken & (depths < 0.08 * body.height) & (contact.footholds is None))
    ends = np.cumsum([len(group) for group in groups]).tolist()
    parts = [slice(end - len(group), end) for end, group in zip(ends, groups, strict=True)]
    # What comes this near may have to give way when the body is lowered.
    low = np.unique(surface.owners[others[depths[others] < 0.025 * body.height]])
    return np.concatenate([*groups, others]), parts, low[low < len(surface.skeleton)].tolist()


def _soft(near: Surface, parts: list[slice], feet: list[Foot], band: float) -> Array:
    """bool [V]: what of each foot follows the leg too, and so cannot be still while it bends."""
    soft = np.zeros(len(near), dtype=bool)
    for part, foot in zip(parts, feet, strict=True):
        outside = ~np.append(near.skeleton.subtree(foot.joint), False)
        pull = np.sum(near.weights[part] * outside[near.joints[part]], axis=1)
        heights = near.rest[part, 1]
        soft[part] = pull > pull[heights <= heights.min() + 3 * band].min() + 0.01
    return soft


def _smoothed(poses: Pose, freedoms: Freedoms, *, loop: bool, sigma: float) -> Pose:
    """`poses` with the corners of linear keys rounded off, in the joints that will be rewritten."""

    def smooth(values: Array) -> Array:
        # Filtering the steps keeps a loop's travel, and a change of sign over its seam.
        steps = gaussian_filter1d(
            np.diff(values, axis=0), sigma, axis=0, mode="wrap" if loop else "reflect"
        )
        result: Array = np.concatenate([values[:1], values[:1] + np.cumsum(steps, axis=0)])
        return result + (values - result).mean(axis=0) if loop else result

    turned, moved = freedoms.joints[~freedoms.moves], freedoms.joints[freedoms.moves]
    translations, rotations = poses.translations.copy(), poses.rotations.copy()
    translations[:, moved] = smooth(translations[:, moved])
    rotations[:, turned] = unit(smooth(quat.continuous(rotations[:, turned])))
    return Pose(translations, rotations, poses.scales)


def _channels(freedoms: Freedoms, times: Array, poses: Pose) -> list[Channel]:
    return [
        Channel(freedoms.skeleton.names[joint], "translation", times, poses.translations[:, joint])
        if moves
        else Channel(freedoms.skeleton.names[joint], "rotation", times, poses.rotations[:, joint])
        for joint, moves in zip(freedoms.joints, freedoms.moves, strict=True)
    ]
