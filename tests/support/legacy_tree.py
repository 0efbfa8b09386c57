"""Writes trees of unit definitions and OGRE models: by hand, or seeded with planted faults."""

import os
import random
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

from support.ogre_files import Anim, Bone, Key, skeleton_bytes, skeleton_xml, turn
from support.ogre_meshes import mesh_binary

FAULTS = (
    "no_manifest",
    "repeated_import",
    "missing_skeleton",
    "truncated_xml",
    "several_animations",
)
CLIPS = ("Idle", "Idle2", "Hit1", "HIT2", "Run", "Attack1", "Die")
BONES = [Bone("root", None, (0, 1, 0)), Bone("arm", "root", (0, 0.5, 0), turn("z", 20))]
_TYPES = {str: "STRING", float: "FLOAT", int: "INTEGER", bool: "BOOL"}


def block(tag, *inner, **fields):
    """The text of a `[tag]` with `fields`, then the `inner` blocks."""
    stated = [f"\t<{_TYPES[type(value)]}>{name}:{value}" for name, value in fields.items()]
    return "\r\n".join([f"[{tag}]", *stated, *inner, f"[/{tag}]"])


def put(path, content, encoding="utf-16"):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content.encode(encoding) if isinstance(content, str) else content)
    return path


def swing(name, degrees=40, length=1.0):
    keys = [Key(0), Key(length / 2, rotation=turn("x", degrees)), Key(length)]
    return Anim(name, length, {"arm": keys})


def manifest(*entries):
    """Each entry is a file's name, or the text of an [ANIMATION] block."""
    blocks = (e if e.startswith("[") else block("ANIMATION", FILE=e) for e in entries)
    return block("ANIMATIONS", *blocks)


def write_unit(media, name, **fields):
    return put(media / "units" / f"{name}.dat", block("UNIT", NAME=name, **fields))


def write_model(media, name, clips=("Idle", "Run", "Hit1"), *, own=()):
    """A model with a file for each clip, and a unit of the same name. Returns its folder."""
    folder = media / "models" / name
    put(folder / f"{name}.mesh", mesh_binary(skeleton=f"{name}.skeleton"))
    put(folder / f"{name}.skeleton", skeleton_bytes(BONES, [swing(each) for each in own]))
    for clip in clips:
        put(folder / f"{clip}.skeleton", skeleton_bytes(BONES, [swing(clip)]))
    put(folder / f"{name}.animation", manifest(*(f"{each}.skeleton" for each in (name, *clips))))
    write_unit(media, name, RESOURCEDIRECTORY=f"media/models/{name}", MESHFILE=name)
    return folder


def die_on_imp(job):
    """A worker's work, except that one model takes the process down."""
    from npckit.reactions.work import work

    return os._exit(9) if "imp" in job.model else work(job)


@dataclass
class Planted:
    """What a tree should give. `tables` has the names, by index, of each sound model."""

    units: int
    models: int
    reasons: Counter = field(default_factory=Counter)
    unit_reasons: Counter = field(default_factory=Counter)
    tables: dict = field(default_factory=dict)


