"""Writing glTF as other programs do, without npckit's writer."""

import base64
import io
import json
import struct

import numpy as np
import PIL.Image

TRIANGLE = [(0, 0, 0), (1, 0, 0), (0, 1, 0.5)]

_COMPONENTS = {"i1": 5120, "u1": 5121, "i2": 5122, "u2": 5123, "u4": 5125, "f4": 5126}
_TYPES = {1: "SCALAR", 2: "VEC2", 3: "VEC3", 4: "VEC4", 16: "MAT4"}


def about(axis, degrees):
    """A quaternion, as a list."""
    half = np.radians(degrees) / 2
    return [*(np.eye(3)["xyz".index(axis)] * np.sin(half)).tolist(), float(np.cos(half))]


def shifted(*offset):
    matrix = np.eye(4)
    matrix[:3, 3] = offset
    return matrix


def picture(color=(200, 30, 30), size=4, kind="PNG"):
    stream = io.BytesIO()
    PIL.Image.new("RGB", (size, size), color).save(stream, kind)
    return stream.getvalue()


def json_of(glb):
    return json.loads(glb[20 : 20 + struct.unpack_from("<I", glb, 12)[0]])


def view_of(glb, index):
    """The bytes of a GLB's buffer view."""
    view = json_of(glb)["bufferViews"][index]
    start = 28 + struct.unpack_from("<I", glb, 12)[0] + view["byteOffset"]
    return glb[start : start + view["byteLength"]]


def stored(glb, index):
    """[count, n]: an accessor of a GLB whose data is tightly packed."""
    root = json_of(glb)
    accessor = root["accessors"][index]
    dtype = {code: name for name, code in _COMPONENTS.items()}[accessor["componentType"]]
    width = {name: width for width, name in _TYPES.items()}[accessor["type"]]
    start = 28 + struct.unpack_from("<I", glb, 12)[0] + accessor.get("byteOffset", 0)
    start += root["bufferViews"][accessor["bufferView"]]["byteOffset"]
    return np.frombuffer(glb, dtype, accessor["count"] * width, start).reshape(-1, width)


class Gltf:
    """`root` is the JSON. Each method adds an item and returns its index."""

    def __init__(self):
        self.root = {"asset": {"version": "2.0"}}
        self.binary = b""

    @classmethod
    def of(cls, glb):
        """A GLB, to add to."""
        file = cls()
        file.root, file.binary = json_of(glb), glb[28 + struct.unpack_from("<I", glb, 12)[0] :]
        for key in ("buffers", "scenes", "extras"):
            file.root.pop(key, None)
        return file

    def find(self, name, kind="nodes"):
        return [item.get("name") for item in self.root[kind]].index(name)

    def add(self, kind, **item):
        self.root.setdefault(kind, []).append(item)
        return len(self.root[kind]) - 1

    def view(self, data, **more):
        start = len(self.binary)
        self.binary += data + b"\0" * (-len(data) % 4)
        return self.add("bufferViews", buffer=0, byteOffset=start, byteLength=len(data), **more)

    def accessor(self, values, dtype="f4", **more):
        rows = np.asarray(values, dtype).reshape(len(values), -1)
        item = {"componentType": _COMPONENTS[dtype], "type": _TYPES[rows.shape[1]]}
        item |= {"count": len(rows), "min": rows.min(0).tolist(), "max": rows.max(0).tolist()}
        return self.add("accessors", bufferView=self.view(rows.tobytes()), **item | more)

    def mesh(self, positions=TRIANGLE, *, joints=None, weights=None, attributes=(), **primitive):
        """`joints` and `weights` are one vertex's, for all; `attributes` are values or indices."""
        found = {"POSITION": positions, **dict(attributes)}
        found = {k: v if isinstance(v, int) else self.accessor(v) for k, v in found.items()}
        if joints is not None:
            padding = (0, -len(joints) % 4)
            for kind, values, dtype in (
                ("JOINTS", joints, "u2"),
                ("WEIGHTS", weights or [1], "f4"),
            ):
                for index, four in enumerate(np.pad(values, padding).reshape(-1, 4)):
                    found[f"{kind}_{index}"] = self.accessor([four] * len(positions), dtype)
        return self.add("meshes", primitives=[{"attributes": found, **primitive}])

    def node(self, name=None, parent=None, **more):
        index = self.add("nodes", **({"name": name} if name else {}), **more)
        if parent is not None:
            self.root["nodes"][parent].setdefault("children", []).append(index)
        return index

    def skin(self, joints, inverse_binds):
        columns = np.transpose(inverse_binds, (0, 2, 1))
        return self.add("skins", joints=joints, inverseBindMatrices=self.accessor(columns))

    def texture(self, data=None, **more):
        view = self.view(data or picture())
        source = self.add("images", bufferView=view, mimeType="image/png")
        return self.add("textures", source=source, **more)

    def clip(self, name, *channels, interpolation="LINEAR"):
        """Each channel is (node, path, times, values)."""
        samplers = [
            {"input": self.accessor(t), "output": self.accessor(v), "interpolation": interpolation}
            for _, _, t, v in channels
        ]
        targets = [
            {"sampler": index, "target": {"node": node, "path": path}}
            for index, (node, path, _, _) in enumerate(channels)
        ]
        return self.add("animations", name=name, samplers=samplers, channels=targets)

    def complete(self):
        """The JSON with its scene and its buffer."""
        nodes = self.root.get("nodes", [])
        below = {child for node in nodes for child in node.get("children", ())}
        top = [index for index in range(len(nodes)) if index not in below]
        data = "data:application/octet-stream;base64," + base64.b64encode(self.binary).decode()
        buffer = {"byteLength": len(self.binary), "uri": data}
        return {"scene": 0, "scenes": [{"nodes": top}], "buffers": [buffer], **self.root}

    def save(self, path):
        """As JSON, whatever the suffix."""
        path.write_text(json.dumps(self.complete()))
        return path


