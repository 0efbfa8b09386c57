"""Finishing one clip: the edits that were asked for, then whatever it needs to pass the gates."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import get_args

import numpy as np

from npckit.anatomy.body import Body
from npckit.anatomy.classify import classify_clip
from npckit.anatomy.contact import Contact
from npckit.anatomy.kinds import kind_by_name
from npckit.anatomy.movement import Movement
from npckit.anatomy.scales import MOST_OFFSET, SAME_POSE, STEP
from npckit.core.clip import Clip
from npckit.core.errors import NpckitError, did_you_mean
from npckit.core.fidelity import MEASURES, Departures, combined, fault
from npckit.core.skeleton import Pose
from npckit.motion import keys
from npckit.motion.finish import edits, grounding, loops, timing
from npckit.motion.finish.fidelity import compare
from npckit.motion.finish.grounding import Candidate, Judge
from npckit.motion.finish.placing import Root, placed, with_speed
from npckit.motion.finish.reduce import reduce_keys
from npckit.motion.plant.feet import leg_gap
from npckit.motion.plant.schedule import StepShape

# A period typed as the clip's length, to two decimals, may fall just short of it.
_ROUNDING = 0.005
# Of the height: legs that end this near to how they began are meant to end so.
_NEARLY_MEET = 0.02
# Of the limits: how much nearer to one a clip may come for the sake of fewer keys.
_SPARE = 0.1


@dataclass(frozen=True)
class RepairOptions:
    """What is asked of a clip beyond passing. Lengths are metres and times seconds.

    Attributes:
        root: `in_place` takes travel out, `motion` gives it to the root joint, `keep` leaves it.
            By default a walk or run whose hips travel is put in place, and all else is kept.
        period: of a loop whose closing frame is missing.
        speed: of the ground under a walk or run in place, which the feet are made to match.
        stride, lift: of a walk or run: a foot's travel fore and aft, and its greatest height.
        source_weight: how much of its distance from the standing pose the motion keeps.
        calibrate: apply what it does after its first frame to the bind pose.
        idle_ends: start and end in the standing pose.
    """

    root: Root | None = None
    period: float | None = None
    duration: float | None = None
    speed: float | None = None
    stride: float | None = None
    lift: float | None = None
    source_weight: float | None = None
    calibrate: bool = False
    idle_ends: bool = False

    def __post_init__(self) -> None:
        if self.root is not None and self.root not in get_args(Root):
            hint = did_you_mean(str(self.root), get_args(Root))
            raise NpckitError(f'"{self.root}" is no choice for `root`', hint=hint)

    @property
    def shape(self) -> StepShape | None:
        """The stated stride and lift, if there is either."""
        return StepShape(self.stride, self.lift) if self.stride or self.lift else None


def finish_clip(
    body: Body,
    clip: Clip,
    *,
    limits: Mapping[str, float],
    options: RepairOptions,
    standing: Pose,
    thorough: bool = True,
) -> Candidate:
    """Make the best of `clip`, as long as it stays the same motion. That may be `clip` itself.

    `limits` are by gate. `standing` [J, ...] is the first pose of Idle. It need not be `thorough`
    where another clip would do as well.
    """
    if clip.intent and clip.intent.aloft and clip.kind != "free":
        # An idle or an attack in the air has nothing to do with the ground.
        free = replace(clip, kind="free")
        best = finish_clip(body, free, limits=limits, options=options, standing=standing)
        return replace(best, clip=clip if best.clip is free else replace(best.clip, kind=clip.kind))
    movement = Movement.of(body, _restyled(body, clip, options, standing))
    reading = classify_clip(movement)
    if options.period is not None and clip.loop is None:
        reading = replace(reading, loop=True)
    draft = reading.onto(movement.clip)
    _require_possible(body, draft, options)
    # A clip that stands on a floor of its own is mended as if that were the ground.
    level = Contact(body, draft).level if draft.kind != "free" else 0.0
    if level:
        draft = replace(grounding.raised(body, draft, -level), support="ground")
    repair = _Repair(body, clip, limits, options, standing, thorough)
    best, optional = repair.run(draft), _is_doubtful(movement, draft, options)
    declined = None
    if not best.passed and optional and options != RepairOptions():
        # What was asked for is still done, with the feet left as they are.
        best, optional, declined = repair.run(replace(draft, kind="free")), False, best
    if best.clip.edits == clip.edits and best.passed:
        return replace(best, clip=clip, declined=declined)
    if not best.passed:
        return replace(best, optional=optional)
    most = {name: max(value, clip.fidelity.get(name, 0)) for name, value in best.departures.items()}
    done = replace(best.clip, fidelity={**clip.fidelity, **most})
    if level:
        done = replace(grounding.raised(body, done, level), support="platform")
    best = repair.assess(with_speed(Contact(body, done)))
    fewer = repair.assess(reduce_keys(body, best.clip))
    best = fewer if fewer.excess <= best.excess + _SPARE and fewer.passed else best
    return replace(best, optional=optional, declined=declined)


@dataclass(frozen=True, eq=False)
class _Repair:
    """The repair of one clip, `given` as the user gave it."""

    body: Body
    given: Clip
    limits: Mapping[str, float]
    options: RepairOptions
    standing: Pose
    thorough: bool

    def assess(self, clip: Clip) -> Candidate:
        """Measure `clip` against the limits."""
        return grounding.assess(Contact(self.body, clip), self.limits)

    def run(self, clip: Clip) -> Candidate:
        """Mend `clip`, which states its kind, looping and support."""
        options, take = self.options, Movement.of(self.body, clip)
        passes = grounding.assess(take.contact, self.limits).passed
        cycle, closed, cut = self._looped(take, passes=passes)
        draft = self._with_options(closed)
        source = draft if cycle is closed else self._with_options(cycle)
        judge, best = self._judge(source, draft, cut), grounding.assess(draft.contact, self.limits)
        if draft is not source and (best := best.judged(judge)).unlike:
            return best
        # What passes as it came is left alone, but what npckit has made must have a margin.
        authored = self.given.origin != "retargeted"
        untouched = authored and draft.clip.edits == self.given.edits
        enough = best.passed if untouched else best.comfortable
        if draft.clip.kind != "free" and (options.shape or not enough):
            grounded = self._grounded(draft, judge)
            best = grounded if options.shape or grounded.passed or not best.passed else best
        if best.passed and not best.departures and (options.root or not untouched):
            best = best.judged(judge)
        if not best.passed or (options.root is None and passes and authored):
            return best
        moved = placed(draft.becoming(best.clip).contact, options.root)
        if moved is best.clip:
            return best
        return replace(self.assess(moved), departures=best.departures)

    def _looped(self, take: Movement, *, passes: bool) -> tuple[Movement, Movement, Departures]:
        """Return the clip at its right length, that with its seam closed, and the cut's cost."""
        if take.clip.duration > 0:
            take = timing.unpadded(take, self.options.period, passes=passes)
        if not (take.clip.loop and take.clip.duration):
            return take, take, {}
        cycle, cut = timing.one_cycle(take, stated=self._loop_is_stated)
        closed = timing.closed(cycle, passes=passes)
        if self._loop_is_stated or not take.contact.travel:
            return cycle, closed, cut
        # A take that travels is as good played once, if it holds no loop.
        open_take = cycle is take and not take.closes
        if open_take or fault(combined(cut, compare(cycle, closed, closed))):
            why = "holds all its events" if take.clip.events else "stands for all of it"
            once = take.clip.edited(f"left to play once, as no one cycle {why}", loop=False)
            cycle = closed = take.becoming(once)
            cut = {}
        return cycle, closed, cut

    @property
    def _loop_is_stated(self) -> bool:
        return bool(self.given.loop) or self.options.period is not None

    def _with_options(self, take: Movement) -> Movement:
        """Make the stated edits that come after looping."""
        clip, options = take.clip, self.options
        repaced = options.shape or (options.speed is not None and options.root != "keep")
        if repaced and clip.is_gait and clip.loop:
            # The feet can be given another pace only in place.
            still = placed(take.contact, "in_place" if options.root or options.shape else None)
            clip = still if still is clip else replace(still, speed=None)
        if options.duration is not None and clip.duration > 0:
            timed = keys.retimed(clip, options.duration)
            clip = timed.edited(f"retimed from {clip.duration:.3f} s to {options.duration:.3f} s")
        if options.speed is not None:
            clip = replace(clip, speed=options.speed)
        if options.idle_ends and clip.duration > 0:
            clip = grounding.levelled(take.becoming(clip).contact)
            clip = edits.from_and_to(self.body.skeleton, clip, self.standing)
            clip = clip.edited("eased out of and into the standing pose")
        return take.becoming(clip)

    def _judge(self, source: Movement, joined: Movement, cut: Departures) -> Judge:
        """Return what measures a try against `source`, less what the user asked for."""
        exempt = set(MEASURES) if self.options.shape else set()
        if self._loop_is_stated:
            exempt |= {"seam", "turn", "rise", "travel", "direction"}
        if self.given.kind and self.given.support not in ("steps", "platform") and source.offset:
            exempt |= {"height"}
        # Retargeting and repair make one clip of one source.
        earlier = self.given.fidelity if self.given.origin == "retargeted" else {}

        def judge(clip: Clip) -> Departures:
            found = combined(cut, compare(source, joined.becoming(clip), joined))
            return combined(earlier, {id: value for id, value in found.items() if id not in exempt})

        return judge

    def _grounded(self, take: Movement, judge: Judge) -> Candidate:
        shape, keep_ends = self.options.shape, self.options.idle_ends
        if not self.body.has_legs or take.clip.duration == 0:
            rested = grounding.rest_on_ground(self.body, take.clip).edited("rested on the ground")
            return self.assess(rested).judged(judge)
        if not keep_ends:
            take = take.becoming(grounding.levelled(take.contact))
            if not shape and (level := grounding.assess(take.contact, self.limits)).comfortable:
                return level.judged(judge)
            if not take.clip.loop and _legs_nearly_meet(take):
                closed = loops.close_legs(take.contact).edited("made the legs end as they begin")
                take = take.becoming(closed)
        best = grounding.plant_until_it_passes(
            take, self.limits, judge, shape=shape, keep_ends=keep_ends, thorough=self.thorough
        )
        planted = best.clip
        for name, metres in vars(shape).items() if shape else ():
            planted = planted.edited(f"set the {name} to {metres:g} m") if metres else planted
        return replace(best, clip=planted.edited("planted the feet"))


