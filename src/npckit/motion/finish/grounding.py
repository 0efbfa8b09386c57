"""Getting a clip onto the ground: trying harder until the figures are met."""

import logging
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace

import numpy as np

from npckit.anatomy.body import Body
from npckit.anatomy.contact import Contact
from npckit.anatomy.movement import Movement
from npckit.anatomy.scales import SAME_POSE
from npckit.core import affine
from npckit.core.clip import Clip
from npckit.core.fidelity import MEASURES, Departures, fault
from npckit.motion.finish import windows
from npckit.motion.finish.root import carrier, fixed, is_on_root, moved
from npckit.motion.plant.feet import SolverSettings, WholeTake, leg_gap, plant, planted_feet
from npckit.motion.plant.schedule import StepShape

_TRIES = (
    SolverSettings(),
    SolverSettings(density=2, iterations=24),
    SolverSettings(density=2, iterations=24, firm=True),
    SolverSettings(density=2, iterations=40, stiffness=1.5, pace=0.85),
)
# For a short clip that has come within `_NEAR` times its limits, and not passed.
_LAST_RESORTS = (
    SolverSettings(density=4, iterations=40),
    SolverSettings(density=2, iterations=40, pace=0.7),
)
_NEAR = 2.0
# In a long take, one capture's spike would set the rate, and steps count for more than keys do.
_WINDOW_TRIES = (
    SolverSettings(rate=60, iterations=24),
    SolverSettings(rate=60, density=2, iterations=32),
    SolverSettings(rate=60, density=2, iterations=32, firm=True),
    SolverSettings(density=2, iterations=48, stiffness=1.5),
)
_COMFORTABLE = 0.6
# A window is measured at three times the gates' rate, so a little room is enough.
_ENOUGH = 0.8
# A foot that is down for this much more of the cycle than it must be has all the margin there is.
_AMPLE_CONTACT = 0.1
# Of the height: a try that has changed the motion by so much will not come right with more keys.
_HOPELESS = 1.5 * MEASURES["poses"].limit

# Measures a try against the clip's source.
Judge = Callable[[Clip], Departures]


@dataclass(frozen=True, eq=False)
class Candidate:
    """A try at a clip.

    Attributes:
        excess: its worst figure over that figure's limit: at most 1 passes.
        unlike: why it cannot be used, whatever its figures.
        optional: its feet may not be meant to stand, so that it is no fault to leave it as it was.
        declined: the planting that was left out of it, if one was.
    """

    clip: Clip
    figures: Mapping[str, float]
    excess: float
    unlike: str | None = None
    departures: Departures = field(default_factory=dict)
    optional: bool = False
    declined: "Candidate | None" = None

    def judged(self, judge: Judge) -> "Candidate":
        """Return this try with its departures from the source, and their fault."""
        departures = judge(self.clip)
        return replace(self, departures=departures, unlike=fault(departures))

    @property
    def passed(self) -> bool:
        """It meets every limit, and is still the source's motion."""
        return self.excess <= 1 and self.unlike is None

    @property
    def comfortable(self) -> bool:
        """It passes with room to spare, and so at any other frame rate too."""
        return self.passed and self.excess <= _COMFORTABLE


def assess(contact: Contact, limits: Mapping[str, float], *, finer: int = 1) -> Candidate:
    """Measure a clip that states its `kind` and `loop`, at `finer` times the gates' rate."""
    body, clip = contact.body, contact.clip
    assert clip.kind is not None
    if finer > 1:
        contact = contact.at(np.linspace(0, clip.duration, (len(contact.times) - 1) * finer + 1))
    measured, _ = contact.measure(clip.kind, bool(clip.loop))
    figures = {id: worst.value for id, worst in measured.items() if worst}
    ratios = [
        1 - (value - limits[id]) / _AMPLE_CONTACT
        if id == "contact"
        else value / max(limits[id], 1e-9)
        for id, value in figures.items()
        if body.has_legs or id != "slide"
    ]
    return Candidate(clip, figures, max(ratios, default=0.0))


def levelled(contact: Contact) -> Clip:
    """Raise or lower a clip as a whole, if it should stand and is always off the ground one way."""
    body, clip = contact.body, contact.clip
    if clip.kind in (None, "free") or clip.support == "steps":
        return clip
    # By the feet, or a staff that reaches into the ground would hoist the whole body.
    soles = [contact.sole_heights(foot).low[:, 1] for foot in body.supports]
    lowest = np.min(soles, axis=0) if body.has_legs else contact.lowest
    low, high = np.percentile(lowest, [0 if contact.has_flight(clip.kind or "free") else 10, 90])
    lift = float(np.clip(0, -high, -low))
    return raised(body, clip, lift).edited("set on the ground") if abs(lift) > body.band else clip


def raised(body: Body, clip: Clip, lift: float) -> Clip:
    """Raise the whole of `clip` by `lift` metres."""
    return moved(
        body.skeleton, clip, fixed(affine.compose([0, lift, 0])), below=carrier(body, None)
    )


