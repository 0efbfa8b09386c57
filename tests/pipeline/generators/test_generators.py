import hashlib
import json
import sys
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import psutil
import pytest

from npckit import formats
from npckit.cli import main
from npckit.core.character import Character
from npckit.core.errors import NpckitError
from npckit.core.transform import transform
from npckit.pipeline.builds import generator_run
from npckit.pipeline.builds.batch import build
from npckit.pipeline.generators import process
from support.figures import biped, idle, move
from support.statics import beast, stripped
from support.workshop import contents, manifest_of

SCRIPT = Path(__file__).parents[2] / "support" / "generator.py"


def generator(*arguments, timeout=100):
    command = [sys.executable, str(SCRIPT), "{request}", "{here}", *arguments]
    return f"[generators.fake]\ncommand = {json.dumps(command)}\ntimeout = {timeout}\n"


def clip_job(name="Idle", prompt="breathes", file=None):
    job = f'{{ generator = "fake", prompt = {json.dumps(prompt)} }}'
    return f'[clips.{name}]\nfile = "{file or f"made/{name}.glb"}"\njob = {job}\n'


MODEL = '[model]\nfile = "body.glb"\n'
HERO = MODEL + clip_job() + generator()
MESH = '[model]\nfile = "made/mesh.glb"\njob = { generator = "fake", image = "concept.png" }\n'
RIG = '[rig]\nfrom = "made/rig.glb"\njob = { generator = "fake" }\n'


@pytest.fixture(autouse=True)
def stock(shop):
    shop.save("stock/clip.glb", replace(biped(), meshes=(), clips=(replace(idle(), name="out_0"),)))
    shop.save("stock/mesh.glb", stripped(biped()))
    # Services give the mesh back at a size and place of their own.
    rigged = transform(replace(biped(), clips=()), scale=0.5, translation=(0, -0.45, 0))
    shop.save("stock/rig.glb", rigged)
    shop.write("a picture", "concept.png")


def calls(shop):
    path = shop.home / "calls"
    return list(map(json.loads, path.read_text().splitlines())) if path.exists() else []


def receipt(shop, name="Idle"):
    return json.loads((shop.home / f"made/{name}.glb.receipt").read_bytes())


def running_of(shop):
    """The processes that the generator reported, and that have not ended within some seconds."""
    left = []
    for pid in json.loads((shop.home / "pids").read_text()):
        with suppress(psutil.NoSuchProcess):
            found = psutil.Process(pid)
            psutil.wait_procs([found], timeout=0 if found.status() == psutil.STATUS_ZOMBIE else 3)
            left += [pid] * (found.status() != psutil.STATUS_ZOMBIE)
    return left


def test_a_job_runs_only_when_asked_and_its_result_then_serves(shop):
    assert "--generate Idle" in str(shop.build(HERO).error) and not calls(shop)
    assert shop.build(generate=True).status == "built"
    assert shop.build().status == "unchanged"
    assert shop.build(force=True, dry_run=True).status == "ready"
    (call,) = calls(shop)

    written = receipt(shop)
    digest = hashlib.sha256((shop.home / "made/Idle.glb").read_bytes()).hexdigest()
    assert written["output_sha256"] == digest and len(written["rig_sha256"]) == 64
    assert (written["backend"], written["device"]) == ("fake", "cuda")
    assert Path(call["folder"]).name.endswith(written["job_id"])
    given = formats.load(call["request"]["input"])
    assert set(biped().skeleton.names) <= set(given.skeleton.names) and not given.clips
    manifest = manifest_of(shop.out / "hero")
    assert manifest["receipts"] == {"made/Idle.glb": written}
    assert {"made/Idle.glb", "made/Idle.glb.receipt"} <= {f["path"] for f in manifest["inputs"]}

    shop.write("edited", "made/Idle.glb.receipt")
    assert "receipt is damaged" in str(shop.build().error)


def test_a_result_is_finished_and_gated_like_any_clip(shop):
    sunken = replace(idle(), channels=(*idle().channels, move("root", [0, 2], [(0, -0.02, 0)] * 2)))
    shop.save("stock/clip.glb", replace(biped(), meshes=(), clips=(sunken,)))
    assert shop.build(HERO, generate=True).status == "built"
    assert manifest_of(shop.out / "hero")["clips"][0]["edits"]
    outcome = shop.build(f"finish = false\n{HERO}[check]\nstrict = true\n")
    assert "sink" in [gate.id for gate in outcome.gates if gate.status == "fail"]


@pytest.fixture
def unbuilt(monkeypatch):
    """Builds only assemble: drawing reports would be most of a test's time."""
    from npckit.pipeline.builds import batch, one

    monkeypatch.setattr(
        batch, "build_one", lambda file, **given: one.build_one(file, **given | {"dry_run": True})
    )


only_assembled = pytest.mark.usefixtures("unbuilt")