def _legs_nearly_meet(movement: Movement) -> bool:
    """Tell whether the legs are meant to end as they begin, and do not quite."""
    most = MOST_OFFSET if movement.closes else _NEARLY_MEET
    return SAME_POSE < leg_gap(movement.contact) < most


def _require_possible(body: Body, clip: Clip, options: RepairOptions) -> None:
    if options.shape and not (clip.is_gait and clip.loop and body.has_legs):
        raise NpckitError(
            f'"{clip.name}" is no looping walk or run on legs, so it has no stride or lift',
            hint="leave them out, or state its `kind` and `loop`",
        )
    if options.period is not None and options.period < clip.duration - clip.lead_in - _ROUNDING:
        raise NpckitError(
            f'"{clip.name}" lasts {clip.duration - clip.lead_in:.3f} s, which is over its period',
            hint="`period` adds a closing frame after the last key; `duration` retimes a clip",
        )


def _is_doubtful(movement: Movement, draft: Clip, options: RepairOptions) -> bool:
    """Tell whether nothing but a guess says that the feet of `draft` are meant to stay still."""
    if movement.clip.kind is not None or options.shape or options.speed:
        return False
    if draft.kind in ("idle", "walk", "run") and draft.loop and draft.support == "ground":
        return False
    body = movement.body
    elsewhere = movement.contact.travel or np.ptp(movement.path, axis=0).max() > body.height / 2
    glides = body.has_legs and movement.slip.most > STEP
    said_free = "free" in (draft.kind, kind_by_name(draft.name))
    return bool(elsewhere or glides or said_free or movement.offset or movement.crouches)


def _restyled(body: Body, clip: Clip, options: RepairOptions, standing: Pose) -> Clip:
    restyles = options.shape or options.source_weight is not None or options.calibrate
    if clip.intent and (restyles or options.root == "motion"):
        # It is asked to be something other than what it was generated as.
        clip = replace(clip, intent=None)
    if options.calibrate:
        clip = edits.calibrated(body, clip).edited("applied to the bind pose from its first frame")
    if options.source_weight not in (None, 1):
        assert options.source_weight is not None
        weighted = edits.weighted(body.skeleton, clip, options.source_weight, standing)
        clip = weighted.edited(f"weighted by {options.source_weight:g}")
    return clip
