"""A model with names that Godot changes, and tables with libraries for it."""

import shutil
from dataclasses import replace
from xml.etree import ElementTree

import numpy as np

import npckit
from npckit.core import affine, quat
from npckit.core.character import Character
from npckit.core.clip import Channel, Clip, Event
from npckit.reactions.table import LIBRARY, TABLE, Entry, Key, Table, encoded
from npckit.storage.files import hash_file
from support import legacy_tree, needs
from support import ogre_files as ogre
from support.figures import biped, idle, move, turn
from support.godot_cast import NASTY

HIT, IDLE, STILL = 1, 3, 4
DATA = {"SOUND": NASTY, "PARTICLECOUNT": 3, "SMALL": 1e-05, "ATTACHES": True}
# Two that Godot makes the same, and two that its own nodes have.
ODD = ("a:b", "a/b", "Skeleton3D", "brute", "Bip01 " + NASTY)


def brute():
    """The odd names hang from a second root."""
    figure = biped()
    skeleton = figure.skeleton.with_joint("drone", -1, np.eye(4), np.eye(4))
    drone = len(skeleton) - 1
    for number, name in enumerate(ODD):
        turned = quat.from_rotvec(np.array([0.2, 0.4 * number, 0.6]))
        local = affine.compose(np.array([0.1 * number, 1, 0]), turned, np.ones(3))
        skeleton = skeleton.with_joint(name, drone, local, affine.inverse(local))
    swing = turn("upperarm.r", [0, 1, 2], [0, 90, 0], (0, 1, 0))
    clips = (replace(idle(), loop=True), Clip("Attack", (swing,), "action", False))
    return replace(figure, name="brute", skeleton=skeleton, clips=clips)


def library(skeleton):
    """No key of the hit lies on a frame of any usual rate."""
    hit = (
        turn("head", [0, 0.2071, 0.2113, 0.6], [0, 5, 60, 20]),
        move("drone", [0.1037, 0.3291], [(0, 0, 0), (0, 0.5, 0)]),
        Channel("hand.r", "scale", [0, 0.4173], [(1, 1, 1), (1.5, 0.7, 1)]),
        replace(turn("upperarm.l", [0, 0.3333], [10, 40]), interpolation="STEP"),
        *(turn(name, [0, 0.5], [0, 20 * (n + 1)]) for n, name in enumerate(ODD)),
    )
    events = (Event("START", 0), Event("HIT", 0.2, DATA), Event("ALSO", 0.2), Event("END", 0.6))
    breath = turn("head", [0, 0.25, 0.5], [0, 15, 0], (0, 1, 0))
    clips = (
        Clip("HIT " + NASTY, hit, events=events),
        Clip("Idle", (breath,), events=(Event("BREATH", 0.25),)),
        Clip("IDLE_STILL", (turn("head", [0], [30]),)),
    )
    return Character("library", skeleton, clips=clips)


def write_table(folder, model, clips):
    """The table of `model` in `folder`, with `clips` at HIT, IDLE and STILL. Returns its path."""
    folder.mkdir(parents=True, exist_ok=True)
    npckit.save(clips, glb := folder / LIBRARY)
    hit, rest, still = (clip.name for clip in clips.clips)
    entries = (
        Entry(index=0, name="Attack"),
        Entry(index=HIT, name=hit, clip=hit, keys=(Key(name="HIT", attributes={"ID": 2**64}),)),
        Entry(index=2, name="Run"),
        Entry(index=IDLE, name=rest, clip=rest),
        Entry(index=STILL, name=still, clip=still),
    )
    table = Table(model=model, library=glb.name, library_sha256=hash_file(glb), entries=entries)
    (path := folder / TABLE).write_bytes(encoded(table))
    return path


def write_ogre_tree(media):
    """An imp and, with the corpus, its kobold. Returns their meshes, by the name of the unit."""
    # Two roots, a colon, and uneven scale, which gets helper joints.
    bones = [
        *legacy_tree.BONES,
        ogre.Bone("Bip01 L:Hand", "arm", (0.2, 0.3, 0), ogre.turn("y", 40)),
        ogre.Bone("wisp", None, (1, 1, 0)),
    ]
    keys = [ogre.Key(0), ogre.Key(0.437, (0, 0.2, 0), ogre.turn("x", 80), (1, 1.6, 0.8))]
    tracks = {bone.name: keys for bone in bones[1:]}
    folder = legacy_tree.write_model(media, "imp")
    ogre.write_skeleton(folder / "imp.skeleton", bones, [ogre.Anim("Swell", 0.5, tracks)])
    ogre.write_skeleton(folder / "Hit1.skeleton", bones, [ogre.Anim("Hit1", 0.6, tracks)])
    meshes = {"imp": folder / "imp.mesh"}
    if corpus := needs.corpus_folder():
        meshes["Kobold"] = _kobold(corpus / "ogre/kobold", media)
    return meshes


def _kobold(source, media):
    """It has three roots. Its walk goes into a file of its own, and its other clips go."""
    folder = media / "models/kobold"
    legacy_tree.put(folder / "Kobold.animation", legacy_tree.manifest("Walk.skeleton"))
    legacy_tree.write_unit(media, "Kobold", RESOURCEDIRECTORY="models/kobold", MESHFILE="Kobold")
    tree = ElementTree.parse(source / "Kobold.skeleton.xml")
    animations = tree.find("animations")
    for name in ("Walk", "Kobold"):
        animations[:] = [each for each in animations if each.get("name") == name]
        tree.write(folder / f"{name}.skeleton.xml")
    return shutil.copy(source / "Kobold.mesh", folder)
