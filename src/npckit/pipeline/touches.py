"""The finishing touches on clips, held to the gates that those passed without them."""

from collections.abc import Collection, Mapping
from dataclasses import replace

from npckit import checks
from npckit.core.character import Character, Note
from npckit.formats.registry import as_written
from npckit.motion.events import IMPACT, with_events
from npckit.motion.springs import with_springs


def with_touches(
    character: Character,
    names: Collection[str],
    limits: Mapping[str, float] | None = None,
    *,
    impact: str = IMPACT,
) -> Character:
    """Give the clips called `names` their events, and swing their spring chains.

    A clip that would then miss a gate, under those `limits`, keeps its chains still, with a note.
    """
    marked = with_events(character, names, impact=impact)
    swung = with_springs(marked, names)
    changed = [clip.name for clip in swung.clips if clip not in marked.clips]
    missed = _missed(swung, changed, limits)
    before = _missed(marked, {name for name, _ in missed}, limits)
    spoilt = dict(sorted(missed - before))
    clips = (marked.clip(clip.name) if clip.name in spoilt else clip for clip in swung.clips)
    notes = (
        Note("springs", f'"{name}" keeps its springs still: swung, it misses `{id}`', where=name)
        for name, id in spoilt.items()
    )
    return replace(swung, clips=tuple(clips)).noting(*notes)


def _missed(
    character: Character, names: Collection[str], limits: Mapping[str, float] | None
) -> set[tuple[str, str]]:
    """Find the clip and the id of each gate that fails or warns, on the clips called `names`."""
    gates = checks.check(as_written(character), clips=names, limits=limits).gates if names else ()
    return {(gate.clip, gate.id) for gate in gates if gate.clip and gate.status in ("fail", "warn")}