def write_tree(root, *, units=1114, models=343, seed=1, bones=24, frames=25, kinds=12):
    """A game's folder. One model in seven has a fault, and two units form a cycle.

    The models share `kinds` sets of motion, which are slow to make, but no two have the same
    base skeleton. Every clip's binding pose differs from its model's.
    """
    rng, media = random.Random(seed), Path(root, "media")
    planted = Planted(units, models)
    casts = [_cast(rng, bones, frames) for _ in range(min(kinds, models))]
    for index in range(models):
        name = f"Beast{index:05}"
        fault = FAULTS[index // 7 % len(FAULTS)] if index % 7 == 3 else None
        names = _model(rng, media / "Models" / name, *casts[index % len(casts)], fault)
        if fault:
            planted.reasons[fault] += 1
        else:
            planted.tables[f"models/{name}/{name}".lower()] = names

    def unit(name, **fields):
        stats = {f"STAT{n}": rng.randrange(100) for n in range(12)}
        text = block("UNIT", block("SKILL", NAME="Bite"), NAME=name, **fields, **stats)
        encoding = rng.choice(("utf-16", "utf-16", "utf-8", "utf-8-sig", "utf-16-le"))
        put(media / "Units" / "Monsters" / f"{name}.DAT", text, encoding)

    def parent(name):
        return _misspelt(rng, f"media/units/monsters/{name}.dat")

    unit("Base")
    unit("Hen", BASEFILE=parent("Egg"))
    unit("Egg", BASEFILE=parent("Hen"))
    planted.unit_reasons.update(no_model=1, cycle=2)
    for index in range(units - 3):
        if index < models:
            name = f"Beast{index:05}"
            place = _misspelt(rng, f"media/models/{name}")
            mesh = _misspelt(rng, name + rng.choice(("", ".mesh")))
            fields = {"BASEFILE": parent("Base"), "RESOURCEDIRECTORY": place, "MESHFILE": mesh}
        else:
            fields = {"BASEFILE": parent(f"Unit{rng.randrange(index):05}")}
        unit(f"Unit{index:05}", **fields)
    return planted


def _misspelt(rng, path):
    path = rng.choice((str.lower, str.upper, str))(path)
    return path.replace("/", rng.choice("/\\"))


def _cast(rng, count, frames):
    """Bones, and the file of each clip."""

    def axis():
        return [rng.uniform(-1, 1) for _ in range(3)]

    def bones():
        return [
            Bone(f"b{i}", f"b{parents[i]}" if i else None, (0, 0.15, 0.02), turn(axis(), 15))
            for i in range(count)
        ]

    def track(reach):
        about, peak = axis(), rng.uniform(10, 60)
        shares = ((f / 30, 1 - abs(2 * f / (frames - 1) - 1)) for f in range(frames))
        return [Key(time, (0, reach * s, 0), turn(about, peak * s)) for time, s in shares]

    parents = [max(i - 1, 0) if i % 5 != 1 else 0 for i in range(count)]
    files = {}
    for name in CLIPS:
        tracks = {f"b{i}": track(0 if i else 0.1) for i in range(count)}
        files[name] = skeleton_bytes(bones(), [Anim(name, (frames - 1) / 30, tracks)])
    return bones(), files


def _model(rng, folder, bones, files, fault):
    name, order = folder.name, rng.sample(CLIPS, len(CLIPS))
    own = ["Pose", "Stand"] if fault == "several_animations" else rng.choice(([], ["Stand"]))
    base = [Bone("b0", None, (0, rng.uniform(0.5, 1.5), 0)), *bones[1:]]
    poses = [Anim(each, 0.5, {"b0": [Key(0), Key(0.5)]}) for each in ("*Bind", *own)]
    put(folder / f"{name}.MESH", mesh_binary(skeleton=f"{name}.skeleton"))
    put(folder / f"{name}.SKELETON", skeleton_bytes(base, poses))
    entries = [block("ANIMATION", FILE=f"{name}.skeleton", NAME="BIND")]
    for clip in order:
        # Neither the file's name nor the manifest's says what is inside.
        file = f"take{CLIPS.index(clip)}.skeleton"
        put(folder / file, files[clip])
        key = block("KEY", NAME="HIT", FRAME=float(rng.randrange(3)), SOUND=f"{name}_{clip}")
        entries.append(block("ANIMATION", key, FILE=_misspelt(rng, file), NAME="Other"))
    if fault == "repeated_import":
        entries.append(entries[2])
    elif fault == "missing_skeleton":
        (folder / rng.choice((file, f"{name}.SKELETON"))).unlink()
    elif fault == "truncated_xml":
        (folder / file).unlink()
        put(folder / f"{file}.xml", skeleton_xml(base, poses[:1])[:-60], "utf-8")
    if fault != "no_manifest":
        put(folder / f"{name}.ANIMATION", manifest(*entries))
    return (*own, *order)
