"""`generate`: clips for any rigged creature, measured as they will be written."""

import logging
import os
from collections.abc import Iterable, Mapping
from dataclasses import replace
from itertools import product

import numpy as np

from npckit import checks
from npckit.anatomy.body import Body
from npckit.anatomy.kinds import idle_clip
from npckit.checks.body import BodyChecker
from npckit.checks.limits import Limits
from npckit.checks.results import FAILED
from npckit.core.character import Character, Note
from npckit.core.clip import Clip
from npckit.core.errors import NpckitError
from npckit.core.intent import Style
from npckit.core.memo import remembering
from npckit.core.sampling import bake, sample
from npckit.formats.registry import as_written, glb_path
from npckit.motion.generate.abilities import gait_of, natural_attacks, own_clips
from npckit.motion.generate.footless import cruising_speed
from npckit.motion.generate.gaits import dragged_foot
from npckit.motion.generate.making import make
from npckit.motion.generate.proportions import heading
from npckit.motion.generate.refusals import admit, check_settings, locked_joints
from npckit.motion.generate.settings import (
    ACTION_CLIPS,
    CLIPS,
    EVENTS,
    GAIT_CLIPS,
    Attack,
    Gait,
    Settings,
    Usage,
)
from npckit.motion.generate.stance import relaxed
from npckit.pipeline.checking import with_reading
from npckit.pipeline.files import Source, as_character, as_names, check_output, deliver
from npckit.pipeline.touches import with_touches

# Walk asks most of a rig, so a bad one fails early. Idle gives the actions their first pose.
_ORDER = ("Walk", *(name for name in CLIPS if name != "Walk"))
# A clip that fails is tried again with its default amounts scaled by each of these.
_VIGOURS = (1.0, 0.65, 0.4, 0.22)

# Of the limit of a gate on the skin: what the stance may take up, so that there is room to move.
_AT_EASE = 0.8

_log = logging.getLogger("npckit")


def generate(
    source: Source,
    output: str | os.PathLike[str] | None = None,
    *,
    attack: Style | None = None,
    clips: Iterable[str] | None = None,
    usage: Usage = "enemy",
) -> Character:
    """`source`, a rigged creature, with generated clips in place of any of the same names.

    A clip that fails a gate is kept, to be looked at: the result then has a note with the id
    `failed_gates`, which names it and gives the figures.

    Args:
        output: where to save the result too.
        attack: `body_slam`, `ranged_cast`, `flame_roar`, `wing_cast`, `turtle_bubble`,
            `braced_bash`, `bite`, `claw`, `punch`, `maul`, `sting` or `tail_swipe`; by default,
            the one that suits the creature.
        clips: any of Idle, Walk, Trot, Run, Jump, Fly, Glide, Swim, Attack, Hit and Death that
            the body can do; by default Idle, Walk and Attack.
        usage: `enemy` or `companion`, which names the attack's impact event.
    """
    settings = Settings(usage=usage, attack=Attack(style=attack))
    if clips is not None:
        spelled = {name.casefold(): name for name in CLIPS}
        names = tuple(spelled.get(name.casefold(), name) for name in as_names(clips))
        settings = replace(settings, clips=names)
    check_settings(settings)
    if output is not None:
        check_output(glb_path(output), source)
    made = with_generated(as_character(source), settings)
    return deliver(with_touches(made, settings.clips, impact=EVENTS[usage]), output)


def move_set(character: Character) -> Settings:
    """Choose every standard clip that can be generated for `character`, and its natural attack."""
    body = admit(character, Settings(clips=("Idle",)))[0]
    walk = gait_of(body, "Walk") or {}
    style = next((s for s in natural_attacks(body) if _can_attack(character, s)), None)
    return Settings(
        clips=own_clips(body), walk=Gait(swing=walk.get("free_swing")), attack=Attack(style=style)
    )


def _can_attack(character: Character, style: Style) -> bool:
    try:
        admit(character, Settings(clips=("Attack",), attack=Attack(style=style)))
    except NpckitError:
        return False
    return True


