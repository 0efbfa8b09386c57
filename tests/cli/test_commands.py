import json
import os
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest

import npckit
from npckit.cli import main
from npckit.core.clip import Clip
from npckit.formats import gltf
from support.figures import biped, move
from support.gltf_files import Gltf, picture

COMMANDS = ("demo", "inspect", "convert", "check", "render", "init", "build")


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    """The current folder, with `good.glb`, and `sunk.glb`, whose Idle is 1 cm in the ground."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("NPCKIT_DEBUG", raising=False)
    npckit.save(biped(), "good.glb")
    sunk = Clip("Idle", (move("root", [0, 1], [(0, -0.01, 0)] * 2),))
    npckit.save(replace(biped(), clips=(sunk,)), "sunk.glb")
    return tmp_path


@pytest.fixture
def run(capsys):
    return lambda line: (main(line.split()), *capsys.readouterr())


def process(*arguments, options=(), **environment):
    command = [sys.executable, *options, "-m", "npckit", *arguments]
    return subprocess.run(command, capture_output=True, env=os.environ | environment, timeout=300)


@pytest.mark.parametrize(
    ("line", "status", "said"),
    [
        ("check good.glb --strict", 0, "PASS"),
        ("check sunk.glb", 0, "warn Idle, sink: 10.0 mm at 0.000 s (foot."),
        ("check sunk.glb --strict", 1, "fail Idle, sink"),
        ("check sunk.glb --strict --limit sink=0.02", 0, "PASS"),
        ("check good.glb --limit triangles=100", 1, "too many triangles"),
        ("check good.glb --require Idle --require Wave", 1, "no Wave"),
        ("inspect good.glb", 0, "1.800 m tall"),
        ("convert good.glb -o new/deep/out.glb --height 1", 0, "180 triangles, 2 clips"),
    ],
)
def test_the_exit_status_says_whether_a_gate_failed(run, line, status, said):
    code, out, _ = run(line)
    assert code == status
    assert said in out


@pytest.mark.parametrize(
    ("line", "said"),
    [
        ("chek good.glb", "chek"),
        ("check", "--help"),
        ("check good.glb --stict", "--stict"),
        ("check god.glb", 'did you mean "good.glb"'),
        ("inspect .", "folder"),
        ("check good.glb --clip Wolk", 'did you mean "Walk"'),
        ("check good.glb --limit sink", "GATE=NUMBER"),
        ("convert good.glb", "--output"),
        ("convert good.glb -o out.fbx", ".glb"),
        ("convert good.glb -o out.glb --height -1", "height"),
        ("convert good.glb -o out.glb --height 1e300", "height"),
        ("convert good.glb -o sunk.glb/out.glb", "sunk.glb"),
        ("build nothing.toml", "nothing.toml"),
    ],
)
def test_bad_usage_is_one_error_and_exit_2(run, line, said, folder):
    code, _, err = run(line)
    assert (code, err.count("error: ")) == (2, 1)
    assert said in err
    assert "bug in npckit" not in err
    assert not (folder / "out.glb").exists()


@pytest.mark.parametrize(
    "line", ["inspect {}", "check {}", "convert {} -o out.glb", "render {} -o out.png", "init {}"]
)
@pytest.mark.parametrize(
    "data",
    [b"", b"{", b"[]", picture(), gltf.encode(biped())[:5000], b"version https://git-lfs.github"],
    ids=["empty", "open", "list", "picture", "cut", "lfs"],
)
def test_a_bad_file_is_named_with_a_next_step_and_nothing_is_written(run, line, data, folder):
    Path("bad.glb").write_bytes(data)
    code, out, err = run(line.format("bad.glb"))
    assert (code, out, err.count("error: ")) == (2, "", 1)
    cause, step = err.splitlines()[-2:]
    assert cause.startswith("error: bad.glb: ")
    assert "bug in npckit" not in step
    assert len(list(folder.iterdir())) == 3


@pytest.mark.parametrize(
    ("line", "status", "key"),
    [
        ("check sunk.glb --strict", 1, "gates"),
        ("inspect good.glb", 0, "joints"),
        ("convert good.glb -o out.glb", 0, "written"),
        ("render good.glb -o out.png --size 32", 0, "written"),
        ("init good.glb", 0, "written"),
        ("build hero.toml --dry-run", 0, "passed"),
        ("check missing.glb", 2, "error"),
        ("check good.glb --unknown", 2, "error"),
    ],
)
def test_with_json_standard_output_is_one_json_value(run, line, status, key):
    Path("hero.toml").write_text('[model]\nfile = "good.glb"\n')
    code, out, _ = run(f"{line} --json")
    assert code == status
    assert key in json.loads(out, parse_constant=pytest.fail)


@pytest.mark.parametrize("output", ["good.glb", "./sub/../good.glb", "link.glb"])
def test_the_input_is_not_overwritten_under_any_spelling(run, output):
    Path("sub").mkdir()
    os.link("good.glb", "link.glb")
    before = Path("good.glb").read_bytes()
    assert run(f"convert good.glb -o {output} --height 1")[0] == 2
    assert Path("good.glb").read_bytes() == before


def test_a_picture_does_not_overwrite_its_models_texture(run, folder):
    file = Gltf()
    texture = {"index": file.add("textures", source=file.add("images", uri="hero.png"))}
    material = file.add("materials", pbrMetallicRoughness={"baseColorTexture": texture})
    file.node(mesh=file.mesh(material=material))
    file.save(folder / "hero.gltf")
    Path("hero.png").write_bytes(picture())
    assert run("render hero.gltf -o hero.png")[0] == 2
    assert Path("hero.png").read_bytes() == picture()


def test_names_cannot_steer_the_terminal(run):
    odd = replace(biped().clips[0], name="\x1b[2J[bold]Idle")
    npckit.save(replace(biped(), clips=(odd,)), "odd.glb")
    for line in ("check odd.glb", "inspect odd.glb", "check odd.glb --clip Idel"):
        said = "".join(run(line)[1:])
        assert "[bold]Idle" in said
        assert "\x1b" not in said


def test_a_console_that_is_not_utf_8_is_no_error():
    npckit.save(replace(biped(), clips=(replace(biped().clips[1], name="歩く"),)), "é 歩.glb")
    done = process("check", "é 歩.glb", PYTHONIOENCODING="cp1252")
    assert done.returncode == 0, done.stderr


def test_a_reader_that_stops_early_is_no_error():
    command = [sys.executable, "-m", "npckit", "inspect", "good.glb"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as child:
        child.stdout.close()
        assert b"rror" not in child.stderr.read()


@pytest.mark.parametrize("arguments", [["--help"], ["check", "--help"]])
def test_help_imports_nothing_heavy(arguments):
    done = process(*arguments, options=["-X", "importtime"])
    imported = {line.split("|")[-1].strip() for line in done.stderr.decode().splitlines()}
    assert done.returncode == 0
    assert "npckit.cli" in imported
    assert not imported & {"numpy", "numba", "pydantic", "scipy", "PIL"}


def test_every_command_is_listed_and_has_a_function_of_its_name(run):
    listing = run("--help")[1]
    assert all(name in listing and callable(getattr(npckit, name)) for name in COMMANDS)
    assert all(getattr(npckit, name) for name in npckit.__all__)


def test_a_cold_start_says_that_it_compiles_and_a_warm_one_does_not(folder):
    cache = str(folder / "cache")
    cold, warm = (process("check", "good.glb", "--json", NUMBA_CACHE_DIR=cache) for _ in range(2))
    assert cold.stderr.count(b"compiling, once") == 1
    assert warm.stderr == b""
    assert json.loads(cold.stdout) == json.loads(warm.stdout)