def arm():
    """Nodes 0 to 2 are hips, spine and arm; 3 is a triangle on the arm; `Wave` turns the arm."""
    file = Gltf()
    hips = file.node("hips", translation=[0, 1, 0])
    spine = file.node("spine", hips, translation=[0, 0.3, 0])
    limb = file.node("arm", spine, translation=[0.2, 0, 0])
    binds = [shifted(0, -1, 0), shifted(0, -1.3, 0), shifted(-0.2, -1.3, 0)]
    file.node("body", mesh=file.mesh(joints=[2]), skin=file.skin([hips, spine, limb], binds))
    file.clip("Wave", (limb, "rotation", [0, 1], [about("z", 0), about("z", 70)]))
    return file


def packed():
    """`arm` as a VRM, with a meshopt mesh, a sparse morph that has no buffer view, and a spline."""
    import meshopt

    file = arm()

    def squeezed(data, count, stride, mode, **accessor):
        view = file.root["bufferViews"][index := file.view(bytes(data))]
        settings = view | {"count": count, "byteStride": stride, "mode": mode}
        view["extensions"] = {"EXT_meshopt_compression": settings}
        return file.add("accessors", bufferView=index, count=count, **accessor)

    points, floats = np.float32(TRIANGLE), {"type": "VEC3", "componentType": 5126}
    positions = squeezed(meshopt.encode_vertex_buffer(points), 3, 12, "ATTRIBUTES", **floats)
    corners = meshopt.encode_index_buffer(np.uint32([0, 1, 2]))
    indices = squeezed(corners, 3, 4, "TRIANGLES", type="SCALAR", componentType=5125)
    sparse = {
        "count": 1,
        "indices": {"bufferView": file.view(b"\2"), "componentType": 5121},
        "values": {"bufferView": file.view(points[1].tobytes())},
    }
    targets = [{"POSITION": file.add("accessors", count=3, sparse=sparse, **floats)}]
    face = file.node("face", 1, mesh=file.mesh(positions, indices=indices, targets=targets))
    file.clip("Smile", (face, "weights", [0, 1], [0, 0, 1, 1, 1, 0]), interpolation="CUBICSPLINE")
    humanoid = {"humanBones": [{"bone": "hips", "node": 0}]}
    file.root["extensions"] = {"VRM": {"humanoid": humanoid, "meta": {"author": "A"}}}
    return file
