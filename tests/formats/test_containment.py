"""What a name in a file can make npckit read or write. No test here opens a connection."""

import json
import os
import re
import socket
from dataclasses import replace
from pathlib import Path, PureWindowsPath

import pytest

import npckit
from npckit import wardrobe
from npckit.core.errors import NpckitError
from npckit.formats.ogre.skeletons import find_skeleton
from npckit.storage import manifest
from npckit.storage.documents import read_document
from npckit.storage.exports import RECORD, write_export
from npckit.storage.files import is_remote, stays_inside
from support import models, packs
from support.figures import biped
from support.gltf_files import TRIANGLE, Gltf, picture
from support.texts import OBJ

SHARES = [
    "//host.invalid/share/a",
    r"\\host.invalid\share\a",
    r"/\host.invalid\share\a",
    r"\\?\UNC\host.invalid\share\a",
    r"\\.\UNC\host.invalid\share\a",
    r"\??\UNC\host.invalid\share\a",
]
URIS = ["https://host.invalid/a", "file://host.invalid/share/a", "%5C%5Chost.invalid%5Cshare%5Ca"]


@pytest.fixture
def home(tmp_path):
    folder = tmp_path / "downloads" / "pack" / "art" / "models"
    folder.mkdir(parents=True)
    return folder


@pytest.fixture
def offline(monkeypatch):
    """Stops, and fails on, any socket and any look at a path that Windows takes for a share."""
    attempts = []

    def stopped(*arguments, **_):
        attempts.append(arguments)
        raise FileNotFoundError

    def watched(function):
        def call(path=".", *arguments, **options):
            is_share = re.match(r"[/\\]([/\\]|\?\?)", str(path))
            return (stopped if is_share else function)(path, *arguments, **options)

        return call

    for name in ("stat", "lstat", "listdir", "scandir"):
        monkeypatch.setattr(os, name, watched(getattr(os, name)))
    for name in ("exists", "lexists", "isfile", "isdir", "realpath"):  # built in, on Windows
        monkeypatch.setattr(os.path, name, watched(getattr(os.path, name)))
    for name in ("socket", "getaddrinfo"):
        monkeypatch.setattr(socket, name, stopped)
    yield
    assert not attempts


def put(path, data):
    path = Path(os.path.normpath(path))
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(data)
    return path


def link(path, target):
    try:
        path.symlink_to(target, target.is_dir())
    except OSError:
        pytest.skip("this account may not make links")


def model(home, *, image=None, buffer=None):
    """The path of a .gltf, and the content that its buffer should have."""
    file = Gltf()
    file.add("materials", pbrMetallicRoughness={"baseColorTexture": {"index": file.texture()}})
    file.node(mesh=file.mesh(TRIANGLE, material=0))
    root = file.complete()
    root["images"] = [{"uri": image}] if image else root["images"]
    root["buffers"][0]["uri"] = buffer or root["buffers"][0]["uri"]
    return put(home / "a.gltf", json.dumps(root).encode()), file.binary


def obj(home, texture, library="house.mtl"):
    put(home / "house.mtl", f"newmtl plain\nmap_Kd {texture}\n".encode())
    return put(home / "a.obj", OBJ.replace("house.mtl", library).encode())


def images(path):
    return [t.image for m in npckit.load(path).meshes for t in m.material.textures.values()]


@pytest.mark.parametrize(
    "place",
    ["x.png", "a/b/x.png", "../textures/x.png", "../../common/x.png", "../../../../Textures/x.png"],
)
def test_ordinary_layouts_work(home, place):
    put(home / place, data := picture((1, 2, 3)))
    for path in (model(home, image=place)[0], obj(home, place)):
        assert [image.data for image in images(path)] == [data]


@pytest.mark.parametrize("linked", [False, True])
@pytest.mark.parametrize(
    "place", ["../../../../photos/x.png", "../.private/x.png", "../../me/x.png"]
)
def test_a_distant_or_hidden_picture_is_not_embedded(home, place, linked, monkeypatch):
    if "me" in place:
        for variable in ("HOME", "USERPROFILE"):
            monkeypatch.setenv(variable, str(home.parents[1]))
    target = put(home / place, picture())
    if linked:
        link(home / (place := "a.png"), target)
        shape = packs.geometry(packs.FIGURE, packs.BONES)
        assert not images(put(home / "a.geo.json", json.dumps(shape).encode()))
    with pytest.raises(NpckitError, match="no part of the model"):
        npckit.load(model(home, image=place)[0])
    assert not images(path := obj(home, place))
    assert any("no part of the model" in note.message for note in npckit.load(path).notes)


def test_what_is_no_picture_is_not_embedded_as_one(home):
    put(home / "notes.png", b"private " * 40)
    with pytest.raises(NpckitError, match="not a picture"):
        npckit.load(model(home, image="notes.png")[0])


@pytest.mark.parametrize("place", ["a.bin", "data/a.glbin", "../common/a.bin"])
def test_a_buffer_may_lie_nearby(home, place):
    path, binary = model(home, buffer=place)
    put(home / place, binary)
    assert npckit.load(path).triangle_count == 1


@pytest.mark.parametrize("linked", [False, True])
@pytest.mark.parametrize(
    ("place", "more"),
    [("notes.txt", 0), ("key", 0), ("../key", 0), ("../b.bin", 9), ("../../../b.bin", 0)],
)
def test_an_unrelated_file_is_no_buffer(home, place, more, linked):
    path, binary = model(home, buffer="a.bin" if linked else place)
    target = put(home / place, binary + bytes(more))
    if linked:
        link(home / "a.bin", target)
    with pytest.raises(NpckitError, match=r"no part of the model|outside its folder"):
        npckit.load(path)


