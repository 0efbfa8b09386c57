"""The stage of a build that edits and repairs its clips."""

from collections.abc import Collection
from dataclasses import replace

from npckit.anatomy.kinds import idle_clip
from npckit.core.character import Character
from npckit.core.errors import NpckitError
from npckit.motion.finish.repair import RepairOptions
from npckit.pipeline.fixing import finish_standing
from npckit.pipeline.recipes.motion_keys import EditKeys
from npckit.pipeline.recipes.reading import Recipe


def finish_clips(
    body: Character, recipe: Recipe, props: Collection[str], *, rehearsal: bool
) -> Character:
    """`body` with its clips finished as the recipe asks. A `rehearsal` only reads the keys."""
    keys = recipe.keys
    wishes = {}
    for clip in body.clips:
        stated = keys.clips.get(clip.name)
        wanted = _is_finished(clip.name, recipe)
        edits = (
            stated.model_dump(include=set(EditKeys.model_fields), exclude_defaults=True)
            if stated
            else {}
        )
        speed = stated.speed if stated else None
        with recipe.document.at("clips", clip.name):
            if edits and not wanted:
                raise NpckitError(
                    f"`{next(iter(edits))}` edits the clip, but `finish` is off for it",
                    hint="add `finish = true` to this clip",
                )
            if speed is not None and "stride" in edits:
                raise NpckitError(
                    "its speed follows from its stride", hint="state only one of them"
                )
        if wanted and clip.origin != "generated":
            wishes[clip.name] = replace(RepairOptions(**edits), speed=speed)
    if rehearsal:
        return body
    with recipe.document.at("clips"):
        return finish_standing(body, wishes, keys.model.height, keys.check.limits, ignore=props)


def touched_clips(character: Character, recipe: Recipe) -> list[str]:
    """Name the clips that get finishing touches: springs, events and closed fingers."""
    idle = idle_clip(character)
    # What is promised to end in Idle's pose cannot have other fingers than Idle has.
    is_free = idle is None or _is_finished(idle.name, recipe)
    return [
        clip.name
        for clip in character.clips
        if _is_finished(clip.name, recipe)
        and (is_free or not (clip.intent and clip.intent.idle_ends))
    ]


def _is_finished(name: str, recipe: Recipe) -> bool:
    stated = recipe.keys.clips.get(name)
    return recipe.keys.finish if stated is None or stated.finish is None else stated.finish
