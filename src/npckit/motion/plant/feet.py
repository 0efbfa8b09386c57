"""Planting the feet of one clip: setting up the solve, and writing its result back as keys."""

from dataclasses import dataclass

import numpy as np
from scipy.ndimage import gaussian_filter1d
from threadpoolctl import threadpool_limits

from npckit.anatomy.body import Body
from npckit.anatomy.contact import Contact
from npckit.anatomy.feet import Foot
from npckit.anatomy.movement import peak_steps
from npckit.anatomy.scales import SAME_POSE
from npckit.core import affine, quat
from npckit.core.arrays import Array, unit
from npckit.core.clip import Channel, Clip
from npckit.core.sampling import sample
from npckit.core.skeleton import Pose
from npckit.motion.keys import with_channels, with_velocity
from npckit.motion.plant.contact_terms import ContactTerms
from npckit.motion.plant.dofs import Dofs, Kinematics
from npckit.motion.plant.limits import JointLimits
from npckit.motion.plant.regularizers import regularizers
from npckit.motion.plant.schedule import StepShape, gait_schedule, ground_schedule, stair_schedule
from npckit.motion.plant.solve import solve
from npckit.motion.plant.system import BandLayout

# Joints turn in arcs between keys, and with half as many a sole strays over 3 mm there.
_KEYS_A_STRIDE, _KEYS_A_SECOND, _FEWEST_KEYS = 64, 20, 16
_TURN_A_KEY = 0.06  # radians, in a clip that has no strides
_ROUNDING = 0.7  # keys over which the corners of the source's own are smoothed
_EASE = 0.3  # strides or, with no gait, seconds over which corrections ease
# A joint may be this much faster than the source's fastest.
_PEAK_VELOCITY_RATIO = 1.1
# So that a still source may be moved at all: radians a second, and contact bands a key.
_SLOWEST_TURN, _SLOWEST_MOVE = 0.05, 0.03
# Of the legs' length, and of a stated lift: how far a swinging foot clears the ground.
_CLEARANCE, _CLEARANCE_OF_LIFT = 0.03, 0.8
# Of the height: how far the body may be shifted over the ground; how low a vertex must come to be
# watched; and how low for its limb to have to give way when the body is lowered.
_SWAY, _WATCHED, _IN_THE_WAY = 0.015, 0.08, 0.025
# The weight of a pose that must stay as it is.
_PINNED = 1e13


@dataclass(frozen=True)
class SolverSettings:
    """How hard to try.

    Attributes:
        rate: the most keys a second, before `density`, in a clip that has no strides.
        density: a factor on the number of keys.
        stiffness: a factor on the time over which corrections ease.
        skin: a factor on the weight that holds the skin to the source's.
        pace: a factor on the ground speed of a gait in place.
        softest: the most `softness` of a vertex that may touch the ground.
    """

    rate: int = 90
    density: int = 1
    iterations: int = 16
    stiffness: float = 1.0
    skin: float = 1.0
    pace: float = 1.0
    softest: float = np.inf


@dataclass(frozen=True, eq=False)
class WholeTake:
    """What a window must know of its take: its `feet`, and the `peak_velocities` of its joints."""

    feet: list[Foot]
    peak_velocities: Array


def plant(
    contact: Contact,
    settings: SolverSettings,
    *,
    shape: StepShape | None = None,
    keep: tuple[bool, bool] = (False, False),
    whole: WholeTake | None = None,
) -> Clip:
    """Hold the feet of a clip on the ground. It must state its kind, and any loop must be closed.

    `keep` says whether its first and last pose stay as they are.
    """
    body, clip, travel = contact.body, contact.clip, contact.travel
    # Corrections that repeat leave ends that met still meeting, whether or not the clip loops.
    loop = bool(clip.loop) or (not whole and not any(keep) and leg_gap(contact) <= SAME_POSE)
    feet, turn = whole.feet if whole else planted_feet(contact), travel.turn if travel else 0.0
    strides = contact.gait_of(feet).strides if clip.is_gait and clip.loop and not turn else 0
    count = _KEYS_A_STRIDE * strides or _key_count(contact, feet, settings.rate)
    count = max(count, round(clip.duration * _KEYS_A_SECOND), _FEWEST_KEYS) * settings.density
    times = np.linspace(0, clip.duration, count + 1)
    poses = sample(body.skeleton, clip, times)

    near, parts, low = _near_ground(contact, feet)
    surface, dofs = body.surface.subset(near), Dofs.of(body, feet, low, poses)
    poses = _smoothed(poses, dofs, loop=loop, sigma=_ROUNDING * settings.density)
    kinematics = Kinematics(dofs, poses, turn)
    source = kinematics.apply(np.zeros((len(times), len(dofs), 3)))
    clear = max(3 * body.band, _CLEARANCE * dofs.length)
    if shape and shape.lift is not None:
        clear = min(clear, _CLEARANCE_OF_LIFT * shape.lift)
    if clip.support == "steps":
        schedule = stair_schedule(contact.at(times), clear, loop=loop)
    elif strides:
        schedule = gait_schedule(contact, times, feet, clear, settings.pace)
        schedule = schedule.shaped(surface.posed(poses), parts, shape) if shape else schedule
    else:
        schedule = ground_schedule(contact.at(times), feet, near, clear, loop=loop)
    soft, standing = softness(body, feet)[near], np.zeros(len(near), dtype=bool)
    for part in parts:
        standing[part] = soft[part] <= max(settings.softest, soft[part].min())

    layout = BandLayout.of(len(times), 3 * len(dofs), loop=loop)
    # Other clips blend into the first pose of one that plays once, and out of its last.
    ends = np.where(keep, _PINNED, 0 if clip.loop or whole else count / 2)
    ease = _EASE * settings.stiffness * count / (strides or clip.duration)
    band = regularizers(source, body.surface, feet, layout, ease, ends, settings.skin)
    peaks = peak_steps(poses.rotations[:, body.rig.bones], source.places[:, body.rig.bones])
    peaks = whole.peak_velocities * times[1] if whole else peaks
    # A swinging foot must be free to outrun the ground, whatever the source's joints did.
    peaks = np.maximum(peaks, np.array([0, np.linalg.norm(schedule.step)]))
    slowest = _SLOWEST_TURN * times[1], _SLOWEST_MOVE * body.band
    most_turn, most_move = np.maximum(peaks * _PEAK_VELOCITY_RATIO, np.inf if shape else slowest)
    limits = JointLimits(source, surface.origins, most_turn, most_move, _SWAY * body.height)
    terms = ContactTerms(surface, parts, standing, schedule, body.band), limits
    # The band is too narrow for more threads to help, and on a busy machine they only spin.
    with threadpool_limits(1):
        solved = solve(kinematics, layout, band, terms, settings.iterations)

    names, (turned, moved) = body.skeleton.names, dofs.keyed
    channels = [Channel(names[j], "rotation", times, solved.rotations[:, j]) for j in turned]
    channels += [Channel(names[j], "translation", times, solved.translations[:, j]) for j in moved]
    planted = with_channels(clip, channels)
    return with_velocity(planted, -schedule.step / times[1]) if strides and not travel else planted


