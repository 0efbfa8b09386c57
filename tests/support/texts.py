"""Small BVH, OBJ and ASCII FBX files, written in code."""

import numpy as np

from npckit.core import pixels

# name, parent, offset in cm: 170 tall, with the hips 90 above the toes.
BODY = [
    ("Hips", None, (0, 0, 0)),
    ("Left Leg", "Hips", (10, 0, 0)),
    ("LeftKnee", "Left Leg", (0, -45, 0)),
    ("RightLeg", "Hips", (-10, 0, 0)),
    ("RightKnee", "RightLeg", (0, -45, 0)),
    ("Chest", "Hips", (0, 50, 0)),
    ("Head", "Chest", (0, 10, 0)),
    ("LeftArm", "Chest", (20, 0, 0)),
]
ENDS = {
    "LeftKnee": (0, -45, 8),
    "RightKnee": (0, -45, 8),
    "Head": (0, 20, 0),
    "LeftArm": (55, 0, 0),
}
TURNS = "Zrotation Xrotation Yrotation"
PLACES = "Xposition Yposition Zposition"


def _words(values):
    return " ".join(f"{value:.9g}" for value in values)


def bvh(frames, *, root=f"{PLACES} {TURNS}", others=TURNS, axes=None, start=(0, 0, 0), step=1 / 30):
    """`BODY` with the given channels, and its offsets multiplied by the matrix `axes`."""
    axes = np.eye(3) if axes is None else axes

    def block(name, offset, channels):
        lines = [f"OFFSET {_words(offset)}", f"CHANNELS {len(channels.split())} {channels}"]
        for child, parent, place in BODY:
            if parent == name:
                lines += [f"JOINT {child}", *block(child, axes @ place, others)]
        if name in ENDS:
            lines += ["End Site", "{", f"\tOFFSET {_words(axes @ ENDS[name])}", "}"]
        return ["{", *(f"\t{line}" for line in lines), "}"]

    motion = ["MOTION", f"Frames: {len(frames)}", f"Frame Time: {step:.9g}", *map(_words, frames)]
    return "\n".join(["HIERARCHY", "ROOT Hips", *block("Hips", start, root), *motion, ""])


def swaying(count=12):
    """[count, 27]: frames for `bvh` in which the body stands, sways and moves along +Z."""
    phases = np.random.default_rng(0).uniform(0, 6, 24)
    angles = 15 * np.sin(np.arange(count)[:, None] * 0.1 + phases)
    return np.column_stack([np.full(count, 5), np.full(count, 90), np.arange(count) * 2, angles])


def png(color, alpha=255):
    """A 4 by 4 picture. `alpha` broadcasts over [4, 4]."""
    picture = np.dstack([np.broadcast_to(value, (4, 4)) for value in (*color, alpha)])
    return pixels.encode_png(picture.astype(np.uint8)).data


SECOND = 46186158000
SQUARE = [(0, 0, 0), (100, 0, 0), (100, 100, 0), (0, 100, 0)]


def array(name, values):
    flat = np.ravel(values).tolist()
    return f"{name}: *{len(flat)} {{\na: {','.join(map(str, flat))}\n}}\n"


def layer(kind, mapping, content):
    return (
        f'LayerElement{kind}: 0 {{\nMappingInformationType: "{mapping}"\n'
        f'ReferenceInformationType: "{"IndexToDirect" if kind == "Material" else "Direct"}"\n'
        f"{content}}}\n"
    )


def _properties(values):
    lines = [
        f'P: "{name.replace("_", " ")}", "", "", "A",{",".join(map(str, np.ravel(value)))}\n'
        for name, value in values.items()
    ]
    return f"Properties70: {{\n{''.join(lines)}}}\n"