@only_assembled
def test_a_prompt_stays_text(shop):
    prompt = "a \"slow\" walk; echo $HOME > out & `dir` %PATH% {output} \\1 'é'\n歩く"
    shop.build(MODEL + clip_job(prompt=prompt) + generator("--prompt={prompt}"), generate=True)
    (call,) = calls(shop)
    assert call["arguments"] == [f"--prompt={prompt}"]
    assert call["request"]["prompt"] == receipt(shop)["prompt"] == prompt


@only_assembled
def test_only_the_named_jobs_run_each_in_its_own_folder(shop):
    shop.build(HERO + clip_job("Rest"), generate=True)
    first = receipt(shop)
    assert shop.build(generate=["Rest"]).status == "ready"
    assert [call["request"]["name"] for call in calls(shop)] == ["Idle", "Rest", "Rest"]
    assert len({call["folder"] for call in calls(shop)}) == 3 and receipt(shop) == first
    assert (Path(calls(shop)[-1]["folder"]) / "previous.glb").is_file()
    with pytest.raises(NpckitError, match='did you mean "Rest"'):
        shop.build(generate=["Idle", "Rast"])
    assert len(calls(shop)) == 3


@only_assembled
def test_the_flags_choose_jobs_and_a_device_for_one_run(shop, monkeypatch):
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
    recipe = shop.write(MODEL + clip_job() + clip_job("Rest") + generator("{device}"))
    command = ["build", str(recipe), "-o", str(shop.out)]
    assert main([*command, "--generate", "--device", "cpu"]) == 0
    assert main([*command, "--generate", "Idle"]) == 0
    assert main([*command, "--device", "cpu"]) == 2
    seen = [(*call["arguments"], call["cuda"]) for call in calls(shop)]
    assert seen == [("cpu", "-1"), ("cpu", "-1"), ("cuda", None)]
    assert (receipt(shop)["device"], receipt(shop, "Rest")["device"]) == ("cuda", "cpu")


def test_a_dry_run_names_the_jobs_and_runs_none(shop):
    shop.write(HERO)
    before = contents(shop.root)
    outcome = shop.build(generate=True, dry_run=True)
    assert outcome.status == "ready" and "would generate Idle.glb" in outcome.notes[0].message
    assert contents(shop.root) == before and not shop.out.exists()


@only_assembled
@pytest.mark.parametrize(
    ("fault", "cause"),
    [("crash", "status 1: out of memory"), ("nothing", "wrote no"), ("garbage", "cannot be used")],
)
def test_a_failure_keeps_its_log_and_the_old_result_and_is_not_tried_again(shop, fault, cause):
    spare = generator().replace("fake", "spare")
    shop.build(HERO + clip_job("Rest") + spare, generate=True)
    before = contents(shop.home / "made")
    shop.write(fault, "fault")
    error = shop.build(generate=True).error
    assert cause in error.cause and len(calls(shop)) == 3
    log = Path(calls(shop)[-1]["folder"]) / "log.txt"
    assert log.parent.name in error.hint and "loading the weights" in log.read_text()
    assert contents(shop.home / "made") == before and shop.build().status == "ready"


def test_an_output_without_a_clip_is_a_failure(shop):
    shop.save("stock/clip.glb", replace(biped(), clips=()))
    assert "no clip" in shop.build(HERO, generate=True).error.cause
    assert not (shop.home / "made").exists()


def test_a_timeout_ends_the_whole_process_tree(shop):
    shop.write("hang", "fault")
    error = shop.build(MODEL + clip_job() + generator(timeout=4), generate=True).error
    assert "timeout of 4 s" in error.cause and not running_of(shop)
    assert not (shop.home / "made").exists()


def test_an_interrupt_ends_the_whole_process_tree(shop, monkeypatch):
    shop.write("hang", "fault")
    grow, pressed = process._grow, []

    def interrupted(tree):
        if not pressed and (shop.home / "pids").exists() and (shop.home / "pids").read_text():
            pressed.append(True)
            raise KeyboardInterrupt
        grow(tree)

    monkeypatch.setattr(process, "_grow", interrupted)
    with pytest.raises(KeyboardInterrupt):
        shop.build(HERO, generate=True)
    assert not running_of(shop)


@only_assembled
def test_nothing_outlives_a_job_that_succeeds(shop):
    shop.write("litter", "fault")
    assert shop.build(HERO, generate=True).status == "ready" and not running_of(shop)


