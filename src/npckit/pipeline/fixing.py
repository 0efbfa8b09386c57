"""`fix`: finishing a character's clips, and measuring them again as they will be written."""

import logging
import os
from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace

from npckit import checks
from npckit.anatomy.infer import body_of
from npckit.anatomy.kinds import idle_clip
from npckit.checks.body import SKIN_GATES
from npckit.checks.limits import Limits
from npckit.checks.registry import judge, verdict
from npckit.core.character import Character, Note
from npckit.core.clip import Clip
from npckit.core.errors import NpckitError, located
from npckit.core.names import listed
from npckit.core.sampling import sample
from npckit.formats.registry import as_written, glb_path
from npckit.motion.finish.grounding import Candidate
from npckit.motion.finish.placing import Root
from npckit.motion.finish.repair import RepairOptions, finish_clip
from npckit.motion.finish.root import with_root
from npckit.motion.keys import SAME_TIME
from npckit.pipeline.files import Source, as_character, check_output, deliver, renamed_clips
from npckit.rigging.stand import stand

UNMENDED, KEPT = "unmended", "kept"
# The id of the note on a clip that `animate` had to make, and could not.
LACKING = "lacking"
_MOST_NAMED = 12


def fix(
    source: Source,
    output: str | os.PathLike[str] | None = None,
    *,
    clips: Iterable[str] | None = None,
    root: Root | None = None,
) -> Character:
    """`source` with its clips looped and planted, at the same size and facing.

    A clip that passes the gates stays as it is. So does one that cannot be mended: the result then
    has a note with the id `unmended`, which names it and gives the best figures that were reached.

    Args:
        output: where to save the result too.
        clips: the clips to repair, as `NAME` or `NEW=OLD`; all of them if None. The others stay.
        root: `in_place` takes travel out, `motion` gives it to a root joint, `keep` leaves it.
            By default a walk or run whose hips travel is put in place.
    """
    if output is not None:
        check_output(glb_path(output), source)
    character, names = renamed_clips(as_character(source), clips)
    if not names:
        raise NpckitError(
            "it has no clip to repair", file=character.source, hint="`npckit merge` adds clips"
        )
    return deliver(finish(character, dict.fromkeys(names, RepairOptions(root=root))), output)


def finish_standing(
    character: Character,
    options: Mapping[str, RepairOptions],
    height: float | None,
    limits: Mapping[str, float] | None = None,
    *,
    ignore: Collection[str] = (),
) -> Character:
    """As `finish`, keeping a standing `height` in metres, less the meshes named in `ignore`."""
    idle = idle_clip(character)
    if height is not None and idle and idle.name in options:
        # Its first pose is what the height is measured in, and planting changes that a little.
        character = finish(character, {idle.name: options[idle.name]}, limits)
        if character.clip(idle.name) is not idle:
            character = stand(character, height=height, ignore=ignore)
        options = {name: wish for name, wish in options.items() if name != idle.name}
    return finish(character, options, limits) if options else character


