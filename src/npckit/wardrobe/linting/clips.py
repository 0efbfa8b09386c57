"""Whether animation files decode and play as written, and the base clips are all there."""

from collections.abc import Iterator
from pathlib import Path

from npckit.core.errors import NpckitError
from npckit.wardrobe.animation.clips import BASE_CLIPS, clips_for
from npckit.wardrobe.art import Art, PartArt, is_gltf, own_clip_names
from npckit.wardrobe.linting.wording import broken, quoted
from npckit.wardrobe.model import Finding

# A finding's id and remedy, by the id of the reader's note.
_LOSSES = {
    "molang": ("unknown_molang", "correct it, or use only query.anim_time and math functions"),
    "easing": ("unknown_easing", "name one of GeckoLib's easings, such as easeInOutSine"),
    "length": ("no_length", 'state the clip\'s "animation_length"'),
}
_IGNORED = ("ignored", "correct or remove what is named, unless only the game needs it")


def faults(art: Art) -> Iterator[Finding]:
    """Of the parts' own clips, the base clips and each NPC's."""
    for part in art.parts.values():
        if part.animation:
            yield from _own(art, part, part.animation)
    if art.base_animations is None:
        file = art.home / "animations/entity/npc/base.animation.json"
        remedy = f"add it, with the clips {quoted(BASE_CLIPS)}"
        yield Finding("missing_clip", "warning", file, "the pack has no base clips", remedy)
    else:
        yield from _shared(art, art.base_animations, None)
    for npc, file in art.npc_animations.items():
        yield from _shared(art, file, npc)


def _own(art: Art, part: PartArt, file: Path) -> Iterator[Finding]:
    try:
        names = [animation.name for animation in art.animations(file)]
        for mesh in part.meshes.values():
            if _reads(art, mesh):
                yield from _losses(art, file, mesh)
    except NpckitError as error:
        yield broken("broken_animation", file, error, "the part shows without its own clips")
        return
    if not own_clip_names(names):
        message = f"none of its clips plays: it has {quoted(names) or 'none'}"
        remedy = "name one idle or run, or end its name in .idle, _idle, .run or _run"
        yield Finding("no_own_clips", "warning", file, message, remedy)


def _shared(art: Art, file: Path, npc: str | None) -> Iterator[Finding]:
    """Of the base file, or that of the type `npc`."""
    has_rig = art.rig_file is not None and _reads(art, art.rig_file)
    if file == art.rig_file and not has_rig:
        return
    try:
        _ = art.model(file) if is_gltf(file) else art.animations(file)
        if not has_rig:
            return
        yield from _losses(art, file, None)
        present = {clip.name for clip in clips_for(art, npc)}
    except NpckitError as error:
        # An NPC's clips also fail with the base file, which has a finding of its own.
        if npc is None or error.file != str(art.base_animations):
            yield broken("broken_animation", file, error, "none of its clips plays")
        return
    if npc is None and (missing := [name for name in BASE_CLIPS if name not in present]):
        message = f"it lacks the base clips {quoted(missing)}"
        yield Finding("missing_clip", "warning", file, message, "add clips of those names")


def _reads(art: Art, mesh: Path) -> bool:
    try:
        art.model(mesh)
    except NpckitError:
        return False
    return True


def _losses(art: Art, file: Path, mesh: Path | None) -> Iterator[Finding]:
    if is_gltf(file):
        return
    of_the_mesh = (art.model(mesh) if mesh else art.rig).notes
    for note in art.animated(file, mesh).notes:
        if note.level == "warning" and note not in of_the_mesh:
            kind, remedy = _LOSSES.get(note.id, _IGNORED)
            yield Finding(kind, "warning", file, note.message, remedy)
