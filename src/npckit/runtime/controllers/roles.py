"""Guessing which of a character's clips plays a role."""

import numpy as np

from npckit.anatomy.infer import body_of
from npckit.anatomy.kinds import CYCLES, idle_clip, kind_by_name
from npckit.anatomy.travel import find_travel
from npckit.core.character import AXES, Character
from npckit.core.clip import Clip, Kind
from npckit.core.names import words

GESTURE = "gesture"

# For each role, the words that give a clip away, the surest first.
_WORDS = {
    "idle": "idle",
    "walk": "walk walking fly flying swim swimming",
    "run": "run running jog sprint gallop",
    "attack": "attack attacking bite punch slash stab kick headbutt",
    "death": "death die dying dead",
    "hit": "hit hitreact hitrecieve hurt flinch",
}
# A clip that is called by these words alone serves a body that has no idle.
_WAITING = {"survey", "stand", "standing", "wait", "waiting", "look", "looking"}
# The kind of each gait that goes another way than ahead, and that way: to the left, and ahead.
_COURSES: dict[str, tuple[Kind, tuple[int, int]]] = {
    "walk_back": ("walk", (0, -1)),
    "run_back": ("run", (0, -1)),
    "strafe_left": ("walk", (1, 0)),
    "strafe_right": ("walk", (-1, 0)),
    "run_strafe_left": ("run", (1, 0)),
    "run_strafe_right": ("run", (-1, 0)),
}
# The cosine of the angle within which a gait goes that way.
_ON_COURSE = 0.9
# A clip with one of these is a variant, which a role gets only if there is no other.
_ASIDE = {"back", "backward", "backwards", "left", "right", "strafe", "crouch", "block", "jump"}
_ALOFT = {"fly", "flying", "swim", "swimming", "hover", "hovering"}


def guess_clips(character: Character, role: str) -> list[Clip]:
    """Guess the plainest clip for `role`, or all the gestures. Other roles go by name alone."""
    clips = [clip for clip in character.clips if not clip.layer]
    if role == GESTURE:
        return _staying(character, [clip for clip in clips if _is_gesture(clip)])
    if named := [clip for clip in clips if own_name(clip).casefold() == role.casefold()]:
        return [min(named, key=lambda clip: (clip.name != role, clip.name != own_name(clip)))]
    if role in _COURSES:
        return _going(character, clips, *_COURSES[role])
    if role == "idle" and (idle := idle_clip(character)):
        return [idle]
    if role not in _WORDS:
        return []
    known = _WORDS[role].split()
    named = [clip for clip in clips if {*known} & {*_words(clip)}]
    moving = [clip for clip in named if not {"pose", "idle"} & {*_words(clip)}]
    gaits = {
        kind: [clip for clip in clips if kind_of(clip) == kind and _goes_ahead(clip, character)]
        for kind in ("walk", "run")
    }
    if role == "idle":  # a flyer's or a swimmer's, which is not of the kind `idle`
        found = [clip for clip in named if clip.loop and _ALOFT & {*_words(clip)}]
    elif role == "walk":  # failing one, however else it gets about
        found = (
            gaits["walk"] or gaits["run"] or [c for c in moving if c.loop and kind_of(c) == "free"]
        )
    elif role == "run":
        found = gaits["run"]
    elif role == "hit":
        found = _staying(character, [clip for clip in moving if _is_gesture(clip)])
    else:
        found = [clip for clip in moving if kind_of(clip) not in CYCLES]

    def oddness(clip: Clip) -> tuple[bool, int, int]:
        said = _words(clip)
        rank = min((known.index(word) for word in said if word in known), default=len(known))
        return bool(_ASIDE & {*said}), rank, sum(len(word) > 1 for word in said)

    return sorted(found, key=oddness)[:1]


def waiting_clips(character: Character) -> list[Clip]:
    """Find one clip in which a body that has no idle can stand and wait, or none."""
    said = {
        clip: {*_words(clip)} - {"around", "loop"} for clip in character.clips if not clip.layer
    }
    return _staying(character, [clip for clip, own in said.items() if own and own <= _WAITING])[:1]


def loops(clip: Clip) -> bool:
    """Tell whether `clip` loops: as it states, or else as its name suggests."""
    return kind_of(clip) in CYCLES if clip.loop is None else clip.loop


def is_gait(clip: Clip) -> bool:
    """Tell whether `clip` may be a walk or a run."""
    return kind_of(clip) in ("walk", "run", None)


def _is_gesture(clip: Clip) -> bool:
    return kind_of(clip) in ("action", None) and not loops(clip) and clip.duration > 0


def _staying(character: Character, clips: list[Clip]) -> list[Clip]:
    """Leave out the `clips` that travel: a lunge or a turn would jump back to where it began."""
    body = body_of(character) if clips and character.meshes else None
    return [clip for clip in clips if not (body and find_travel(body, clip))]


def _going(character: Character, clips: list[Clip], kind: Kind, way: tuple[int, int]) -> list[Clip]:
    """Find the plainest looping gait of that `kind` which states that it goes that `way`."""
    gaits = [c for c in clips if c.kind == kind and c.loop and c.support != "steps" and c.direction]
    x, _, z = AXES[character.front or "+Z"]
    course = way[0] * np.array([z, -x]) + way[1] * np.array([x, z])
    found = [clip for clip in gaits if course @ np.array(clip.direction) > _ON_COURSE]
    return sorted(found, key=lambda clip: len(_words(clip)))[:1]


def _goes_ahead(clip: Clip, character: Character) -> bool:
    if clip.loop is False or clip.support == "steps":
        return False
    if clip.direction is None or character.front not in ("+Z", "-Z"):
        return not {"back", "backward", "backwards", "strafe"} & {*_words(clip)}
    return clip.direction[1] * (1 if character.front == "+Z" else -1) > 0.7


def kind_of(clip: Clip) -> Kind | None:
    """Return the kind that `clip` states, or else that its name suggests, if any."""
    return clip.kind or kind_by_name(clip.name)


def own_name(clip: Clip) -> str:
    """Return the name of `clip`, less an exporter's `Armature|`."""
    return clip.name.split("|")[-1]


def _words(clip: Clip) -> list[str]:
    return words(clip.name.split("|", 1)[-1])