class Fbx:
    """An ASCII FBX 7.4 scene, in cm with +Y up unless `settings` say otherwise."""

    def __init__(self, **settings):
        axes = {"UpAxis": 1, "FrontAxis": 2, "CoordAxis": 0}
        self.settings = axes | {f"{k}Sign": 1 for k in axes} | {"UnitScaleFactor": 1} | settings
        self.objects, self.links = [], []

    def add(self, kind, name, subtype="", body="", *, to=None, slot=None, **properties):
        """A new object's id. It is connected `to` another, or to that one's property `slot`."""
        id = 100 + len(self.objects)
        head = f'{kind}: {id}, "{kind}::{name}", "{subtype}"'
        self.objects.append(f"{head} {{\n{_properties(properties)}{body}}}\n")
        if to is not None:
            self.link(id, to, slot)
        return id

    def link(self, id, to, slot=None):
        self.links.append(f'C: "OP",{id},{to}, "{slot}"\n' if slot else f'C: "OO",{id},{to}\n')

    def node(self, name, kind, *, to=0, **properties):
        node = self.add("Model", name, kind, to=to, **properties)
        if kind != "Mesh":
            self.add("NodeAttribute", name, kind, to=node)
        return node

    def mesh(self, name, points=SQUARE, faces=((0, 1, 2, 3),), layers="", **properties):
        """The ids of a node and of its geometry."""
        node = self.node(name, "Mesh", **properties)
        corners = [corner for face in faces for corner in (*face[:-1], ~face[-1])]
        body = array("Vertices", points) + array("PolygonVertexIndex", corners) + layers
        return node, self.add("Geometry", name, "Mesh", body, to=node)

    def skin(self, geometry, weights, body=""):
        """`weights` is {bone: {vertex: weight}}; every bone is bound at the origin."""
        skin = self.add("Deformer", "", "Skin", body, to=geometry)
        for bone, shares in weights.items():
            body = array("Indexes", list(shares)) + array("Weights", list(shares.values()))
            body = body * bool(shares) + array("Transform", np.eye(4))
            body += array("TransformLink", np.eye(4))
            self.link(bone, self.add("Deformer", "", "Cluster", body, to=skin))

    def take(self, name, start, stop):
        """The id of the take's layer."""
        times = {"LocalStart": int(start * SECOND), "LocalStop": int(stop * SECOND)}
        return self.add("AnimationLayer", "", to=self.add("AnimationStack", name, **times))

    def curve(self, layer, target, slot, part, keys):
        """Linear `keys`, as {seconds: value}, on one `part` (such as X) of a property."""
        holder = self.add("AnimationCurveNode", part, to=layer, **{f"d|{part}": 0})
        self.link(holder, target, slot)
        body = array("KeyTime", [int(time * SECOND) for time in keys])
        body += array("KeyValueFloat", list(keys.values())) + array("KeyAttrFlags", [4])
        body += array("KeyAttrDataFloat", [0] * 4) + array("KeyAttrRefCount", [len(keys)])
        self.add("AnimationCurve", "", "", body, to=holder, slot=f"d|{part}")

    def __str__(self):
        return (
            "; FBX 7.4.0 project file\nFBXHeaderExtension: {\nFBXVersion: 7400\n}\n"
            f"GlobalSettings: {{\n{_properties(self.settings)}}}\n"
            f"Objects: {{\n{''.join(self.objects)}}}\nConnections: {{\n{''.join(self.links)}}}\n"
        )


def arm():
    """A square whose top edge follows a bone, which moves 1 m along +Z from 2 s to 3 s."""
    file = Fbx()
    base = file.node("Base", "LimbNode")
    tip = file.node("Tip", "LimbNode", to=base)
    _, geometry = file.mesh("Skin")
    file.skin(geometry, {base: {0: 1, 1: 0.5}, tip: {2: 1, 3: 1}})
    file.curve(file.take("Push", 2, 3), tip, "Lcl Translation", "Z", {0: -200, 4: 200})
    return file


OBJ = """\
# a roof and a wall
mtllib house.mtl
o Roof top
v 0 1 0
v 1 1 0
v 1 1.5 -1
v 0 1.5 -1
vt 0 0
vt 1 0
vt 1 0.75
vn 0 1 0
usemtl Material #25
f 1/1/1 2/2/1 3/3/1 4/3/1
g Wall
v 0 0 0
v 1 0 0
usemtl plain
f -2 -1 2 1
"""
MTL = """\
newmtl Material #25
Kd 0.5 0.5 0.5
map_Kd -s 2 3 -o 0.25 0.5 0 -clamp on red tiles.png
newmtl plain
Kd 0.1 0.2 0.3
d 0.5
Ns 250
"""
