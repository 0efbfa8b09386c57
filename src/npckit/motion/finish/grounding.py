"""Getting a clip onto the ground: trying harder until the figures are met."""

import logging
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np

from npckit.anatomy.body import Body
from npckit.anatomy.contact import Contact
from npckit.anatomy.movement import Movement
from npckit.anatomy.scales import SAME_POSE
from npckit.core import affine
from npckit.core.arrays import Array
from npckit.core.clip import Clip
from npckit.core.fidelity import MEASURES, Departures, fault
from npckit.motion.finish import windows
from npckit.motion.finish.root import carrier, is_on_root, moved
from npckit.motion.plant.feet import (
    SolverSettings,
    WholeTake,
    leg_gap,
    plant,
    planted_feet,
    softness,
)
from npckit.motion.plant.schedule import StepShape
from npckit.storage.tables import package_tables

_TRIES = dict(package_tables(__package__, "tries.toml")["tries"])
# Of the limits: what passes at any frame rate; what is enough for a window, which is measured at
# three times the gates' rate; and how near a clip must have come for the last tries.
_COMFORTABLE, _ENOUGH, _NEAR = 0.6, 0.8, 2.0
# Of the limits: further tries seldom mend a clip that misses by so much.
_FAR = 10.0
# A vertex that slides is lifted if its `softness` is over the first, with all nearly as soft.
_SOFT, _NEARLY = 0.01, 0.9
# A foot that is down for this much more of the cycle than it must be has all the margin there is.
_AMPLE_CONTACT = 0.1
# Of its limit: a try that has changed the poses by so much will not come right.
_HOPELESS = 1.5

# Measures a try against the clip's source.
Judge = Callable[[Clip], Departures]


@dataclass(frozen=True, eq=False)
class Candidate:
    """A try at a clip.

    Attributes:
        excess: its worst figure over that figure's limit: at most 1 passes.
        unlike: why it cannot be used, whatever its figures.
        sliding: the vertex that slides furthest, if that is near the limit.
        optional: its feet may not be meant to stand, so that it is no fault to leave it as it was.
        declined: the planting that was left out of it, if one was.
    """

    clip: Clip
    figures: Mapping[str, float]
    excess: float
    sliding: int | None = None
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
    slide = measured.get("slide")
    sliding = slide.vertex if slide and slide.value > _COMFORTABLE * limits["slide"] else None
    return Candidate(clip, figures, max(ratios, default=0.0), sliding)


def levelled(contact: Contact) -> Clip:
    """Raise or lower a clip as a whole, if it should stand and is always off the ground one way."""
    body, clip = contact.body, contact.clip
    if clip.kind is None or clip.kind == "free" or clip.support == "steps":
        return clip
    # By the feet, or a staff that reaches into the ground would hoist the whole body.
    soles = [contact.sole_heights(foot).low[:, 1] for foot in body.supports]
    lowest = np.min(soles, axis=0) if body.has_legs else contact.lowest
    low, high = np.percentile(lowest, [0 if contact.has_flight(clip.kind) else 10, 90])
    lift = float(np.clip(0, -high, -low))
    return raised(body, clip, lift).edited("set on the ground") if abs(lift) > body.band else clip


def raised(body: Body, clip: Clip, lift: float) -> Clip:
    """Raise the whole of `clip` by `lift` metres."""
    return moved(
        body.skeleton, clip, lambda _: affine.compose([0, lift, 0]), below=carrier(body, None)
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
    thorough: bool = True,
) -> Candidate:
    """Find the first planting of a clip that passes comfortably, or else the best.

    Unless it is `thorough`, it gives up a clip that is far from passing, and the slowest tries.
    """
    # A looping gait is planned as one cycle, and a loop that travels cannot end on its first pose.
    body, clip, contact = take.body, take.clip, take.contact
    travel, closed = contact.travel, bool(clip.loop) or leg_gap(contact) <= SAME_POSE
    cyclic = clip.loop and (clip.is_gait or travel)
    cyclic = cyclic or (closed and travel and not is_on_root(body, travel))
    if clip.duration > windows.LONGEST_WHOLE and not cyclic:
        joined = _plant_in_windows(take, limits, keep_ends=keep_ends, closed=closed)
        return joined if joined.unlike else joined.judged(judge)
    search = _Search(
        softness(body, planted_feet(contact)),
        partial(plant, contact, shape=shape, keep=(keep_ends, keep_ends)),
        lambda planted: assess(Contact(body, planted), limits, finer=3).judged(judge),
        np.inf if thorough else _FAR,
    )
    search.best_of("usual", _COMFORTABLE)
    best = search.best_of("failing")
    if thorough and best.excess <= _NEAR and clip.duration <= windows.LONGEST_WHOLE:
        return search.best_of(
            "near_in_place" if cyclic and clip.speed is None and not travel else "near"
        )
    return best


@dataclass(frozen=True, eq=False)
class _Search:
    """The tries at one planting. Each stands on no vertex as `soft` [V] as one that slid before."""

    soft: Array
    plant: Callable[[SolverSettings], Clip]
    assess: Callable[[Clip], Candidate]
    far: float = np.inf
    tried: dict[SolverSettings, Candidate] = field(default_factory=dict)

    def best_of(self, tries: str, enough: float = 1.0) -> Candidate:
        """Go through those `tries` until one is `enough` within the limits. Returns the best."""
        for row in _TRIES[tries]:
            softest = np.inf
            if self.tried:
                earlier, best = self._best()
                change = best.departures.get("poses", 0) / MEASURES["poses"].limit
                if (
                    change > _HOPELESS
                    or best.excess > self.far
                    or (best.passed and best.excess <= enough)
                ):
                    break
                if "pace" not in row and ("skin" in row) != (change > 1 >= best.excess):
                    continue  # if all its fault is that it has changed too much, keys will not help
                soft = 0 if best.sliding is None else self.soft[best.sliding]
                # What was lifted to no avail is put down again.
                lifts = soft > _SOFT and earlier == next(reversed(self.tried))
                softest = min(earlier.softest, _NEARLY * soft if lifts else np.inf)
            if (settings := SolverSettings(**row, softest=softest)) not in self.tried:
                self.tried[settings] = self.assess(self.plant(settings))
        return self._best()[1]

    def _best(self) -> tuple[SolverSettings, Candidate]:
        return min(self.tried.items(), key=lambda pair: (not pair[1].passed, pair[1].excess))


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
    body = source.body

    def assess_kept(planted: Clip) -> Candidate:
        # The ground stands still, and how long each foot is down is asked of the whole take.
        kept = replace(windows.piece(planted, 0, seconds), speed=0.0, direction=(0.0, 1.0))
        kept = replace(kept, kind="run" if kept.kind == "run" else "action")
        return replace(assess(Contact(body, kept), limits, finer=3), clip=planted)

    planting = partial(plant, source, keep=keep, whole=whole)
    return _Search(softness(body, whole.feet), planting, assess_kept).best_of("window", _ENOUGH)
