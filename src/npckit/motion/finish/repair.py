"""Finishing one clip: the edits that were asked for, then whatever it needs to pass the gates."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Literal, get_args

import numpy as np

from npckit.anatomy.body import Body
from npckit.anatomy.contact import Contact
from npckit.anatomy.kinds import understand
from npckit.core.clip import Clip
from npckit.core.errors import NpckitError, did_you_mean
from npckit.core.skeleton import Pose
from npckit.motion import keys
from npckit.motion.finish import cycles, edits, grounding, loops, root
from npckit.motion.finish.grounding import Attempt
from npckit.motion.finish.reduce import reduce_keys
from npckit.motion.plant.feet import Steps

Root = Literal["in_place", "motion", "keep"]

# Of the height: a seam under this is closed where it is, with no search for a better cycle.
_SMALL_SEAM = 0.08
# A period typed as the clip's length, to two decimals, may fall just short of it.
_ROUNDING = 0.005


@dataclass(frozen=True)
class Wishes:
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


def finish_clip(
    body: Body, clip: Clip, *, limits: Mapping[str, float], wishes: Wishes, standing: Pose
) -> Attempt:
    """The best that can be made of `clip`. If it needs nothing, that is `clip` itself.

    `limits` are by gate. `standing` [J, ...] is the first pose of Idle.
    """
    draft = _restyled(body, clip, wishes, standing)
    kind, loop = understand(Contact(body, draft))
    draft = replace(
        draft, kind=kind, loop=loop or (wishes.period is not None and clip.loop is None)
    )
    steps = Steps(wishes.stride, wishes.lift) if wishes.stride or wishes.lift else None
    if steps and not (kind in ("walk", "run") and draft.loop and body.has_legs):
        raise NpckitError(
            f'"{clip.name}" is no looping walk or run on legs, so it has no stride or lift',
            hint="leave them out, or state its `kind` and `loop`",
        )
    if wishes.period is not None and wishes.period < clip.duration - clip.lead_in - _ROUNDING:
        raise NpckitError(
            f'"{clip.name}" lasts {clip.duration - clip.lead_in:.3f} s, which is over its period',
            hint="`period` adds a closing frame after the last key; `duration` retimes a clip",
        )
    if draft.duration > 0:
        passes = grounding.assess(body, draft, limits).passed
        draft = _looped(body, draft, wishes.period, passes=passes)
        draft = _placed(body, draft, wishes.root, passes=passes and not steps)
    if wishes.duration is not None and draft.duration > 0:
        timed = keys.retimed(draft, wishes.duration)
        draft = timed.edited(f"retimed from {draft.duration:.3f} s to {wishes.duration:.3f} s")
    if wishes.speed is not None:
        draft = replace(draft, speed=wishes.speed)
    if wishes.idle_ends and draft.duration > 0:
        eased = edits.from_and_to(body.surface.skeleton, _levelled(body, draft), standing)
        draft = eased.edited("eased out of and into the standing pose")

    best = grounding.assess(body, draft, limits)
    # What passes as it came is left alone, but what npckit has made must have a margin.
    untouched = draft.edits == clip.edits and clip.origin != "retargeted"
    if kind != "free" and (steps or not (best.passed if untouched else best.comfortable)):
        grounded = _grounded(body, draft, limits, steps, keep_ends=wishes.idle_ends)
        best = grounded if steps or grounded.passed or not best.passed else best
    if best.passed and wishes.root == "motion":
        best = grounding.assess(body, _travelling(body, best.clip), limits)
    if best.clip.edits == clip.edits:
        return replace(best, clip=clip)
    if not best.passed:
        return best
    best = replace(best, clip=_with_speed(body, best.clip))
    fewer = grounding.assess(body, reduce_keys(body, best.clip), limits)
    return fewer if fewer.excess <= best.excess + 0.1 and fewer.passed else best


def _restyled(body: Body, clip: Clip, wishes: Wishes, standing: Pose) -> Clip:
    restyles = wishes.stride or wishes.lift or wishes.source_weight is not None or wishes.calibrate
    if clip.intent and (restyles or wishes.root == "motion"):
        # It is asked to be something other than what it was generated as.
        clip = replace(clip, intent=None)
    if wishes.calibrate:
        clip = edits.calibrated(body, clip).edited("applied to the bind pose from its first frame")
    if wishes.source_weight not in (None, 1):
        assert wishes.source_weight is not None
        weighted = edits.weighted(body.surface.skeleton, clip, wishes.source_weight, standing)
        clip = weighted.edited(f"weighted by {wishes.source_weight:g}")
    return clip


def _looped(body: Body, clip: Clip, period: float | None, *, passes: bool) -> Clip:
    """`clip` with no lead-in and, if it loops, as one closed cycle."""
    lead_in, step = clip.lead_in, clip.key_step
    is_gait = clip.kind in ("walk", "run")
    open_ended = clip.loop and not loops.ends_match(body, clip)
    if (
        period is None
        and open_ended
        and abs(lead_in - step) < 0.1 * step
        and loops.lacks_closing_frame(body, clip)
    ):
        clip = loops.fill_lead_in(clip).edited("put the last frame before the first")
    elif lead_in > keys.SAME_TIME and (clip.loop or loops.ends_match(body, clip)):
        clip = keys.cut(clip, lead_in, clip.duration).edited(
            f"dropped a lead-in of {lead_in:.3f} s"
        )
    if not clip.loop:
        return clip
    if period is not None:
        clip = _closed_at(clip, period)
    if is_gait and not passes and (moving := loops.trim_frozen(body, clip)) is not clip:
        clip = moving.edited(f"trimmed {clip.duration - moving.duration:.3f} s of standing still")
    # After the trim, since a last frame that is held may stand in for the closing one.
    if (
        period is None
        and not loops.ends_match(body, clip)
        and loops.lacks_closing_frame(body, clip)
    ):
        clip = _closed_at(clip, clip.duration + step)
    whole = Contact(body, clip)
    seam = whole.seam().value
    long_take = seam > (0.02 if is_gait else _SMALL_SEAM) * body.height and clip.kind != "action"
    if long_take and (span := cycles.best_cycle(body, clip)):
        cycle = cycles.cut_cycle(body, clip, *span)
        # What plays in place was made as a loop, so a part of it must close better to be worth it.
        if whole.travel or Contact(body, cycle).seam().value < seam:
            clip = cycle.edited(f"took the cycle from {span[0]:.3f} s to {span[1]:.3f} s")
    contact = Contact(body, clip)
    (jump, most), seam = contact.hitch(), contact.seam().value
    if jump > most or (not passes and seam > 0.01 * body.band):
        closed = loops.close_loop(body, clip, velocity=jump > most)
        clip = clip if closed is clip else closed.edited(f"closed a seam of {seam * 1000:.1f} mm")
    return clip


def _closed_at(clip: Clip, period: float) -> Clip:
    closed = loops.add_closing_frame(clip, period)
    return clip if closed is clip else closed.edited(f"added a closing frame at {period:.3f} s")


def _placed(body: Body, clip: Clip, wish: Root | None, *, passes: bool) -> Clip:
    """`clip` with its travel taken out or handed to the root, as wished."""
    travel = Contact(body, clip).travel
    if travel is None or wish == "keep":
        return clip
    on_root = root.is_on_root(body, travel)
    cyclic_gait = clip.kind in ("walk", "run") and clip.loop and not travel.turn
    if wish == "motion" and on_root and passes:
        return clip
    if wish is None and (on_root or passes or not cyclic_gait):
        return clip
    still, path = root.in_place(body, clip, travel)
    if wish == "motion" and not cyclic_gait:
        return (
            clip
            if on_root
            else root.moved(body, still, path).edited("moved its travel to the root")
        )
    if cyclic_gait and (passes or not body.has_legs):
        # Its travel is its speed: no feet will be planted that could tell another.
        stated = _with_speed(body, clip)
        still = replace(still, speed=stated.speed, direction=stated.direction)
    return still.edited(f"took out {np.linalg.norm(travel.offset):.3f} m of travel")


def _with_speed(body: Body, clip: Clip) -> Clip:
    """A gait with its speed and direction stated; any other clip as it is."""
    if clip.kind not in ("walk", "run") or clip.duration == 0:
        return clip
    contact = Contact(body, clip)
    travel, (_, ground) = contact.travel, contact.slide(clip.kind, bool(clip.loop))
    x, z = (travel.offset[::2] / clip.duration if travel else -ground).tolist()
    speed = float(np.hypot(x, z))
    return replace(clip, speed=speed, direction=(x / speed, z / speed) if speed else None)


def _travelling(body: Body, clip: Clip) -> Clip:
    """A gait in place with the ground's speed given to its root; any other clip as it is."""
    clip = _with_speed(body, clip)
    if clip.speed is None or clip.direction is None or Contact(body, clip).travel:
        return clip
    x, z = clip.direction
    travelling = root.moved(body, clip, root.along_the_ground(clip.speed * np.array([x, 0, z])))
    return travelling.edited("moved its travel to the root")


def _levelled(body: Body, clip: Clip) -> Clip:
    levelled = clip if clip.kind == "free" else grounding.level(body, clip)
    return clip if levelled is clip else levelled.edited("set on the ground")


def _grounded(
    body: Body, clip: Clip, limits: Mapping[str, float], steps: Steps | None, *, keep_ends: bool
) -> Attempt:
    if not body.has_legs or clip.duration == 0:
        rested = grounding.rest_on_ground(body, clip).edited("rested on the ground")
        return grounding.assess(body, rested, limits)
    if not keep_ends:
        clip = _levelled(body, clip)
        if not steps and (attempt := grounding.assess(body, clip, limits)).comfortable:
            return attempt
    best = grounding.plant_until_it_passes(body, clip, limits, steps=steps, keep_ends=keep_ends)
    planted = best.clip
    for name, metres in (("stride", steps.stride), ("lift", steps.lift)) if steps else ():
        planted = planted.edited(f"set the {name} to {metres:g} m") if metres else planted
    return replace(best, clip=planted.edited("planted the feet"))
