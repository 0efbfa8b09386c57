"""Giving a clip its right length: no padding, no missing frame, and one cycle of a long take."""

from npckit.anatomy.movement import Movement
from npckit.anatomy.scales import SAME_POSE
from npckit.core.fidelity import Departures, fault
from npckit.motion import keys
from npckit.motion.finish import cycles, loops
from npckit.motion.finish.fidelity import compare_cycle

# Of the height: a seam under this is closed where it is, with no search for a better cycle.
_SMALL_SEAM, _SMALL_SEAM_OF_A_GAIT = 0.08, 0.02
# Of the contact band: a seam that rounding alone may leave.
_NO_SEAM = 0.01


def unpadded(take: Movement, period: float | None, *, passes: bool) -> Movement:
    """Drop the lead-in of a clip and, if it loops, mend its closing frame. No pose is changed."""
    clip, whole = take.clip, take.clip.duration
    lead_in, step, may_lack = clip.lead_in, clip.key_step, clip.loop and period is None
    if may_lack and abs(lead_in - step) < step / 10 and loops.lacks_closing_frame(take):
        clip = loops.fill_lead_in(clip).edited("put the last frame before the first")
    elif lead_in > keys.SAME_TIME and (clip.loop or take.gap <= SAME_POSE):
        clip = keys.cut(clip, lead_in, clip.duration).edited(
            f"dropped a lead-in of {lead_in:.3f} s"
        )
    if clip.loop and period is not None:
        clip = loops.add_closing_frame(clip, period)
    take = take.becoming(clip)
    if clip.loop and clip.is_gait and not passes:
        take = take.becoming(loops.trim_frozen(take))
    # After the trim, since a last frame that is held may stand in for the closing one.
    if may_lack and loops.lacks_closing_frame(take):
        return take.becoming(loops.add_closing_frame(take.clip, take.clip.duration + step))
    if may_lack and clip.is_gait and loops.bridges(take, whole - take.clip.duration):
        return take.becoming(loops.add_closing_frame(take.clip, whole))
    return take


def one_cycle(take: Movement, *, stated: bool) -> tuple[Movement, Departures]:
    """Cut the best cycle from a looping take whose ends are apart, if that stands for all of it.

    Returns the cycle or `take` itself, with its departures. A `stated` loop is cut regardless.
    """
    small = _SMALL_SEAM_OF_A_GAIT if take.clip.is_gait else _SMALL_SEAM
    # Ends that are a frame apart meet too: many exporters leave out the closing frame.
    if take.gap <= small or take.clip.kind == "action" or take.jump == 0:
        return take, {}
    if not take.body.trunk or not (span := cycles.best_cycle(take)):
        return take, {}
    cycle = take.becoming(cycles.cut_cycle(take, *span))
    # A clip whose ends nearly meet was made as a loop, so a part must close far better.
    if cycle.gap >= (take.gap if take.gap > _SMALL_SEAM else take.gap / 4):
        return take, {}
    departures = compare_cycle(take, cycle)
    if fault(departures):
        return cycle if stated else take, {}
    return cycle, departures


def closed(cycle: Movement, *, passes: bool) -> Movement:
    """Close the seam of a loop, in position and in velocity, if it has one to speak of."""
    (jump, most), seam = cycle.contact.hitch(), cycle.contact.seam.value
    if jump <= most and (passes or seam <= _NO_SEAM * cycle.body.band):
        return cycle
    joined = loops.close_loop(cycle.contact, velocity=jump > most)
    if joined is cycle.clip:
        return cycle
    return cycle.becoming(joined.edited(f"closed a seam of {seam * 1000:.1f} mm"))