def finish(
    character: Character,
    options: Mapping[str, RepairOptions],
    limits: Mapping[str, float] | None = None,
    *,
    dispensable: Collection[str] = (),
) -> Character:
    """`character` with each clip named in `options` finished, or noted as `unmended`.

    The `dispensable` ones are given up sooner, and are left for the caller to check as written.
    """
    if not character.meshes:
        raise NpckitError(
            "there is no surface to repair clips on",
            file=character.source,
            hint="`npckit merge MODEL FILE` puts its clips on a character, and repairs them there",
        )
    body = body_of(character)
    if any(wish.root == "motion" for wish in options.values()):
        character = with_root(character, body)
        body = body_of(character)
    numbers = Limits(limits or {}, body.growth).by_gate()
    done = {clip.name: clip for clip in character.clips}
    idle, notes = idle_clip(character), []
    optional: set[str] = set()
    # Idle goes first, since other clips may have to start and end in its pose.
    for count, name in enumerate(sorted(options, key=lambda name: done[name] is not idle), 1):
        logging.getLogger("npckit").info("finishing %s (%d of %d)", name, count, len(options))
        standing = sample(
            character.skeleton, done[idle.name] if idle and idle.name != name else None, 0.0
        )
        with located(character.source):
            best = finish_clip(
                body,
                done[name],
                limits=numbers,
                options=options[name],
                standing=standing[0],
                thorough=name not in dispensable,
            )
        if best.passed:
            done[name] = best.clip
            optional |= {name} if best.optional else set()
            notes += [_kept(name, _shortfall(best.declined, numbers))] if best.declined else []
        elif best.optional:
            notes.append(_kept(name, _shortfall(best, numbers)))
        else:
            notes.append(_unmended(name, _shortfall(best, numbers), options[name]))

    changed = [
        new
        for new, old in zip(done.values(), character.clips, strict=True)
        if new is not old and new.name not in dispensable
    ]
    if changed:
        written = as_written(replace(character, clips=tuple(changed)))
        for gate in checks.check(written, limits=limits).failures:
            if gate.clip and done[gate.clip] in changed and gate.id not in SKIN_GATES:
                done[gate.clip] = character.clip(gate.clip)
                reason = f"{gate.id} is {gate.figure(gate.value)}: {gate.message}"
                name = gate.clip
                notes.append(
                    _kept(name, reason)
                    if name in optional
                    else _unmended(name, reason, options[name])
                )
    notes += _guesses(character.clips, done)
    paused = any(clip.loop is not False and clip.lead_in > SAME_TIME for clip in done.values())
    still_true = tuple(
        note
        for note in character.notes
        if not (note.id in (UNMENDED, KEPT) and note.where in options)
        and (paused or note.id != "lead_in")
    )
    return replace(character, clips=tuple(done.values()), notes=still_true).noting(*notes)


def unmended(character: Character) -> list[checks.Gate]:
    """A failed `finish` gate for each clip that could not be mended, or made."""
    return [
        verdict("finish", note.where, False, note.message)
        for note in character.notes
        if note.id in (UNMENDED, LACKING)
    ]


def kinds_in_words(clips: Iterable[Clip | checks.ClipFacts]) -> str:
    """The first few of `clips`, each with its kind and whether it loops."""
    words = (f"{c.name} ({c.kind}, {'loops' if c.loop else 'plays once'})" for c in clips)
    return listed(words, _MOST_NAMED)


def _guesses(before: Iterable[Clip], after: Mapping[str, Clip]) -> list[Note]:
    """An edited clip states the kind that it was repaired as, so `check` sees no guess there."""
    found = kinds_in_words(
        new
        for old in before
        if (new := after[old.name]) is not old and (old.kind is None or old.loop is None)
    )
    message = f"repaired as guessed: {found}; a recipe can state `kind` and `loop`"
    return [Note("repaired_as", message, "guess")] if found else []


def _kept(name: str, reason: str) -> Note:
    message = (
        f'"{name}" keeps its own footwork, as its feet may not be meant to stand still: {reason}'
    )
    return Note(KEPT, message, where=name)


def _unmended(name: str, reason: str, options: RepairOptions) -> Note:
    plain = vars(RepairOptions(root=options.root))
    asked = [f"`{key}`" for key, value in vars(options).items() if value is not plain[key]]
    advice = (
        "In a recipe, give the clip `finish = false` to use it so, "
        'or `kind = "free"` if its feet are not meant to stay on the ground'
    )
    if asked:
        advice = f"The recipe may ask too much with {' and '.join(asked)}"
    message = f'"{name}" could not be mended, and stays as it was: {reason}. {advice}'
    return Note(UNMENDED, message, where=name)


def _shortfall(best: Candidate, limits: Mapping[str, float]) -> str:
    gates = (judge(id, None, value, limit=limits[id]) for id, value in best.figures.items())
    figures = ", ".join(f"{g.id} {g.figure(g.value)} (limit {g.figure(g.limit)})" for g in gates)
    had = f"the best try had {figures}" if figures else ""
    return ", and ".join(filter(None, (had, best.unlike)))
