"""`check`: the gates on a file or a character."""

from collections.abc import Iterable, Mapping
from dataclasses import replace

from npckit import checks
from npckit.anatomy.classify import classify_clip
from npckit.anatomy.infer import body_of
from npckit.anatomy.movement import Movement
from npckit.checks.limits import Limits
from npckit.checks.model import not_finite
from npckit.core.character import Character
from npckit.core.clip import Clip
from npckit.core.finite import NotFiniteError
from npckit.pipeline.files import Source, as_character, as_names


def check(
    source: Source,
    *,
    clips: Iterable[str] | None = None,
    strict: bool = False,
    limits: Mapping[str, float] | None = None,
    required: Iterable[str] = (),
) -> checks.CheckResult:
    """Measure the skinned surface of `source` against the gates.

    Args:
        clips: the names of the clips to check; all of them if None.
        strict: a clip kept as authored fails, rather than warns, when it misses a limit.
        limits: by gate, in place of the defaults: `seam`, `sink`, `float` and `slide` in metres,
            `contact`, `skeleton`, `balance`, `tear`, `stretch` and `penetration` as shares, and the
            budgets `triangles`, `texture` (pixels a side) and `influences` (joints to a vertex).
        required: the names of clips that it must have.
    """
    try:
        character = as_character(source)
    except NotFiniteError as error:
        return checks.CheckResult((not_finite(error),))
    chosen = None if clips is None else as_names(clips)
    return checks.check(
        character, clips=chosen, strict=strict, limits=limits, required=as_names(required)
    )


def limits_for(character: Character, stated: Mapping[str, float] | None = None) -> dict[str, float]:
    """Map each gate to its limit on `character`, with the `stated` ones for the defaults."""
    return Limits(stated or {}, body_of(character).growth).by_gate()


def with_reading(character: Character, clip: Clip) -> Clip:
    """State the kind, looping and support of `clip` as the gates would read them on `character`."""
    if None not in (clip.kind, clip.loop, clip.support):
        return clip
    return classify_clip(Movement.of(body_of(character), clip)).onto(clip)


def with_facts(character: Character, result: checks.CheckResult) -> Character:
    """`character` with what the gates found stated in its clips, so that later checks agree."""
    found = {facts.name: facts for facts in result.clips}
    clips = [
        replace(
            clip,
            kind=facts.kind,
            loop=facts.loop,
            support=facts.motion["support"],
            speed=facts.speed if clip.speed is None else clip.speed,
            direction=facts.direction or clip.direction,
        )
        if (facts := found.get(clip.name))
        else clip
        for clip in character.clips
    ]
    return replace(character, clips=tuple(clips))
