"""Guessing what a clip is, and whether it loops, from its name and its motion."""

import numpy as np

from npckit.anatomy.contact import Contact
from npckit.anatomy.gait import read_gait
from npckit.core.character import Character
from npckit.core.clip import Clip, Kind
from npckit.core.names import words


def _forms(text: str) -> frozenset[str]:
    """Each word of `text`, also with -s and -ing."""
    stems = text.split()
    endings = [
        (w, w + "s", w + "ing", w + w[-1] + "ing", w.removesuffix("e") + "ing") for w in stems
    ]
    return frozenset(form for forms in endings for form in forms)


# The first that matches decides: `Jump_Idle` is a jump, and `Run_Attack` a run.
_KIND_WORDS: tuple[tuple[Kind, frozenset[str]], ...] = (
    (
        "free",
        _forms(
            "jump hop leap fall land air airborne swim dive float hover fly flight flap glide "
            "death dead die dying defeat knockdown knockback ko lie lying lay prone sleep sit "
            "crawl climb hang ladder roll dodge dash slide spawn despawn resurrect revive getup "
            "standup ride drive wheelchair pose tpose bind"
        ),
    ),
    ("run", _forms("run jog sprint gallop canter trot")),
    ("walk", _forms("walk walkcycle stroll march sneak")),
    ("action", _forms("attack hit hitreact react punch bite")),
    ("idle", _forms("idle breathe")),
)
_TRANSITIONS = _forms("to start stop enter exit")
_LOOPS = _forms("loop cycle idle swim fly flap glide hover crawl")
_GENERIC = _forms("animation anim action armature armatureaction take mixamo com layer clip scene")


def _clip_words(name: str) -> set[str]:
    """The words of a clip's name, less an exporter's `Armature|` and any numbers."""
    own = name.split("|", 1)[-1]
    return {word for word in words(own) if not word.isdigit()}


def is_generic(name: str) -> bool:
    """Whether a clip's name is an exporter's default, such as `mixamo.com` or `Take 001`."""
    own = name.split("|", 1)[-1]
    return own.isascii() and _clip_words(name) <= _GENERIC | {"default", "base", "unreal"}


def kind_by_name(name: str) -> Kind | None:
    """The kind that a clip's name gives away, if any."""
    said = _clip_words(name)
    kind = next((kind for kind, known in _KIND_WORDS if said & known), None)
    # `Walk_Start` and `Idle_To_Run` have no one ground speed.
    changes = said & _TRANSITIONS if kind in ("walk", "run") else kind == "idle" and "to" in said
    return "free" if changes else kind


def idle_clip(character: Character) -> Clip | None:
    """The clip whose first pose is how the character stands: `Idle`, or its plainest idle."""
    idles = [
        c for c in character.clips if (c.kind or kind_by_name(c.name)) == "idle" and not c.layer
    ]
    return min(
        idles,
        key=lambda clip: (
            clip.name.split("|")[-1].casefold() != "idle",
            sum(len(word) > 1 for word in _clip_words(clip.name) - {"idle", "loop"}),
        ),
        default=None,
    )


def understand(contact: Contact) -> tuple[Kind, bool]:
    """The kind of a clip and whether it loops: as it states, else by name, else by motion."""
    clip = contact.clip
    said = _clip_words(clip.name)
    named = "free" if clip.layer else kind_by_name(clip.name)
    # An attack may well leap, which only its motion shows.
    kind = clip.kind or (named if named and named != "action" else _by_motion(contact, named))
    if clip.loop is not None:
        return kind, clip.loop
    if clip.duration == 0 or said & _TRANSITIONS:
        return kind, False
    if kind in ("idle", "walk", "run") or said & {"loop", "cycle"}:
        return kind, True
    # Most attacks and gestures also end as they began, so that alone makes no loop.
    likely = (kind == "free" and bool(said & _LOOPS)) or is_generic(clip.name)
    return kind, likely and _ends_meet(contact)


def _ends_meet(contact: Contact) -> bool:
    return contact.seam().value < 0.05 * contact.body.height


def _by_motion(contact: Contact, named: Kind | None) -> Kind:
    body, clip = contact.body, contact.clip
    if clip.duration == 0 or not (body.supports or named):
        return "free"
    height, tops = body.height, contact.scan.high[:, 1]
    if not named and (gait := _gait_kind(contact)):
        return gait
    leaves_ground = (
        np.ptp(contact.lowest) > 0.08 * height or np.abs(contact.lowest).min() > 0.08 * height
    )
    if leaves_ground or contact.travel or tops.min() < 0.55 * height:
        return "free"
    if named:
        return named
    moves = np.ptp(body.surface.sparse.vertices(clip, contact.times[::4]), axis=0).max()
    calm = is_generic(clip.name) and moves < 0.15 * height and _ends_meet(contact)
    return "idle" if calm or (clip.loop and moves < 0.15 * height) else "action"


def _gait_kind(contact: Contact) -> Kind | None:
    """`walk` or `run` if every foot takes steps, all over a ground that moves one way."""
    body, clip = contact.body, contact.clip
    if len(contact.feet) < 2 or not (contact.travel or _ends_meet(contact)):
        return None
    times = contact.times[:: max(1, len(contact.times) // 2400)]
    feet = [body.surface.subset(foot.sole).vertices(clip, times) for foot in contact.feet]
    if contact.travel:
        middle = body.surface.sparse.vertices(clip, times).mean(axis=1, keepdims=True) * [1, 0, 1]
        feet = [foot - middle for foot in feet]
    gait = read_gait(feet, clip.duration)
    down = gait.scores > 0
    pace = np.sum(gait.speeds * down, axis=0) / np.maximum(down.sum(axis=0), 1)
    strokes = [np.ptp(foot[..., ::2].mean(axis=1) @ gait.direction) for foot in feet]
    # In a gait some foot is always on the move, and the feet take turns.
    resting = np.mean(np.abs(gait.speeds).max(axis=1) < 0.3 * pace.mean())
    together = np.corrcoef(gait.speeds.T + 1e-9 * times[1:]).min()
    if min(strokes) < 0.08 * body.height or pace.min() <= 0 or resting > 0.12 or together > -0.2:
        return None
    if contact.scan.high[:, 1].min() < 0.45 * body.height or down.mean(axis=0).min() < 0.1:
        return None
    airborne = np.mean(contact.lowest > max(0, contact.lowest.min()) + 0.025 * body.height)
    return "run" if airborne > 0.15 and down.mean() < 0.4 else "walk"
