"""Small files that claim a great deal, and damaged images."""

import io
import struct
import zlib
from pathlib import Path

import DracoPy
import numpy as np
import PIL.Image
import pytest

import npckit
from npckit.core import limits, pixels
from npckit.storage import files
from support.gltf_files import TRIANGLE, Gltf, about, arm, packed, picture


def sparse_count(file):
    file.root["accessors"][-3]["count"] = 20_000_000


def sparse_index(file):
    file.root["accessors"][-3]["sparse"]["indices"]["bufferView"] = 2
    file.root["accessors"][-3]["sparse"]["indices"]["componentType"] = 5126


def no_data(file):
    zeros = file.add("accessors", count=9_000_000, type="VEC3", componentType=5126)
    file.node(mesh=file.mesh(zeros))


def meshopt_count(file):
    views = [view for view in file.root["bufferViews"] if "extensions" in view]
    views[0]["extensions"]["EXT_meshopt_compression"]["count"] = 2**31


def copies(file):
    mesh = file.mesh(np.zeros((30_000, 3)), indices=file.accessor([0, 1, 2], "u2"))
    for _ in range(2000):
        file.node(mesh=mesh)


def empty_morphs(file):
    file.node(mesh=file.mesh(np.zeros((30_000, 3)), targets=[{}] * 4000))


def morphs(file):
    file.node(mesh=file.mesh(targets=[{}] * 5000))


def parts(file):
    file.root["meshes"][0]["primitives"] *= 200
    for _ in range(200):
        file.node(mesh=0)


def depth(file):
    parent = 0
    for _ in range(1100):
        parent = file.node(parent=parent)


def joints(file):
    for _ in range(5000):
        file.node(parent=0)


def nodes(file):
    file.root["nodes"] += [{}] * 70_000


def clips(file):
    file.root["animations"] += [{}] * 20_000


def length(file):
    file.clip("Ticks", (2, "rotation", [0, 3601], [about("z", 0), about("z", 9)]))


CLAIMS = {
    sparse_count: "20,000,000 elements but has no data",
    sparse_index: "sparse indices",
    no_data: "9,000,000 elements but has no data",
    meshopt_count: "claims more data",
    copies: "claims more data",
    empty_morphs: "claims more data",
    morphs: "5,000 morph targets",
    parts: "meshes, and npckit reads at most",
    depth: "1,101 levels",
    joints: "5,003 joints",
    nodes: "70,005 nodes",
    clips: "20,002 clips",
    length: "Ticks.*over an hour",
}


@pytest.mark.parametrize("claim", CLAIMS)
def test_a_claim_beyond_the_limits_is_refused(claim, tmp_path):
    claim(file := packed())
    with pytest.raises(npckit.NpckitError, match=CLAIMS[claim]) as caught:
        npckit.load(file.save(tmp_path / "a.vrm"))
    assert caught.value.file.endswith("a.vrm") and caught.value.hint


def test_a_sparse_morph_may_be_as_long_as_its_mesh(tmp_path):
    file, count = Gltf(), 30_000
    zeros = file.add("accessors", count=count, type="VEC3", componentType=5126)
    positions = file.accessor(np.arange(3 * count).reshape(-1, 3) % 200, "u1")
    file.node(mesh=file.mesh(positions, targets=[{"POSITION": zeros}] * 20))
    assert len(npckit.load(file.save(tmp_path / "a.gltf")).meshes[0].morphs) == 20


@pytest.mark.parametrize("fault", [None, "cut", "count"])
def test_draco_is_read_or_refused_at_no_cost_to_this_process(fault, tmp_path):
    data = DracoPy.encode(np.float32(TRIANGLE), np.array([[0, 1, 2]]), preserve_order=True)
    assert data[11:13] == b"\1\3"  # the numbers of faces and of points
    greedy = data[:12] + b"\xff\xff\xff\x7f\1" + np.uint32([0, 1, 2]).tobytes() + data[17:]
    file = Gltf()
    view = file.view({None: data, "cut": data[:-9], "count": greedy}[fault])
    draco = {"KHR_draco_mesh_compression": {"bufferView": view, "attributes": {"POSITION": 0}}}
    positions = file.add("accessors", count=3, type="VEC3", componentType=5126)
    file.node(mesh=file.mesh(positions, extensions=draco))
    path = file.save(tmp_path / "a.gltf")
    if fault is None:
        assert np.allclose(npckit.load(path).meshes[0].positions, TRIANGLE, atol=1e-3)
    else:
        with pytest.raises(npckit.NpckitError, match=r"Draco data is damaged|claims more data"):
            npckit.load(path)


def test_a_file_that_is_too_large_is_not_read(tmp_path, monkeypatch):
    monkeypatch.setattr(files, "MAX_FILE_BYTES", 100)
    with pytest.raises(npckit.NpckitError, match="bytes, and npckit reads at most"):
        npckit.load(arm().save(tmp_path / "a.gltf"))


@pytest.mark.parametrize("kind", ["PNG", "JPEG", "WEBP", "BMP", "GIF", "TIFF", "DDS", "TGA"])
def test_an_image_that_is_cut_short_is_refused_as_it_is_read(kind):
    stream = io.BytesIO()
    noise = np.random.default_rng(0).integers(0, 256, (64, 64, 3), np.uint8)
    PIL.Image.fromarray(noise).save(stream, kind)
    data = stream.getvalue()
    assert pixels.decode(pixels.image_from_bytes(data + b"\0" * 3)).shape == (64, 64, 4)
    for size in (0, 11, len(data) // 2, len(data) * 9 // 10):
        with pytest.raises(npckit.NpckitError, match='"skin" is damaged'):
            pixels.image_from_bytes(data[:size], "skin")


@pytest.mark.parametrize(("side", "message"), [(11_000, "damaged"), (12_000, "has over")])
def test_an_image_cannot_claim_more_pixels_than_it_holds(side, message):
    png, gif, jpeg = (picture(kind=kind) for kind in ("PNG", "GIF", "JPEG"))
    header = b"IHDR" + struct.pack(">II", side, side) + png[24:29]
    frame = jpeg.index(b"\xff\xc0") + 5
    levels = struct.pack("<6I", side, side, 0, 0, 1, 1).ljust(60, b"\0")
    for data in (
        png[:12] + header + struct.pack(">I", zlib.crc32(header)) + png[33:],
        gif[:6] + struct.pack("<HH", side, side) + gif[10:],
        jpeg[:frame] + struct.pack(">HH", side, side) + jpeg[frame + 4 :],
        b"\xabKTX 20\xbb\r\n\x1a\n" + bytes(8) + levels + struct.pack("<3Q", 104, 999, 0),
    ):
        with pytest.raises(npckit.NpckitError, match=message):
            pixels.image_from_bytes(data)


def test_the_manual_states_each_limit():
    page = (Path(__file__).parents[2] / "docs" / "limits.md").read_text("utf-8")
    counts = ("NODES", "JOINTS", "NODE_DEPTH", "PARTS", "MORPHS", "CLIPS", "CLIP_SECONDS", "PIXELS")
    assert [name for name in counts if f"{getattr(limits, f'MAX_{name}'):,}" not in page] == []