def planted_feet(contact: Contact) -> list[Foot]:
    """List the feet that step in a gait, or else all that the body stands on."""
    stepping = contact.clip.is_gait and contact.clip.support != "steps" and len(contact.feet) >= 2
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


def _key_count(contact: Contact, feet: list[Foot], rate: int) -> int:
    """Count the keys that the fastest turn in the trunk or legs calls for."""
    body, clip = contact.body, contact.clip
    joints = sorted({joint for foot in feet for joint in body.rig.lineage(foot.joint)})
    rotations = sample(body.skeleton, clip, contact.times).rotations[:, joints]
    turn = quat.distance(rotations[:-1], rotations[1:]).max()
    return round(min(float(turn) / _TURN_A_KEY * len(rotations), clip.duration * rate))


def _near_ground(contact: Contact, feet: list[Foot]) -> tuple[Array, list[slice], list[int]]:
    """Find the vertices that may meet the ground, each foot's slice of them, and low joints."""
    body, flat = contact.body, contact.footholds is None
    # On steps no one height is the ground's, so only the feet are held, as far up as they stand.
    depths = (contact.scan.depths if flat else body.vertices[:, 1]) / body.height
    groups, taken = [], np.zeros(len(depths), dtype=bool)
    for foot in feet:
        own = foot.vertices[~taken[foot.vertices]]
        own = own[(depths[own] < depths[own].min() + _WATCHED) | np.isin(own, foot.sole)]
        away = np.linalg.norm(body.vertices[own] - body.vertices[foot.sole].mean(axis=0), axis=1)
        groups.append(own[np.argsort(away, kind="stable")])
        taken[own] = True
    others = np.flatnonzero(~taken & (depths < _WATCHED) & flat)
    ends = np.cumsum([len(group) for group in groups]).tolist()
    parts = [slice(end - len(group), end) for end, group in zip(ends, groups, strict=True)]
    low = np.unique(body.surface.owners[others[depths[others] < _IN_THE_WAY]])
    return np.concatenate([*groups, others]), parts, low[low < len(body.skeleton)].tolist()


def softness(body: Body, feet: list[Foot]) -> Array:
    """Measure [V] how much more of a vertex's weight is outside its foot than in the firmest sole.

    A vertex that follows the shin or the root too cannot keep still with the rest of the sole.
    """
    surface, soft = body.surface, np.zeros(len(body.surface))
    for foot in feet:
        own, heights = foot.vertices, body.vertices[foot.vertices, 1]
        outside = ~np.isin(surface.joints[own], body.rig.below(foot.joint))
        pull = np.sum(surface.weights[own] * outside, axis=1)
        soft[own] = pull - pull[heights <= heights.min() + 3 * body.band].min()
    return soft


def _smoothed(poses: Pose, dofs: Dofs, *, loop: bool, sigma: float) -> Pose:
    """Round off the corners of linear keys, in the joints that will be keyed anew."""

    def smooth(values: Array) -> Array:
        # Filtering the steps keeps a loop's travel, and a change of sign over its seam.
        steps = np.diff(values, axis=0)
        steps = gaussian_filter1d(steps, sigma, axis=0, mode="wrap" if loop else "reflect")
        result: Array = np.concatenate([values[:1], values[:1] + np.cumsum(steps, axis=0)])
        return result + (values - result).mean(axis=0) if loop else result

    turned, moved = dofs.keyed
    translations, rotations = poses.translations.copy(), poses.rotations.copy()
    translations[:, moved] = smooth(translations[:, moved])
    rotations[:, turned] = unit(smooth(quat.continuous(rotations[:, turned])))
    return Pose(translations, rotations, poses.scales)