def rest_on_ground(body: Body, clip: Clip) -> Clip:
    """Raise or lower a body with no feet, frame by frame, to touch the ground."""
    fine = np.linspace(0, clip.duration, 2 * len(clip.even_times()) - 1)
    lowest = body.surface.scan(clip, fine).low[:, 1]
    # A gait keeps its hop.
    lifts = -np.minimum(lowest, max(lowest.min(), 0)) if clip.is_gait else -lowest
    return moved(
        body.skeleton,
        clip,
        lambda times: affine.compose(np.outer(np.interp(times, fine, lifts), [0, 1, 0])),
        below=carrier(body, None),
        times=fine,
    )


def plant_until_it_passes(
    take: Movement,
    limits: Mapping[str, float],
    judge: Judge,
    *,
    shape: StepShape | None,
    keep_ends: bool,
) -> Candidate:
    """Find the first planting of a clip that passes comfortably, or else the best."""
    # A looping gait is planned as one cycle, and a loop that travels cannot end on its first pose.
    body, clip, contact = take.body, take.clip, take.contact
    travel, closed = contact.travel, bool(clip.loop) or leg_gap(contact) <= SAME_POSE
    cyclic = clip.loop and (clip.is_gait or travel)
    cyclic = cyclic or (closed and travel and not is_on_root(body, travel))
    if clip.duration > windows.LONGEST_WHOLE and not cyclic:
        joined = _plant_in_windows(take, limits, keep_ends=keep_ends, closed=closed)
        return joined if joined.unlike else joined.judged(judge)
    attempts: list[Candidate] = []
    is_short = clip.duration <= windows.LONGEST_WHOLE
    has_pace = cyclic and clip.speed is None and not travel
    for settings in (*_TRIES, *_LAST_RESORTS) if is_short else _TRIES:
        last = settings in _LAST_RESORTS
        if last and settings.pace != 1 and not has_pace:
            break
        if (last or settings.pace != 1) and any(attempt.passed for attempt in attempts):
            break  # a margin is not worth a change of speed, or so many keys
        if last and min(attempt.excess for attempt in attempts) > _NEAR:
            break
        planted = plant(contact, settings, shape=shape, keep=(keep_ends, keep_ends))
        attempts.append(assess(Contact(body, planted), limits, finer=3).judged(judge))
        if attempts[-1].departures.get("poses", 0) > _HOPELESS or attempts[-1].comfortable:
            break
    return min(attempts, key=lambda attempt: (not attempt.passed, attempt.excess))


def _plant_in_windows(
    take: Movement, limits: Mapping[str, float], *, keep_ends: bool, closed: bool
) -> Candidate:
    """Plant a long take with as much effort in each window as that needs. `closed` ends meet."""
    body, clip, skeleton = take.body, take.clip, take.body.skeleton
    whole = WholeTake(planted_feet(take.contact), take.peaks[:2] / take.contact.times[1])
    parts: list[Clip] = []
    tracks: set[windows.Target] = set()
    lead = None
    for start, end in windows.spans(clip):
        logging.getLogger("npckit").info(
            "planting %s (%.0f of %.0f s)", clip.name, start, clip.duration
        )
        last = end == clip.duration
        source = windows.piece(clip, start, end if last else end + windows.LOOKAHEAD)
        if lead:
            source = windows.eased(skeleton, source, lead, tracks, at_end=False)
        if last and closed:
            source = windows.eased(skeleton, source, parts[0], tracks, at_end=True)
        keep = bool(lead) or keep_ends, last and (keep_ends or closed)
        best = _plant_window(Contact(body, source), limits, end - start, keep, whole)
        if not best.passed:
            # The take stays as it was if any of it fails, so the rest would be wasted.
            return replace(best, clip=clip, unlike=f"that was from {start:.1f} s to {end:.1f} s")
        tracks |= windows.rewritten(source, best.clip)
        parts.append(windows.piece(best.clip, 0, end - start))
        lead = None if last else windows.piece(best.clip, end - start, source.duration)
    return assess(Contact(body, windows.joined(skeleton, clip, parts, tracks)), limits, finer=3)


def _plant_window(
    source: Contact,
    limits: Mapping[str, float],
    seconds: float,
    keep: tuple[bool, bool],
    whole: WholeTake,
) -> Candidate:
    """Find the best planting of `source`, judged on its first `seconds`."""
    attempts: list[Candidate] = []
    for settings in _WINDOW_TRIES:
        planted = plant(source, settings, keep=keep, whole=whole)
        # The ground stands still, and how long each foot is down is asked of the whole take.
        kept = replace(windows.piece(planted, 0, seconds), speed=0.0, direction=(0.0, 1.0))
        kept = replace(kept, kind="run" if kept.kind == "run" else "action")
        attempts.append(replace(assess(Contact(source.body, kept), limits, finer=3), clip=planted))
        if min(attempt.excess for attempt in attempts) <= _ENOUGH:
            break
    return min(attempts, key=lambda attempt: attempt.excess)
