"""The stage of a build that edits and repairs its clips."""

from collections.abc import Collection
from dataclasses import replace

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
        wanted = keys.finish if stated is None or stated.finish is None else stated.finish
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
