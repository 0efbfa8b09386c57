"""A model's GLB as Unity needs it, and the data that says what to make of its clips."""

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace

from npckit.core.clip import Clip
from npckit.core.names import unique
from npckit.engines.ids import safe_ids
from npckit.engines.plan import Actor, Model
from npckit.engines.unity.cycles import LEVELS, cycle_count, levels
from npckit.engines.unity.unfolding import Tree, unfolded
from npckit.formats import gltf
from npckit.formats.gltf import extras
from npckit.formats.gltf.container import Json, pack, unpack

_AHEAD = {"+Z": (0, 1), "-Z": (0, -1), "+X": (1, 0), "-X": (-1, 0)}


@dataclass(frozen=True)
class Prepared:
    """A model for Unity.

    Attributes:
        data: a `ModelData` of NpcData.cs.
        materials: their names in `glb`, which are unique.
        assets: the name of the clip asset, by a clip's name and whether it loops.
        gaits: in the order of `data["gaits"]`.
    """

    glb: bytes
    data: Json
    materials: tuple[str, ...]
    assets: dict[tuple[str, bool], str]
    gaits: tuple[Tree, ...]


def prepare(model: Model, actors: Sequence[Actor]) -> Prepared:
    """`model`, with all that the controllers of the `actors` who share it play."""
    character = model.character
    ids = dict(
        zip((c.name for c in model.clips), safe_ids(c.name for c in model.clips), strict=True)
    )
    machines = [unfolded(actor) for actor in actors]
    gaits = tuple(dict.fromkeys(tree for _, trees in machines for tree in trees.values()))
    table = _Assets()

    # Looping belongs to the clip in Unity, so a state that differs from its clip gets a copy.
    wanted = [(clip.name, clip.loop) for clip in model.clips if clip.copy_of is None]
    for machine, _ in machines:
        for state in machine.states.values() if machine else ():
            wanted += [(state.clip, bool(state.loop))] if state.clip else []
    wanted += [(gait.members[0].clip, True) for gait in gaits]
    played = {name for name, _ in wanted}
    clips = [replace(clip, name=ids[clip.name]) for clip in character.clips if clip.name in played]
    assets = {}
    for name, loop in dict.fromkeys(wanted):
        clip = character.clip(name)
        suffix = "" if loop == clip.loop else "-loop" if loop else "-once"
        assets[name, loop] = ids[name] + suffix
        table.add(assets[name, loop], replace(clip, name=ids[name], loop=loop))

    trees = []
    for number, gait in enumerate(gaits):
        cycles, idle = cycle_count(gait), character.clip(gait.members[0].clip)
        members = []
        for level, clip in enumerate(levels(model, gait)):
            name = f"gait{number}-{level}"
            clips.append(replace(clip, name=name))
            table.add(name, clips[-1], gait=number, level=level)
            members.append(name)
        trees.append(
            {
                "levelParameter": f"npckit level {number}",
                "cadenceParameter": f"npckit cadence {number}",
                "idle": assets[idle.name, True],
                "idleCadence": cycles / (idle.duration or cycles),
                "members": members,
                "knots": [asdict(replace(k, level=k.level * LEVELS)) for k in gait.knots],
            }
        )

    root, binary = unpack(gltf.encode(replace(character, clips=tuple(clips))), model.id)
    # A clip finds its nodes by path, and the editor script its materials by name.
    _rename(root.get("nodes", []), "node")
    materials = _rename(root.get("materials", []), "material")
    ahead = _AHEAD.get(model.facing, _AHEAD["+Z"])
    data = {
        "id": model.id,
        "height": model.height,
        "facing": _vector(ahead),
        "clips": [
            {
                "name": clip.name,
                "asset": assets[clip.name, clip.loop],
                "duration": clip.duration,
                "loop": clip.loop,
                "speed": clip.speed,
                "direction": _vector(clip.direction or (ahead if clip.speed else (0, 0))),
            }
            for clip in model.clips
            if clip.copy_of is None
        ],
        "assets": table.assets,
        "events": table.events,
        "gaits": trees,
        "sockets": [
            {"name": socket, "node": node["name"]}
            for node in root.get("nodes", ())
            if (socket := extras.of(node).get("socket"))
        ],
    }
    return Prepared(pack(root, bytes(binary or b"")), data, materials, assets, gaits)


class _Assets:
    """The clip assets to make, and the one list of events into which they point."""

    def __init__(self) -> None:
        self.assets: list[Json] = []
        self.events: list[Json] = []

    def add(self, name: str, clip: Clip, *, gait: int = -1, level: int = 0) -> None:
        """Add the asset `name`, a copy of the GLB's `clip`, which may be a member of a `gait`."""
        marks = []
        for event in clip.events:
            marks.append({"time": event.time, "index": len(self.events)})
            data = json.dumps(dict(event.data))
            self.events.append({"name": event.name, "data": data, "gait": gait, "level": level})
        self.assets.append({"name": name, "source": clip.name, "loop": clip.loop, "marks": marks})


def _vector(ground: tuple[float, float]) -> dict[str, float]:
    """Unity's vector for npckit's (x, z). glTFast changes handedness by negating X."""
    return {"x": 0.0 - ground[0], "y": 0.0, "z": ground[1]}


def _rename(items: Sequence[Json], blank: str) -> tuple[str, ...]:
    names = unique(item.get("name", "").replace("/", "_").strip() or blank for item in items)
    for item, name in zip(items, names, strict=True):
        item["name"] = name
    return names