@remembering()
def with_generated(
    character: Character, settings: Settings, limits: Mapping[str, float] | None = None
) -> Character:
    """`character` with the clips that `settings` ask for. Those that fail are noted as `FAILED`."""
    bound, settings, notes = admit(character, settings)
    locked = locked_joints(bound, character)
    stance = _stance(character, bound, locked, settings, limits or {})
    for clip in character.clips:
        # One that the new clip is layered on lives on in it.
        if clip.name in settings.clips and getattr(settings, clip.name.lower()).source is not clip:
            message = f'its own "{clip.name}" was replaced by the generated one'
            notes.append(Note("replaced", message, where=clip.name))
    kept = tuple(clip for clip in character.clips if clip.name not in settings.clips)
    made: dict[str, Clip] = {}
    for name in (name for name in _ORDER if name in settings.clips):
        _log.info("generating %s (%d of %d)", name, len(made) + 1, len(set(settings.clips)))
        body, idle = stance, made.get("Idle") or idle_clip(replace(character, clips=kept))
        if idle and name in ACTION_CLIPS:
            body = stance.posed(sample(character.skeleton, idle, 0.0)[0])
        stage = replace(character, clips=(idle,) if idle and name != "Idle" else ())
        made[name], note = _passing(stage, body, locked, name, settings, limits or {})
        notes += [note] if note else []
        if note and note.id == FAILED:
            _log.info("%s", note.message)
    clips = (*(made[name] for name in CLIPS if name in made), *kept)
    earlier = tuple(n for n in character.notes if not (n.id == FAILED and n.where in made))
    return replace(character, clips=clips, notes=earlier).noting(*notes)


def with_speeds(
    character: Character, clips: Iterable[Clip], settings: Settings, limits: Mapping[str, float]
) -> list[Clip]:
    """Give `clips`, each a Fly, Glide or Swim, the speed and direction of a generated one."""
    bound, settings, _ = admit(character, settings)
    locked = locked_joints(bound, character)
    body = _stance(character, bound, locked, settings, limits)
    return [
        replace(clip, speed=cruising_speed(body, locked, table, own), direction=heading(body))
        for clip in clips
        for own in [getattr(settings, clip.name.lower())]
        if (table := gait_of(body, clip.name))
    ]


def _stance(
    character: Character,
    body: Body,
    locked: frozenset[int],
    settings: Settings,
    limits: Mapping[str, float],
) -> Body:
    """The stance, with wings folded and arms lowered as far as the skin can follow."""
    fullest = relaxed(body, locked, character, settings.stance)
    # Arms that stand out look worse than a crease, and an author's skin that tears only warns.
    watched = {"stretch", "penetration"} if body.rig.wings else set()
    watched |= {"tear"} if body.rig.free_limbs and character.rig_origin != "authored" else set()
    if not watched:
        return fullest
    checker = BodyChecker(character, body, Limits(limits))
    for vigour in _VIGOURS:
        stance = (
            fullest if vigour == 1 else relaxed(body, locked, character, settings.stance, vigour)
        )
        held = Clip("stance", bake(body.skeleton, np.zeros(1), stance.pose[None]))
        gates = (g for g in checker.clip_gates(held, "idle", strict=True) if g.id in watched)
        if all((gate.value or 0) <= _AT_EASE * (gate.limit or 0) for gate in gates):
            return stance
    return fullest


def _passing(
    stage: Character,
    body: Body,
    locked: frozenset[int],
    name: str,
    settings: Settings,
    limits: Mapping[str, float],
) -> tuple[Clip, Note | None]:
    """The liveliest try at a clip that passes on `stage`, or else the first, with a note."""
    numbers = Limits(limits, body.growth).by_gate()
    tries: list[tuple[Clip, str]] = []
    dragged = dragged_foot(body) if name in GAIT_CLIPS else None
    has_other = dragged or (name == "Death" and settings.death.fall is None)
    for otherwise, vigour in product((False, True) if has_other else (False,), _VIGOURS):
        clip = make(
            body, locked, name, settings, limits=numbers, vigour=vigour, otherwise=otherwise
        )
        written = as_written(replace(stage, clips=(*stage.clips, with_reading(stage, clip))))
        failures = [
            g for g in checks.check(written, clips=[name], limits=limits).failures if g.clip
        ]
        if not failures and not tries:
            return clip, None
        if not failures:
            return clip, _toned_down(clip, *tries[0], vigour, dragged, otherwise=otherwise)
        figures = (
            f"{g.message} ({g.id} {g.figure(g.value)}, limit {g.figure(g.limit)})" for g in failures
        )
        tries.append((clip, "; ".join(figures)))
    clip, faults = tries[0]
    return clip, Note(FAILED, f'"{name}" fails its gates: {faults}', where=name)


def _toned_down(
    clip: Clip, fullest: Clip, faults: str, vigour: float, dragged: str | None, *, otherwise: bool
) -> Note:
    """Say why `clip` is less than the `fullest` try. It is a warning if weights are the cause."""
    how = ("a shuffle" if dragged else "another fall") if otherwise else f"{vigour:.0%}"
    if clip.speed and fullest.speed:
        how += f", and goes at {clip.speed:.2f} m/s rather than {fullest.speed:.2f}"
    message = f'"{clip.name}" was toned down to {how}, since at its fullest {faults}'
    if dragged:
        message += f': the sole of "{dragged}" is partly weighted to another leg, which drags it'
    return Note("toned_down", message, "warning" if dragged else "info", vigour, clip.name)
