"""Giving a clip its right length: no padding, no missing frame, and one cycle of a long take."""

from npckit.anatomy.body import Body
from npckit.anatomy.contact import Contact
from npckit.anatomy.movement import Movement
from npckit.core.clip import Clip
from npckit.core.fidelity import Departures, fault
from npckit.motion import keys
from npckit.motion.finish import cycles, loops
from npckit.motion.finish.fidelity import compare_cycle

# Of the height: a seam under this is closed where it is, with no search for a better cycle.
_SMALL_SEAM, _SMALL_SEAM_OF_A_GAIT = 0.08, 0.02


def unpadded(body: Body, clip: Clip, period: float | None, *, passes: bool) -> Clip:
    """Drop the lead-in of `clip` and, if it loops, mend its closing frame. No pose is changed."""
    lead_in, step = clip.lead_in, clip.key_step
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
    is_gait = clip.kind in ("walk", "run")
    if is_gait and not passes and (moving := loops.trim_frozen(body, clip)) is not clip:
        clip = moving.edited(f"trimmed {clip.duration - moving.duration:.3f} s of standing still")
    # After the trim, since a last frame that is held may stand in for the closing one.
    if (
        period is None
        and not loops.ends_match(body, clip)
        and loops.lacks_closing_frame(body, clip)
    ):
        clip = _closed_at(clip, clip.duration + step)
    return clip


def one_cycle(body: Body, clip: Clip, *, stated: bool) -> tuple[Clip, Departures]:
    """Cut the best cycle from a looping take whose ends are apart, if that stands for all of it.

    Returns the cycle or `clip` itself, with its departures. A `stated` loop is cut regardless.
    """
    is_gait = clip.kind in ("walk", "run")
    whole = Contact(body, clip)
    seam = whole.seam().value
    small = (_SMALL_SEAM_OF_A_GAIT if is_gait else _SMALL_SEAM) * body.height
    # Ends that are a frame apart meet too: many exporters leave out the closing frame.
    if seam <= small or clip.kind == "action" or Movement(whole).jump == 0:
        return clip, {}
    if not body.trunk or not (span := cycles.best_cycle(body, clip)):
        return clip, {}
    cycle = cycles.cut_cycle(body, clip, *span)
    left = Contact(body, cycle).seam().value
    # A clip whose ends nearly meet was made as a loop, so a part must close far better.
    if left >= (seam if seam > _SMALL_SEAM * body.height else seam / 4):
        return clip, {}
    departures = compare_cycle(body, clip, cycle)
    if fault(departures) and not stated:
        return clip, {}
    cycle = cycle.edited(f"took the cycle from {span[0]:.3f} s to {span[1]:.3f} s")
    return cycle, {} if fault(departures) else departures


def closed(body: Body, clip: Clip, *, passes: bool) -> Clip:
    """Close the seam of a loop, in position and in velocity, if it has one to speak of."""
    contact = Contact(body, clip)
    (jump, most), seam = contact.hitch(), contact.seam().value
    if jump <= most and (passes or seam <= 0.01 * body.band):
        return clip
    joined = loops.close_loop(body, clip, velocity=jump > most)
    return clip if joined is clip else joined.edited(f"closed a seam of {seam * 1000:.1f} mm")


def _closed_at(clip: Clip, period: float) -> Clip:
    longer = loops.add_closing_frame(clip, period)
    return clip if longer is clip else longer.edited(f"added a closing frame at {period:.3f} s")
