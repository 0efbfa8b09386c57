"""Draws the README's pictures from npckit's own characters: `python docs/make_pictures.py`."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import PIL.Image
import PIL.ImageDraw
import PIL.ImageFont

import npckit
from npckit import raster
from npckit.core import quat
from npckit.core.sampling import bake, sample
from npckit.pipeline.cast import members

FOLDER = Path(__file__).parent / "pictures"


def keyed_by_eye(character):
    """Its walk as an animator might key it: eight poses, a little low, with a wider stride."""
    skeleton, walk = character.skeleton, character.clip("Walk")
    times = np.linspace(0, walk.duration, 9)
    poses = sample(skeleton, walk, times)
    rotations = quat.slerp(poses.rotations.mean(axis=0), poses.rotations, 1.2)
    rotations /= np.linalg.norm(rotations, axis=-1, keepdims=True)
    translations = poses.translations.copy()
    translations[:, 0, 1] -= 0.02
    keys = bake(skeleton, times, replace(poses, rotations=rotations, translations=translations))
    return replace(character, clips=(npckit.Clip("Walk", keys),))


def captioned(character, title):
    result = npckit.check(character)
    film = raster.film(
        character, character.clip("Walk"), view="side", size=340, ground=result.clips[0].ground
    )
    gates = (result.gate(id, "Walk") for id in ("sink", "slide"))
    text = f"{title}: " + ", ".join(f"{gate.id} {gate.figure(gate.value)}" for gate in gates)
    for frame in film.frames:
        font = PIL.ImageFont.load_default(13)
        PIL.ImageDraw.Draw(frame).text((8, 6), text, fill="#223", font=font)
    return film


def repair():
    rough = keyed_by_eye(members()["townsperson"])
    before, after = captioned(rough, "before"), captioned(npckit.fix(rough), "after")
    pairs = zip(before.frames, after.frames, strict=True)
    frames = [PIL.Image.fromarray(np.hstack(pair)) for pair in pairs]
    (FOLDER / "repair.webp").write_bytes(replace(before, frames=frames).webp(quality=75))


if __name__ == "__main__":
    FOLDER.mkdir(exist_ok=True)
    repair()
