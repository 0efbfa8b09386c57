"""The stages of a build that choose its clips and say what the recipe states of them."""

from dataclasses import dataclass, replace
from pathlib import Path

from npckit.anatomy.classify import renamed
from npckit.anatomy.kinds import is_generic
from npckit.core.character import Character, Note
from npckit.core.clip import Clip, Event
from npckit.core.errors import NpckitError, did_you_mean
from npckit.core.names import listed, matching
from npckit.motion.adopt import Adoption
from npckit.pipeline.animating.verb import Wishes, with_move_set
from npckit.pipeline.builds.sources import Sources
from npckit.pipeline.recipes.keys import ClipTable
from npckit.pipeline.recipes.reading import Recipe
from npckit.rigging.stand import stand

# An event typed as the clip's length, to the millisecond, may lie just beyond it.
_ROUNDING = 0.0005


@dataclass(frozen=True)
class Take:
    """Where a clip came from: the file, and its name there."""

    file: Path
    name: str


def gather_clips(
    body: Character, recipe: Recipe, sources: Sources
) -> tuple[Character, dict[str, Take]]:
    """`body` with the recipe's clips in place of its own, and each one's take by its new name."""
    document = recipe.document
    model_file = document.path("model", "file")
    clips = {clip.name: clip for clip in _kept(body, recipe)}
    takes = {name: Take(model_file, name) for name in clips}
    adoptions: dict[Character, Adoption] = {}
    for name, stated in recipe.keys.clips.items():
        file = document.path("clips", name, "file") if stated.file else model_file
        with document.at("clips", name, "file"):
            source = body if file == model_file else sources.load(file, stated)
        with document.at("clips", name, "take"):
            take = take_of(source, name, stated, file)
        with document.at("clips", name, "file"):
            adoption = adoptions.setdefault(source, Adoption(source, body))
            clip = take if source is body else adoption.adopt(take)
        given = stated.model_dump(include={"kind", "loop", "layer"}, exclude_none=True)
        clips[name] = renamed(body, replace(clip, **given), name)
        takes[name] = Take(file, take.name)
    notes = (note for adoption in adoptions.values() for note in adoption.notes)
    used = {take.name for take in takes.values() if take.file == model_file}
    unused = [clip.name for clip in body.clips if clip.name not in {*clips, *used}]
    gathered = replace(body, clips=tuple(clips.values()))
    return gathered.noting(*notes, *_left_out(unused, recipe)), takes


def take_of(source: Character, name: str, stated: ClipTable, file: Path) -> Clip:
    """The clip of `source`, which was read from `file`, that is to become the clip `name`."""
    # A file of one take, such as a capture, needs no `take`, whatever it calls that.
    if stated.file and not stated.take and len(source.clips) == 1:
        (take,) = source.clips
        if stated.job or is_generic(take.name) or take.name == file.stem:
            return take
    return source.clip(stated.take or name)


def animated(body: Character, recipe: Recipe, *, rehearsal: bool) -> Character:
    """`body` with the move set of `[animate]`. A `rehearsal` makes sure that it can have one."""
    stated, document, height = recipe.keys.animate, recipe.document, recipe.keys.model.height
    if stated is None:
        return body
    folders = [document.path("animate", "library", index) for index in range(len(stated.library))]
    wishes = Wishes(**stated.model_dump(exclude={"library"}), library=folders)
    with document.at("animate"):
        body = with_move_set(body, wishes, recipe.keys.check.limits, rehearsal=rehearsal)
    # The height is of Idle's pose, which may be new.
    return body if height is None or rehearsal else stand(body, height=height)


def state_clips(character: Character, recipe: Recipe) -> Character:
    """`character` with the recipe's speeds and events, which hold for the final size and timing."""
    return replace(character, clips=tuple(_stated(clip, recipe) for clip in character.clips))


def _kept(body: Character, recipe: Recipe) -> list[Clip]:
    """The model's own clips that stay under their own names."""
    patterns = recipe.keys.model.keep_clips
    if patterns is None:
        patterns = [] if recipe.keys.clips else ["*"]
    names = [clip.name for clip in body.clips]
    kept: set[str] = set()
    for pattern in patterns:
        with recipe.document.at("model", "keep_clips"):
            found = matching(pattern, names)
            if not found and "*" not in pattern:
                found = [body.clip(pattern).name]
            elif not found and pattern != "*":
                hint = did_you_mean(pattern, names)
                raise NpckitError(f'no clip of the model fits "{pattern}"', hint=hint)
        kept.update(found)
    removed = {name for name, on in recipe.document.data.get("clips", {}).items() if on is False}
    return [clip for clip in body.clips if clip.name in kept - removed]


def _left_out(unused: list[str], recipe: Recipe) -> list[Note]:
    """Name the model's `unused` clips, less those that the recipe turns off one by one."""
    stated = recipe.document.data.get("clips", {})
    if not (names := [name for name in unused if stated.get(name) is not False]):
        return []
    is_chosen = recipe.keys.model.keep_clips is not None
    message = (
        f"left out {len(names)} of the model's clips, as "
        f"{'`keep_clips` does not select them' if is_chosen else 'the recipe lists its own'}: "
        f'{listed(names)}; `keep_clips = ["*"]` under [model] keeps them all'
    )
    return [Note("clips_left_out", message, "info" if is_chosen else "warning", len(names))]


def _stated(clip: Clip, recipe: Recipe) -> Clip:
    stated = recipe.keys.clips.get(clip.name)
    if stated and stated.speed is not None:
        clip = replace(clip, speed=stated.speed)
    if not stated or stated.events is None:
        return clip
    for index, event in enumerate(stated.events):
        if event.time > clip.duration + _ROUNDING:
            with recipe.document.at("clips", clip.name, "events", index, "time"):
                raise NpckitError(
                    f'"{event.name}" is at {event.time:g} s, but the clip ends at'
                    f" {clip.duration:.3f} s",
                    hint="give the time in seconds, not frames",
                )
    events = [Event(e.name, min(e.time, clip.duration), e.data) for e in stated.events]
    return replace(clip, events=tuple(sorted(events, key=lambda event: event.time)))
