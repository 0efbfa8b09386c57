"""Guessing what a clip is, and whether it loops, from its name and its motion."""

from dataclasses import replace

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
# Chinese and Japanese have no spaces, so these are sought anywhere in a name, in this order.
_SIGNS = {
    "jump": "跳 ジャンプ",
    "death": "死 倒地 倒下",
    "swim": "泳",
    "fly": "飞 飛",
    "sit": "坐 座",
    "lie": "躺 睡 寝",
    "roll": "滚 滾",
    "run": "跑 走る 走り",
    "walk": "走 歩 步行",
    "attack": "攻击 攻擊 攻撃 受击 受擊",
    "idle": "待机 待機 站立 呼吸",
}
_TRANSITIONS = _forms("to start stop enter exit")
_LOOPS = _forms("loop cycle idle swim fly flap glide hover crawl")
_GENERIC = _forms("animation anim action armature armatureaction take mixamo com layer clip scene")


def _clip_words(name: str) -> set[str]:
    """The words of a clip's name, less an exporter's `Armature|` and any numbers."""
    own = name.split("|", 1)[-1]
    signed = {word for word, signs in _SIGNS.items() if any(s in own for s in signs.split())}
    return {word for word in words(own) if not word.isdigit()} | signed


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


def renamed(clip: Clip, name: str) -> Clip:
    """`clip` called `name`. If only its old name told its kind, it keeps that kind."""
    told = None if clip.layer or kind_by_name(name) else kind_by_name(clip.name)
    return replace(clip, name=name, kind=clip.kind or (None if told == "action" else told))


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
    if "sneak" in {word[:5] for word in said} and not any(c.varies for c in clip.channels):
        named = "free"  # block games call a held crouch so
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
    # A name that cannot be read may be that of a nod or a shot, but those are soon over.
    unread = clip.duration >= 1 and all(len(word) < 2 for word in _clip_words(clip.name))
    calm = (is_generic(clip.name) or unread) and moves < 0.15 * height and _ends_meet(contact)
    return "idle" if calm or (clip.loop and moves < 0.15 * height) else "action"


def _gait_kind(contact: Contact) -> Kind | None:
    """`walk` or `run` if every foot takes steps, all over a ground that moves one way."""
    body, clip, tops = contact.body, contact.clip, contact.scan.high[:, 1]
    if len(contact.feet) < 2 or tops.min() < 0.45 * body.height:
        return None
    closes = _nearly_closes(contact)
    if not (closes or contact.travel):
        return None
    times = contact.times[:: max(1, len(contact.times) // 2400)]
    feet = [body.surface.subset(foot.sole).vertices(clip, times) for foot in contact.feet]
    if contact.travel:
        middle = body.surface.sparse.vertices(clip, times).mean(axis=1, keepdims=True) * [1, 0, 1]
        feet = [foot - middle for foot in feet]
    gait = read_gait(feet, clip.duration)
    # A long take may stoop on its way, but one stride that rises and falls so far is a leap.
    if np.ptp(tops) > 0.35 * body.height and (gait.strides < 3 or not contact.travel):
        return None
    down = gait.scores > 0
    pace = np.sum(gait.speeds * down, axis=0) / np.maximum(down.sum(axis=0), 1)
    places = np.array([foot[..., ::2].mean(axis=1) @ gait.direction for foot in feet])
    strokes = np.ptp(places, axis=1) / body.height
    # A fighter shuffles too, but by little and at no common pace; a kick is one foot's stroke.
    least = 0.08 if pace.min() > 0.6 * pace.max() and (closes or gait.strides > 1) else 0.12
    if pace.min() <= 0 or strokes.min() < max(least, 0.3 * strokes.max()):
        return None
    # In a gait the feet take turns, and none waits for long, except before and after it all.
    speeds = np.abs(gait.speeds)
    active = np.flatnonzero(speeds.max(axis=1) > 0.02 * speeds.max())
    speeds = speeds[active[0] : active[-1] + 1]
    resting = np.mean(speeds.max(axis=1) < 0.3 * speeds.mean())
    waiting = np.mean(speeds < 0.25 * speeds.mean(axis=0), axis=0).max()
    if resting > 0.27 or waiting > 0.43 or np.corrcoef(places).min() > -0.4:
        return None
    airborne = np.mean(contact.lowest > max(0, contact.lowest.min()) + 0.025 * body.height)
    kind: Kind = "run" if airborne > 0.08 and down.mean() < 0.45 else "walk"
    return kind if down.mean(axis=0).min() >= (0.1 if kind == "run" else 0.2) else None


def _nearly_closes(contact: Contact) -> bool:
    """Whether its ends meet, or would one key later: a fast gait goes far in that time."""
    clip, times = contact.clip, contact.times[:: len(contact.times) // 240 + 1]
    if _ends_meet(contact):
        return True
    steps = np.diff(contact.body.surface.sparse.vertices(clip, times), axis=0)
    fastest = np.linalg.norm(steps, axis=-1).max() / times[1]
    return bool(contact.seam().value < 1.2 * fastest * min(clip.key_step, 0.1))
