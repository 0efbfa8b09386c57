"""The clips of an NPC: the pack's base clips, overridden one by one by those of its own file."""

import re
from dataclasses import replace
from pathlib import Path

from npckit.core.agreement import disagreement
from npckit.core.clip import Clip
from npckit.core.errors import NpckitError
from npckit.core.sampling import bake, narrowed, sample
from npckit.core.skeleton import Skeleton
from npckit.runtime.rigs import carried
from npckit.storage.files import fold
from npckit.wardrobe.art import Art

BASE_CLIPS = (
    *("idle", "walk", "run", "swim_idle", "swim", "climb_idle", "climb"),
    *("sleep", "mount", "death", "drink", "eat"),
)
COMBAT = re.compile(r"(?P<phase>charge_loop|charge|release)(?:_(?P<action>.+))?")
_ALOFT = ("fly", "hover")


def clips_for(art: Art, npc_type: str | None) -> tuple[Clip, ...]:
    """On the shared rig. Flying, hovering and combat come only from the NPC's own file.

    `npc_type` is `namespace:entity`, or just the entity in the pack's own namespace.
    """
    own = None
    if npc_type is not None:
        key = fold(npc_type if ":" in npc_type else f"{art.home.name}:{npc_type}")
        own = art.npc_animations.get(key)

    def gather() -> tuple[Clip, ...]:
        base = _read(art, art.base_animations)
        shared = {name: clip for name, clip in base.items() if not _is_personal(name)}
        return tuple((shared | _read(art, own)).values())

    return art.cached(("clips for", own), gather)


def _is_personal(name: str) -> bool:
    return name in _ALOFT or bool(COMBAT.fullmatch(name))


def _read(art: Art, file: Path | None) -> dict[str, Clip]:
    """By the name that the controller asks for, where a clip has one."""

    def read(file: Path) -> dict[str, Clip]:
        source, rig = art.animated(file), art.rig.skeleton
        if reason := disagreement(source.skeleton, rig):
            hint = "make the clips on the shared rig, or retarget them with `npckit merge`"
            raise NpckitError(f"its rig is not the pack's: {reason}", file=file, hint=hint)
        stated, found = {clip.name for clip in source.clips}, dict[str, Clip]()
        for clip in source.clips:
            # `animation.guard.walk` and `Armature|Walk` are `walk`, unless a clip has that name.
            name = re.split(r"[.|]", clip.name)[-1].lower()
            if not (name in BASE_CLIPS or _is_personal(name)) or name in stated or name in found:
                name = clip.name
            named = replace(clip, name=name, loop=False if name == "death" else clip.loop)
            if name == "mount" and clip.kind is None:
                # Only here does that word mean a rider, whose feet are off the ground.
                named = replace(named, kind="free")
            found[name] = _on_rig(named, source.skeleton, rig)
        return found

    return {} if file is None else art.cached(("named clips", file), lambda: read(file))


def _on_rig(clip: Clip, source: Skeleton, rig: Skeleton) -> Clip:
    def parent(skeleton: Skeleton, name: str) -> list[str]:
        return [skeleton.names[j] for j in skeleton.lineage(skeleton.indices[name])[-2:-1]]

    if any(parent(source, n) != parent(rig, n) for n in rig.names if n in source.indices):
        times = clip.even_times()
        poses = carried(sample(source, clip, times), source, rig)
        return replace(clip, channels=bake(rig, times, poses))
    kept = [c for c in clip.channels if c.path == "weights" or c.target in rig.indices]
    return clip if len(kept) == len(clip.channels) else narrowed(rig, clip, kept)