def test_an_absolute_path_counts_only_by_its_last_part(home):
    with pytest.raises(NpckitError, match="no such file"):
        npckit.load(model(home, image=str(put(home.parent / "x.png", picture())))[0])


@pytest.mark.parametrize("reference", [*SHARES, *URIS])
def test_no_model_reaches_the_network(home, reference, offline):
    for use in ("image", "buffer"):
        with pytest.raises(NpckitError, match=r"nothing from the network|no such file"):
            npckit.load(model(home, **{use: reference})[0])
    assert not images(obj(home, reference))
    assert not images(obj(home, "x.png", f"{reference}.mtl"))
    assert find_skeleton(home, reference).is_relative_to(home)


@pytest.mark.parametrize("share", SHARES)
def test_no_document_reaches_the_network(home, share, offline):
    with pytest.raises(NpckitError, match="nothing from the network"):
        read_document(put(home / "a.json", json.dumps({"extends": share}).encode()))
    put(home / RECORD, json.dumps({"format_version": 1, "files": {share: "0"}}).encode())
    write_export(home, {})
    for fields in ({"name": share}, {"name": "a", "absent": (share,)}):
        manifest.write_manifest(home, manifest.Manifest(status="validated", recipe="a", **fields))
        assert manifest.read_manifest(home) is None


def test_a_project_on_a_share_may_name_that_share_alone():
    class Folder(PureWindowsPath):
        def absolute(self):
            return self

    base = Folder(r"\\host.invalid\art\cast")
    assert not is_remote("//HOST.invalid/Art/models/a.glb", base)
    assert not is_remote(r"\\?\C:\models\a.glb", base)
    assert is_remote("//other.invalid/art/a.glb", base)
    assert is_remote("//host.invalid/other/a.glb", base)


@pytest.mark.parametrize("name", ["../a", "b/../../a", r"..\a", "/a", "C:a", ".. /a", ""])
def test_an_export_stays_in_its_folder(home, name):
    assert not stays_inside(name)
    with pytest.raises(NpckitError, match="outside this folder"):
        write_export(home / "out", {"good": b"", name: b""})
    assert [path.name for path in home.rglob("*") if path.name in ("a", "good")] == []


def test_an_export_follows_no_link_out_of_its_folder(home, tmp_path):
    (elsewhere := tmp_path / "elsewhere").mkdir()
    link(home / "models", elsewhere)
    with pytest.raises(NpckitError, match="through a link"):
        write_export(home, {"models/a.glb": b""})
    assert not list(elsewhere.iterdir())


@pytest.mark.parametrize("engine", ["godot", "three", "unity"])
def test_names_in_a_model_choose_no_output_path(tmp_path, engine):
    body, name = biped(), "../../../escaped"
    clips = tuple(replace(clip, name=f"{name}{n}") for n, clip in enumerate(body.clips))
    out = tmp_path / "a" / "b" / "c" / "out"
    npckit.export(replace(body, name=name, clips=clips), out, engine=engine)
    written = [path for path in tmp_path.rglob("*") if path.is_file()]
    assert written and all(path.is_relative_to(out) for path in written)


# From `home`, which is four deep in the test's folder; and whether a model may refer to it.
PLACES = [
    ("../common/a", True),
    ("../../../../textures/a", True),
    ("../../../../private/a", False),
    (".secret/a", False),
]


@pytest.mark.parametrize(("place", "is_taken"), PLACES)
@pytest.mark.parametrize("kind", ["picture", "mask", "mesh", "folder"])
def test_a_link_in_a_pack_is_judged_by_where_it_leads(home, place, is_taken, kind):
    pack = packs.PackFolder(home)
    pack.part("hair/bob")
    file = pack.picture("hair/bob", "default_mask" if kind == "mask" else "default")
    file = pack.mesh("hair/bob") if kind in ("mesh", "folder") else file
    moved = file.parents[1] if kind == "folder" else file
    target = Path(os.path.normpath(home / place))
    target.parent.mkdir(parents=True)
    link(moved, moved.rename(target))
    opened = wardrobe.Pack(home)
    assert (file in opened.art.parts["hair/bob"].files) == is_taken
    assert (file not in [f.file for f in opened.findings if f.id == "distant_link"]) == is_taken


def test_a_pack_may_itself_be_reached_by_a_link(home, tmp_path):
    packs.PackFolder(tmp_path / ".minecraft/town").part("hair/bob")
    link(home / "town", tmp_path / ".minecraft/town")
    assert wardrobe.Pack(home / "town").findings == ()


@pytest.mark.parametrize(("place", "is_taken"), PLACES)
@pytest.mark.parametrize("form", ["json", "xml", "absolute", "link"])
def test_a_world_file_names_only_textures_that_a_model_could(home, place, is_taken, form):
    npckit.save(models.crate(models.picture(10)), home / "box.glb")
    red = put(home / f"{place}.png", models.picture((255, 0, 0)).data)
    name = {"absolute": str(red), "link": "red.png"}.get(form, f"{place}.png")
    if form == "link":
        link(home / name, red)
    table = {"models": {"box": {"file": str(home / "box.glb"), "textures": [name]}}}
    xml = f'<ModelDef name="box"><ModelFile path="box.glb"/><Texture path="{name}"/></ModelDef>'
    file = put(home / "world", (xml if form == "xml" else json.dumps(table)).encode())

    def shows_it(source):
        images = npckit.World(source).registry.load("box").images
        return red.read_bytes() in [each.data for each in images]

    if is_taken:
        assert shows_it(file)
    else:
        with pytest.raises(NpckitError, match="hidden or distant") as caught:
            shows_it(file)
        assert caught.value.file == str(file)
    if form == "absolute":  # the game's own code is trusted
        assert shows_it(table)
