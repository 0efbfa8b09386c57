"""Small part packs on disk. Each method gives the file that it wrote."""

import json
from pathlib import Path

from PIL import Image

# Each bone's parent and pivot, in file units.
BONES = {
    "body": (None, (0, 0, 0)),
    "head": ("body", (0, 24, 0)),
    "torso": ("body", (0, 24, 0)),
    "left_arm": ("body", (5, 22, 0)),
    "right_arm": ("body", (-5, 22, 0)),
    "left_leg": ("body", (1.9, 12, 0)),
    "right_leg": ("body", (-1.9, 12, 0)),
    "off_item": ("left_arm", (5.625, 14.2, -0.3)),
    "main_item": ("right_arm", (-5.625, 14.2, -0.3)),
    "left_eye": ("head", (2, 27, -3.025)),
    "right_eye": ("head", (-2, 27, -3.025)),
}
# The origin and size of a cube on each bone of a plain figure.
FIGURE = {
    "head": ((-4, 24, -4), (8, 8, 8)),
    "torso": ((-4, 12, -2), (8, 12, 4)),
    "left_arm": ((4, 12, -2), (4, 12, 4)),
    "right_arm": ((-8, 12, -2), (4, 12, 4)),
    "left_leg": ((0, 0, -2), (4, 12, 4)),
    "right_leg": ((-4, 0, -2), (4, 12, 4)),
}
CAP = {"head": ((-4, 32, -4), (8, 2, 8))}


def geometry(cubes, bones=BONES):
    """A .geo.json with `cubes` by bone, for a picture of 64 by 64."""
    listed = []
    for name, (parent, pivot) in bones.items():
        bone = {"name": name, "pivot": pivot} | ({"parent": parent} if parent else {})
        if name in cubes:
            bone["cubes"] = [{"origin": cubes[name][0], "size": cubes[name][1], "uv": [0, 0]}]
        listed.append(bone)
    about = {"identifier": "geometry.part", "texture_width": 64, "texture_height": 64}
    return {
        "format_version": "1.12.0",
        "minecraft:geometry": [{"description": about, "bones": listed}],
    }


def swing(bone="left_arm", degrees=30):
    """A looping clip of one second."""
    keys = {"0.0": [0, 0, 0], "0.5": [degrees, 0, 0], "1.0": [0, 0, 0]}
    return {"loop": True, "animation_length": 1, "bones": {bone: {"rotation": keys}}}


class PackFolder:
    """A pack at `root`, with a shared rig. Parts are named `slot/name`."""

    def __init__(self, root, namespace="town", *, rig=True):
        self.root, self.namespace = Path(root), namespace
        self.data, self.assets = f"data/{namespace}", f"assets/{namespace}"
        self.root.mkdir(parents=True, exist_ok=True)
        if rig:
            self.mesh("humanoid", FIGURE)

    def write(self, path, content):
        """Bytes, text, or anything else as JSON."""
        file = self.root / path
        file.parent.mkdir(parents=True, exist_ok=True)
        content = content if isinstance(content, str | bytes) else json.dumps(content)
        file.write_bytes(content.encode() if isinstance(content, str) else content)
        return file

    def settings(self, **fields):
        return self.write("wardrobe.json", fields)

    def entry(self, part, **fields):
        """A catalogue entry with no art."""
        return self.write(f"{self.data}/humanoid_parts/{part}.json", fields)

    def mesh(self, part, cubes=CAP, bones=BONES):
        """`part` may end in `.male` or `.female`."""
        path = f"{self.assets}/geo/entity/humanoid/{part}.geo.json"
        return self.write(path, geometry(cubes, bones))

    def picture(self, part, name="default", colour=(255, 255, 255, 255)):
        """`name` is a style, which may end in `_mask` or `_glowmask`."""
        file = self.write(f"{self.assets}/textures/entity/humanoid/{part}/{name}.png", b"")
        Image.new("RGBA", (64, 64), colour).save(file)
        return file

    def part(self, part, *, cubes=None, colour=(255, 255, 255, 255), **fields):
        """A mesh, a picture for each style, and the entry."""
        self.mesh(part, cubes or (FIGURE if part.startswith("body/") else CAP))
        for style in fields.get("styles", ["default"]):
            self.picture(part, style, colour)
        return self.entry(part, **fields)

    def clips(self, path, clips):
        """`path` is `npc/base`, `npc/<entity>` or `humanoid/<slot>/<part>`; `clips` is by name."""
        content = {"format_version": "1.8.0", "animations": clips}
        return self.write(f"{self.assets}/animations/entity/{path}.animation.json", content)

    def preset(self, name, **fields):
        return self.write(f"{self.data}/npc_presets/{name}.json", fields)

    def palette(self, name, choices, **fields):
        return self.write(f"{self.data}/npc_palettes/{name}.json", {"choices": choices, **fields})

    def names(self, name, given, **fields):
        return self.write(f"{self.data}/npc_names/{name}.json", {"given": given, **fields})
