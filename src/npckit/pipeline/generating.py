"""`generate`: clips for any rigged creature, measured as they will be written."""

import logging
import os
from collections.abc import Iterable, Mapping
from dataclasses import replace

from npckit import checks
from npckit.anatomy.kinds import idle_clip
from npckit.checks.limits import Limits
from npckit.core.character import Character, Note
from npckit.core.clip import Clip
from npckit.core.intent import Style
from npckit.core.sampling import sample
from npckit.formats.registry import as_written, glb_path
from npckit.motion.generate.making import make
from npckit.motion.generate.puppet import Puppet
from npckit.motion.generate.refusals import admit, check_settings
from npckit.motion.generate.settings import CLIPS, Attack, Settings, Usage
from npckit.motion.generate.stance import relaxed
from npckit.pipeline.files import Source, as_character, as_names, check_output, deliver

FAILED = "failed_gates"

# Walk asks most of a rig, so a bad one fails early. Idle gives the actions their first pose.
_ORDER = ("Walk", "Idle", "Run", "Attack", "Hit", "Death")
# A clip that fails is tried again with its default amounts scaled by each of these.
_VIGOURS = (1.0, 0.65, 0.4, 0.22)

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
        attack: `body_slam`, `ranged_cast`, `flame_roar`, `wing_cast`, `turtle_bubble` or
            `braced_bash`; by default, the one that suits the creature.
        clips: any of Idle, Walk, Run, Attack, Hit and Death; by default Idle, Walk and Attack.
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
    return deliver(animate(as_character(source), settings), output)


def animate(
    character: Character, settings: Settings, limits: Mapping[str, float] | None = None
) -> Character:
    """`character` with the clips that `settings` ask for. Those that fail are noted as `FAILED`."""
    bound, settings, notes = admit(character, settings)
    stance = relaxed(bound, character, settings.stance)
    for clip in character.clips:
        # One that the new clip is layered on lives on in it.
        if clip.name in settings.clips and getattr(settings, clip.name.lower()).source is not clip:
            message = f'its own "{clip.name}" was replaced by the generated one'
            notes.append(Note("replaced", message, where=clip.name))
    kept = tuple(clip for clip in character.clips if clip.name not in settings.clips)
    made: dict[str, Clip] = {}
    for name in (name for name in _ORDER if name in settings.clips):
        _log.info("generating %s (%d of %d)", name, len(made) + 1, len(set(settings.clips)))
        puppet, idle = stance, made.get("Idle") or idle_clip(replace(character, clips=kept))
        if idle and name in ("Attack", "Hit", "Death"):
            puppet = replace(stance, pose=sample(character.skeleton, idle, 0.0)[0])
        stage = replace(character, clips=(idle,) if idle and name != "Idle" else ())
        made[name], note = _passing(stage, puppet, name, settings, limits or {})
        notes += [note] if note else []
        if note and note.id == FAILED:
            _log.info("%s", note.message)
    clips = (*(made[name] for name in CLIPS if name in made), *kept)
    earlier = tuple(n for n in character.notes if not (n.id == FAILED and n.where in made))
    return replace(character, clips=clips, notes=earlier).noting(*notes)


def _passing(
    stage: Character, puppet: Puppet, name: str, settings: Settings, limits: Mapping[str, float]
) -> tuple[Clip, Note | None]:
    """The liveliest try at a clip that passes on `stage`, or else the first, with a note."""
    numbers = Limits(limits, puppet.body.growth).by_gate()
    tries: list[tuple[Clip, str]] = []
    for vigour in _VIGOURS:
        clip = make(puppet, name, settings, limits=numbers, vigour=vigour)
        written = as_written(replace(stage, clips=(*stage.clips, clip)))
        failures = [
            g for g in checks.check(written, clips=[name], limits=limits).failures if g.clip
        ]
        if not failures and not tries:
            return clip, None
        if not failures:
            message = f'"{name}" was toned down to {vigour:.0%}, since at its fullest {tries[0][1]}'
            return clip, Note("toned_down", message, "info", vigour, name)
        figures = (
            f"{g.message} ({g.id} {g.figure(g.value)}, limit {g.figure(g.limit)})" for g in failures
        )
        tries.append((clip, "; ".join(figures)))
    clip, faults = tries[0]
    return clip, Note(FAILED, f'"{name}" fails its gates: {faults}', where=name)
