"""Small stand-ins for the files that the manual's examples name."""

import json
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np
from scipy.spatial.transform import Rotation

import npckit
from npckit import reactions
from npckit.core.clip import Clip, Event
from npckit.core.sampling import sample
from npckit.formats import gltf
from npckit.samples import rhino, town
from support import creatures, figures, legacy_tree, models, rigs
from support.crowds import timed
from support.fighters import fighter
from support.texts import Fbx


def hero(*names):
    """The fighter with sockets, footsteps and more clips; or with only the clips `names`."""
    figure = fighter(
        Wave=Clip("Wave", (figures.turn("upperarm.l", [0, 0.4, 0.8], [0, 60, 0], (0, 0, 1)),)),
        Breathe=replace(figures.idle(), name="Breathe", loop=True),
        Run=replace(timed(figures.walk(), 0.5), name="Run", loop=True, speed=2 * figures.SPEED),
    )
    steps = (Event("footstep", 0.0), Event("footstep", 0.5))
    clips = [replace(c, events=steps) if c.name == "Walk" else c for c in figure.clips]
    clips = [clip for clip in clips if not names or clip.name in names]
    return replace(figure, clips=tuple(clips), sockets=models.soldier().sockets)


def rough():
    """As downloaded: its Walk sinks and slides."""
    return replace(figures.biped(), clips=(figures.idle(), figures.rough_walk()))


def _keys(skeleton, times):
    """The rough walk: positions in cm, and Euler angles in degrees about X, then Y, then Z."""
    poses = sample(skeleton, figures.rough_walk(), times % 1)
    angles = Rotation.from_quat(poses.rotations.reshape(-1, 4)).as_euler("xyz", degrees=True)
    return poses.translations * 100, angles.reshape(poses.translations.shape)


def capture():
    """A BVH take in cm: three strides that travel, on a rig with other names than the biped's."""
    skeleton, times = figures.biped().skeleton, np.arange(91) / 30
    places, angles = _keys(skeleton, times)
    tips = {"head": (0, 30, 0), "hand.l": (12, 0, 0), "hand.r": (-12, 0, 0)}
    columns = [places[:, 1] + np.outer(times, (0, 0, 110))]

    def block(joint):
        name, first = skeleton.names[joint], joint == 1
        columns.append(angles[:, joint, ::-1])
        offset = skeleton.rest_positions[joint] - skeleton.rest_positions[skeleton.parents[joint]]
        lines = [f"{'ROOT' if first else 'JOINT'} actor_{name}", "{"]
        lines.append("OFFSET {} {} {}".format(*offset * (0 if first else 100)))
        lines.append("CHANNELS 6 Xposition Yposition Zposition" if first else "CHANNELS 3")
        lines[-1] += " Zrotation Yrotation Xrotation"
        below = np.flatnonzero(np.asarray(skeleton.parents) == joint)
        for child in below:
            lines += block(child)
        if not len(below):
            lines += ["End Site", "{", "OFFSET {} {} {}".format(*tips.get(name, (0, -8, 15))), "}"]
        return [*lines, "}"]

    lines = ["HIERARCHY", *block(1), "MOTION", f"Frames: {len(times)}", f"Frame Time: {1 / 30}"]
    return "\n".join(lines + [" ".join(f"{v:.4f}" for v in row) for row in np.hstack(columns)])


def takes():
    """An FBX file with the biped's skeleton, no mesh, and the take Walking_A."""
    skeleton, times, file = figures.biped().skeleton, np.arange(31) / 30, Fbx()
    _, angles = _keys(skeleton, times)
    nodes, take = {-1: 0}, file.take("Walking_A", 0, 1)
    for joint, (name, parent) in enumerate(zip(skeleton.names, skeleton.parents, strict=True)):
        offset = 100 * (skeleton.rest_positions[joint] - skeleton.rest_positions[max(parent, 0)])
        nodes[joint] = file.node(name, "LimbNode", to=nodes[parent], Lcl_Translation=offset)
        file.curve(take, nodes[joint], "Lcl Rotation", "X", _by_time(times, angles[:, joint, 0]))
    return str(file)


def _by_time(times, values):
    return dict(zip(times.tolist(), values.tolist(), strict=True))


def obj(character):
    lines, first = [], 1
    for mesh in character.meshes:
        lines += ["v {:.4f} {:.4f} {:.4f}".format(*point) for point in mesh.positions]
        lines += ["f {} {} {}".format(*corners) for corners in mesh.triangles + first]
        first += len(mesh.positions)
    return "\n".join(lines)


def _asset_pack(folder):
    body = replace(figures.biped(), clips=())
    moves = (*rough().clips, fighter().clip("Attack"))
    _put(folder / "Knight.glb", body)
    _put(folder / "Moves.glb", replace(body, meshes=(), clips=moves))
    _put(folder / "sword.glb", models.sword())
    _put(folder / "License.txt", "CC0 1.0 Universal")


_town_files = cache(town.pack_files)


def _town(folder):
    for name, data in _town_files().items():
        _put(folder / name, data)


def _recipes(folder):
    _put(folder / "sword.glb", models.sword())
    _put(folder / "sword.toml", 'model.file = "sword.glb"')


def _game(folder):
    legacy_tree.write_model(folder / "media", "goblin", ("Idle", "Run", "Hit1", "Hit2"))


def _orc_folder(media):
    clips = ("Idle", "Run", "HIT1", "Die", "HIT2", "Cast", "Idle2", "Stun", "BOW_HIT", "BOW_HIT2")
    return legacy_tree.write_model(media, "orc", clips)


def _tables(folder):
    _orc_folder(Path("media"))
    reactions.extract("media", folder, jobs=1)


def _orc(path):
    npckit.convert(_orc_folder(Path("media")) / "orc.mesh", path)


def _registry():
    models = {"guard": {"file": "guard.glb"}, "torch": {"file": "sword.glb"}}
    return json.dumps({"models": models})


def _put(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    if isinstance(content, npckit.Character):
        content = gltf.encode(content)
    path.write_bytes(content.encode() if isinstance(content, str) else content)


def _file(make):
    made = cache(make)
    return lambda path: _put(path, made())


# What writes each name. A page gets those that it lists in tests/manual/test_examples.py.
WRITERS = {
    "Knight.glb": _file(rough),
    "Mage.glb": _file(lambda: hero("Idle")),
    "guard.glb": _file(hero),
    "sword.glb": _file(models.sword),
    "walk.bvh": _file(capture),
    "moves.fbx": _file(takes),
    "ox.obj": _file(lambda: obj(rhino.rhino())),
    "assets": _asset_pack,
    "town": _town,
    "game": _game,
    "models.json": _file(_registry),
    "bear.glb": _file(rigs.human),
    "wolf.glb": _file(creatures.ox),
    "recipes": _recipes,
    "my_overrides": lambda path: _put(path / "wardrobe.toml", 'palette.lip = "#B8625A"'),
    "tables": _tables,
    "orc": _orc,
}


def write(names):
    """Into the current folder. A name is a key of `WRITERS`, or `PATH=KEY` for another path."""
    for name in names:
        path, _, key = name.partition("=")
        WRITERS[key or path](Path(path))