@only_assembled
def test_the_receipt_is_written_last(shop, monkeypatch):
    shop.build(HERO, generate=True)
    shop.save("stock/clip.glb", replace(biped(), clips=(idle(),)))

    def killed(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr(generator_run, "write_receipt", killed)
    with pytest.raises(KeyboardInterrupt):
        shop.build(generate=True)
    assert "not the file that its receipt describes" in shop.build().error.cause


@only_assembled
def test_a_clip_is_refused_for_another_rig_or_without_its_receipt(shop):
    shop.build(HERO, generate=True)
    shop.save("body.glb", replace(biped(), meshes=biped().meshes[1:]))
    assert shop.build(HERO.replace(MODEL, f"{MODEL}height = 1\n")).status == "ready"
    shop.save("body.glb", transform(biped(), scale=1.01))
    assert "generated for another rig" in shop.build().error.cause
    (shop.home / "made/Idle.glb.receipt").unlink()
    assert "has no receipt" in shop.build().error.cause


@only_assembled
def test_a_changed_prompt_is_a_warning_and_runs_nothing(shop):
    shop.build(HERO, generate=True)
    (note,) = [n for n in shop.build(HERO.replace("breathes", "sighs")).notes if n.id == "outdated"]
    assert note.level == "warning" and "another prompt" in note.message and len(calls(shop)) == 1


def test_a_mesh_its_rig_and_a_clip_are_made_in_that_order(shop):
    outcome = shop.build(MESH + RIG + clip_job() + generator(), generate=True)
    assert outcome.status == "built", outcome.error
    requests = [call["request"] for call in calls(shop)]
    assert [request["stage"] for request in requests] == ["mesh", "rig", "clip"]
    assert Path(requests[0]["image"]).read_text() == "a picture"
    manifest = manifest_of(shop.out / "hero")
    assert len(manifest["receipts"]) == 3 and manifest["height"] == pytest.approx(1.8, abs=0.01)
    assert manifest["joints"] >= len(biped().skeleton)

    shop.save("stock/mesh.glb", transform(stripped(biped()), scale=1.1))
    error = shop.build(generate=["mesh"]).error
    assert "another mesh" in error.cause and "--generate rig" in error.hint


@only_assembled
def test_a_rig_that_comes_without_weights_is_weighted(shop):
    shop.save("stock/rig.glb", Character("rig", biped().skeleton, stripped(biped()).meshes))
    text = MESH + RIG + generator()
    assert shop.build(text, generate=True).error is None
    assert all(mesh.weights is not None for mesh in shop.assemble(text).meshes)


def test_a_rig_of_another_shape_is_a_failure(shop):
    shop.save("stock/mesh.glb", beast())
    assert "another character" in shop.build(MESH + RIG + generator(), generate=True).error.cause
    assert not (shop.home / "made/rig.glb").exists()


def test_with_several_workers_jobs_still_take_turns_and_a_shared_one_runs_once(shop):
    shop.write("slow", "fault")
    shop.write(MESH + generator(), "_base.toml")
    for name in "ab":
        shop.write('extends = "_base.toml"\n', f"{name}.toml")
    shop.write('extends = "_base.toml"\nmodel.file = "other.glb"\n', "c.toml")
    result = build(shop.home, shop.out, jobs=3, generate=True)
    assert [outcome.status for outcome in result.outcomes] == ["built"] * 3
    assert len(calls(shop)) == 2


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (HERO.replace('generator = "fake"', 'generator = "faek"'), 'did you mean "fake"'),
        (MODEL + clip_job() + generator("{promt}"), 'did you mean "prompt"'),
        (MODEL + clip_job() + generator("{image}"), "the job has none"),
        (MESH + generator("{input}"), "has no {input}"),
        (MODEL + clip_job(file="body.glb") + generator(), "another key names too"),
        (HERO + clip_job("Rest", file="made/Idle.glb"), "another key names too"),
        (MODEL + clip_job(file="made/a.gltf") + generator(), "end its name in .glb"),
        (MODEL + clip_job(file="../out/hero/a.glb") + generator(), "holds its input"),
        (MODEL + clip_job(prompt="a\0b") + generator(), "null character"),
        (HERO.replace('file = "made/Idle.glb"\n', ""), "needs a `file`"),
        (f"draft = true\n{HERO}", "draft"),
        (MODEL + RIG.replace('from = "made/rig.glb"', "") + generator(), "needs a `from`"),
        (HERO.replace("body.glb", "stock/mesh.glb"), "has no rig"),
        (MODEL + clip_job() + '[generators.fake]\ncommand = "python x.py"', "should be a list"),
        (MODEL + clip_job() + '[generators.fake]\ncommand = ["python x.py"]', "no program"),
        (MODEL + clip_job() + '[generators.fake]\ncommand = ["tools/run.bat"]', "batch file"),
        (MODEL + clip_job() + '[generators.fake]\ncommand = ["{prompt}"]', "program's name"),
    ],
    ids=lambda value: "" if "\n" in value else value,
)
def test_a_bad_job_is_refused_before_anything_runs(shop, text, message):
    error = shop.build(text, generate=True).error
    assert message in str(error) and error.file.endswith("hero.toml") and not calls(shop)
