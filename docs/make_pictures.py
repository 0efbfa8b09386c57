"""Draws the README's pictures from npckit's own characters: `python docs/make_pictures.py`."""

from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import PIL.Image
import PIL.ImageDraw
import PIL.ImageFilter
import PIL.ImageFont

import npckit
from npckit import raster, wardrobe
from npckit.core import quat
from npckit.core.pixels import to_srgb
from npckit.core.sampling import bake, sample
from npckit.raster.camera import Camera, view_axes
from npckit.raster.figure import Figure
from npckit.raster.floor import WALL
from npckit.raster.layers import Canvas
from npckit.samples import members
from npckit.samples.shapes import ease
from npckit.samples.town import pack_files
from npckit.storage.exports import write_export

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


def routine(character, action, times, loop):
    """Vertices and normals at `times` of a loop in which it plays `action`, and then walks."""
    walk = next(clip for clip in character.clips if clip.name in ("Walk", "Fly", "Swim"))
    figure, fade = Figure.of(character), 0.2
    acting = figure.poses(action, np.minimum(times, action.duration))
    walking = figure.poses(walk, times % walk.duration)
    shares = ease(times, action.duration - fade, action.duration) * ease(times, loop, loop - fade)
    for share, *poses in zip(shares, acting, walking, strict=True):
        yield [(1 - share) * one + share * other for one, other in zip(*poses, strict=True)]


def layer(figure, camera, vertices, normals):
    """One figure over its shadow, as a transparent picture."""
    shadow = PIL.Image.new("L", (camera.width, camera.height))
    pen = PIL.ImageDraw.Draw(shadow)
    for corners in camera.project(vertices * (1, 0, 1))[figure.triangles, :2]:
        pen.polygon(corners.ravel().tolist(), 70)
    picture = PIL.Image.new("RGBA", shadow.size, "#282c3e")
    picture.putalpha(shadow.filter(PIL.ImageFilter.GaussianBlur(3)))
    canvas = Canvas(camera, np.array([0, 0.8, 0]), 1.3, None, stain=False)
    canvas.draw(figure, vertices, normals)
    alpha = np.clip(canvas.color[..., 3:], 0, 1)
    color = np.dstack([to_srgb(canvas.color[..., :3] / np.maximum(alpha, 1e-6)), alpha])
    picture.alpha_composite(PIL.Image.fromarray(np.rint(color * 255).astype(np.uint8)))
    return picture


def cast():
    """The demo's cast in a row, at one scale. Each attacks in turn, and otherwise walks."""
    # Each one's place in pixels, and the degrees from its front at which it is seen.
    row = {
        "turtle": (92, -42),
        "firecub": (252, -32),
        "mage": (372, -30),
        "townsperson": (496, -10),
        "brawler": (626, 26),
        "owl": (776, 26),
        "rhino": (940, 42),
        "spider": (1140, 30),
        "koi": (1300, 50),
        "bat": (1470, 15),
    }
    loop, count, (width, height), tile = 3.0, 42, (1590, 264), 320
    frames = [PIL.Image.new("RGB", (width, height), WALL) for _ in range(count)]
    with TemporaryDirectory() as folder:
        assert npckit.demo(folder).passed
        built = {name: npckit.load(Path(folder, name, f"{name}.glb")) for name in row}
    for index, (name, (x, turn)) in enumerate(row.items()):
        character, figure = built[name], Figure.of(built[name])
        action = character.clip("Wave" if name == "townsperson" else "Attack")
        camera = Camera(view_axes(turn, 12), np.zeros(3), (tile / 2, 234), 132, tile, height)
        times = (np.arange(count) / count - index / len(row)) % 1 * loop
        for frame, pose in zip(frames, routine(character, action, times, loop), strict=True):
            picture = layer(figure, camera, *pose)
            frame.paste(picture, (x - tile // 2, 0), picture)
    # Slower to encode than a `Film`, and smaller.
    options = {"duration": round(1000 * loop / count), "quality": 58, "method": 6, "kmax": 1}
    frames[0].save(FOLDER / "cast.webp", save_all=True, append_images=frames[1:], **options)


def town():
    """The demo pack's five presets and 25 of its citizens, at one scale."""
    with TemporaryDirectory() as folder:
        write_export(Path(folder), pack_files())
        pack = wardrobe.Pack(folder)
        people = [*pack.definitions.presets, *wardrobe.citizens(pack, 21, seed=1)]
        for race, profession in (
            ("elf", "mage"),
            ("fox", "farmer"),
            ("elf", "noble"),
            ("fox", "sailor"),
        ):
            people += wardrobe.citizens(pack, 1, seed=len(people), race=race, profession=profession)
        characters = [wardrobe.dress(pack, person) for person in people]
    columns, (width, height) = 10, (150, 300)
    page = PIL.Image.new("RGB", (columns * width + 40, 3 * height), WALL)
    for index, character in enumerate(characters):
        figure, turn = Figure.of(character), (-28, 24, -16, 32)[index % 4]
        clip = character.clip("walk" if index % 3 == 1 else "idle")
        camera = Camera(view_axes(turn, 10), np.zeros(3), (width, 278), 106, 2 * width, height)
        picture = layer(figure, camera, *next(iter(figure.poses(clip, np.array([index % 2 / 2])))))
        row, column = divmod(index, columns)
        page.paste(picture, (20 + column * width - width // 2, row * height), picture)
    page.save(FOLDER / "town.webp", quality=82, method=6)


if __name__ == "__main__":
    FOLDER.mkdir(exist_ok=True)
    cast()
    repair()
    town()
