"""From a tree to tables and libraries, and what a second run does."""

import json
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import npckit
from npckit import NpckitError, reactions
from npckit.cli.entry import main
from npckit.reactions import extracting
from npckit.runtime import CueTable
from npckit.storage.files import sha256
from support.clusters import local_cluster
from support.legacy_tree import (
    BONES,
    block,
    die_on_imp,
    manifest,
    put,
    swing,
    write_model,
    write_tree,
    write_unit,
)
from support.ogre_files import Anim, Bone, Key, skeleton_bytes, skeleton_xml, turn
from support.ogre_meshes import mesh_binary, mesh_xml


@pytest.fixture
def media(tmp_path):
    for name in ("imp", "orc"):
        write_model(tmp_path / "game/media", name)
    return tmp_path / "game/media"


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


@pytest.fixture
def made(monkeypatch):
    """The models that were worked on."""
    models, work = [], extracting.work
    monkeypatch.setattr(extracting, "work", lambda job: models.append(job.model) or work(job))
    return models


def extract(root, output, **options):
    return reactions.extract(root, output, **{"jobs": 1} | options)


def contents(folder):
    files = (path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}


def test_a_planted_tree_gives_its_counts_and_the_same_bytes_however_it_is_run(tmp_path):
    planted = write_tree(tmp_path / "a", units=60, models=35, bones=4, frames=3, kinds=2)
    before = contents(tmp_path / "a")
    summary = extract(tmp_path / "a", tmp_path / "one")
    counts = summary.counts
    assert (counts.units, counts.models, counts.verified, counts.refused) == (60, 35, 30, 5)
    assert (counts.reasons, counts.unit_reasons) == (planted.reasons, planted.unit_reasons)
    assert {table.model: table.names for table in summary.tables()} == planted.tables
    (tmp_path / "a").rename(tmp_path / "b")
    extract(tmp_path / "b/media", tmp_path / "two", jobs=2)
    assert contents(tmp_path / "one") == contents(tmp_path / "two")
    assert contents(tmp_path / "b") == before


def test_a_cluster_that_loses_a_worker_writes_the_same_bytes(tmp_path):
    write_tree(tmp_path / "game", units=12, models=8, bones=3, frames=3, kinds=1)
    extract(tmp_path / "game", tmp_path / "here")
    with local_cluster(tmp_path) as cluster, ThreadPoolExecutor() as threads:
        options = {"jobs": None, "scheduler": cluster.address}
        run = threads.submit(extract, tmp_path / "game", tmp_path / "there", **options)
        cluster.kill_a_busy_worker()
        assert run.result().counts.reasons == {"no_manifest": 1}
    assert contents(tmp_path / "here") == contents(tmp_path / "there")


def test_the_table_has_the_base_first_then_the_manifest_under_inner_names(media, out):
    folder = write_model(media, "elf", ["z", "a", "m", "HitUnlisted"], own=["*Bind", "IdleOwn"])
    put(folder / "z.skeleton", skeleton_bytes(BONES, [swing("hit_b", length=0.5)]))
    put(folder / "m.skeleton", skeleton_bytes(BONES, [swing("Hit_A")]))
    first = block("ANIMATION", FILE="Z.SKELETON", NAME="Wrong", LENGTH=0.75)
    put(folder / "elf.animation", manifest(first, "ELF.skeleton", "a.skeleton", "m.skeleton"))
    table = extract(media, out).table("ELF")
    assert table.names == ("IdleOwn", "hit_b", "a", "Hit_A")
    assert [entry.clip for entry in table] == ["IdleOwn", "hit_b", None, "Hit_A"]
    assert (table[1].skeleton_duration, table[1].manifest_duration) == (0.5, 0.75)
    assert table[1].source_sha256 == sha256((folder / "z.skeleton").read_bytes())
    assert table[1].attributes["NAME"] == "Wrong"
    assert 0 < table[1].difference.vertices < table[1].difference.bound == 1e-4
    assert table[2].difference is None
    library = npckit.load(table.library_path)
    assert [clip.name for clip in library.clips] == ["IdleOwn", "hit_b", "Hit_A"]
    assert not library.meshes
    assert [e.index for e in extract(media, out, prefixes="a").table("elf") if e.clip] == [2]


def test_a_clip_is_rebased_from_its_own_binding_pose(media, out):
    """The positions are those that OGRE gave for these keys."""
    folder, tip = write_model(media, "elf", ["Hit"]), Bone("tip", "root", (0, 2, 0))
    put(folder / "elf.skeleton", skeleton_bytes([Bone("root", None, (5, 1, 0)), tip]))
    keys = [Key(0), Key(1, (1, 0, 0), turn("x", 90), (2, 2, 2))]
    own = [Bone("root", None, (0, 1, 0), turn("z", 90)), tip]
    put(folder / "Hit.skeleton", skeleton_bytes(own, [Anim("Hit", 2, {"root": keys})]))
    crowd = npckit.Crowd(npckit.load(extract(media, out).table("elf").library_path), count=1)
    crowd.play("Hit", fade=0)
    for step, position in ((0.25, (-2.07447, 1, 0.92024)), (0.75, (1, 1, 4))):
        crowd.step(step)
        np.testing.assert_allclose(crowd.socket("tip")[0, :, 3], position, atol=5e-3)


def test_keys_become_events_that_each_keep_their_own_cue(media, out):
    offset = block("BONEOFFSET", X=0.5)
    keys = [
        block("KEY", offset, NAME="HIT", FRAME=6.0, SOUND="thud", LAYOUT="blood", BONE="ARM"),
        block("KEY", NAME="HIT", FRAME=12.0, SOUND="groan", PARTICLEATTACHES=True),
        block("KEY", NAME="HIT", FRAME=15.0),
        block("KEY", NAME="BLENDOUT", FRAME=90.0),
        block("KEY", NAME="NEVER"),
    ]
    put(media / "models/imp/imp.animation", manifest(block("ANIMATION", *keys, FILE="Hit1")))
    table = extract(media, out).table("imp")
    assert [key.time for key in table[0].keys] == [0.2, 0.4, 0.5, 3, None]
    assert table[0].keys[0].attributes["BONEOFFSET.X"] == 0.5
    assert len(table.notes) == 2
    library = npckit.load(table.library_path)
    events = library.clips[0].events
    assert [(e.name, e.time) for e in events] == [("HIT", t) for t in (0.2, 0.4, 0.5)] + [
        ("BLENDOUT", 1)
    ]
    assert events[1].data["PARTICLEATTACHES"] is True
    crowd = npckit.Crowd(library, count=1)
    crowd.play("Hit1", fade=0)
    assert len(crowd.step(0.6)) == 3
    cues = CueTable(table.cues_path).cues(crowd)
    assert [(cue.sound, cue.effect) for cue in cues] == [("thud", "blood"), ("groan", None)]
    np.testing.assert_allclose(cues[0].position, (0, 1.5, 0), atol=1e-5)


def test_xml_files_stand_in_for_binary_ones(media, out):
    folder = media / "models/imp"
    for name in ("imp.mesh", "imp.skeleton", "Hit1.skeleton"):
        (folder / name).unlink()
    put(folder / "imp.mesh.xml", mesh_xml(skeleton="imp.skeleton"))
    put(folder / "imp.skeleton.xml", skeleton_xml(BONES))
    put(folder / "Hit1.skeleton.XML", skeleton_xml(BONES, [swing("Hit1")]))
    assert extract(media, out).table("imp").names == ("Idle", "Run", "Hit1")


@pytest.mark.parametrize(
    ("reason", "file", "content"),
    [
        ("no_manifest", "imp.animation", None),
        ("repeated_import", "imp.animation", manifest("Run.skeleton", ".\\RUN.SKELETON")),
        ("missing_skeleton", "imp.skeleton", None),
        ("missing_skeleton", "Run.skeleton", None),
        ("missing_skeleton", "imp.mesh", mesh_binary()),
        ("truncated_xml", "Run.skeleton", skeleton_xml(BONES, [swing("Run")])[:-40]),
        ("several_animations", "imp.skeleton", skeleton_bytes(BONES, [swing("A"), swing("B")])),
        ("ambiguous_import", "Run.skeleton", skeleton_bytes(BONES)),
        ("repeated_name", "Run.skeleton", skeleton_bytes(BONES, [swing("Idle")])),
        ("linked_animations", "imp.skeleton", skeleton_bytes(BONES, links=[("Run.skeleton", 1)])),
        ("other_skeleton", "Run.skeleton", skeleton_bytes([Bone("arm")], [swing("Run")])),
        ("bad_skeleton", "Hit1.skeleton", skeleton_bytes(BONES, [swing("Hit1")])[:-9]),
        ("bad_manifest", "imp.animation", manifest("Run.skeleton")[:-20]),
        ("bad_mesh", "imp.mesh", b""),
        ("missing_mesh", "imp.mesh", None),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 20 else "",
)
def test_a_refused_model_loses_its_files_until_it_is_mended(
    media, out, made, reason, file, content
):
    extract(media, out)
    good, path = contents(out), media / "models/imp" / file
    original = path.read_bytes()
    path.unlink() if content is None else put(path, content)
    summary = extract(media, out)
    assert (summary.counts.verified, summary.counts.reasons) == (1, {reason: 1})
    assert str(media) not in summary.models[0].message
    assert not (out / "models/imp").exists()
    with pytest.raises(NpckitError, match=reason):
        summary.table("imp")
    assert extract(media, out) == summary
    assert made[2:] == ["models/imp/imp"]
    put(path, original)
    extract(media, out)
    assert contents(out) == good


def test_a_rerun_writes_nothing_yet_notices_what_dates_and_sizes_hide(media, out, made):
    extract(media, out)

    def dates():
        return {p: p.stat().st_mtime_ns for p in out.rglob("*") if ".npckit" not in p.parts}

    before = dates()
    extract(media, out)
    assert len(made) == 2
    assert dates() == before
    path = media / "models/orc/Run.skeleton"
    was = path.stat()
    put(path, skeleton_bytes(BONES, [swing("Fly")]))
    os.utime(path, ns=(was.st_atime_ns, was.st_mtime_ns))
    assert extract(media, out).table("orc").names[1] == "Fly"
    good = contents(out)
    put(out / "models/imp/imp/library.glb", b"damaged")
    extract(media, out)
    assert made[2:] == ["models/orc/orc", "models/imp/imp"]
    (out / "models/imp/imp/library.glb.kept").unlink()
    assert contents(out) == good


def test_an_unchanged_rerun_loads_no_numpy(media, out):
    script = (
        "import sys; from npckit.reactions import extract; extract(*sys.argv[1:], jobs=1);"
        "print('numpy' in sys.modules)"
    )
    command = [sys.executable, "-c", script, media, out]
    extract(media, out)
    assert subprocess.check_output(command).strip() == b"False"


def test_an_interrupted_run_resumes(media, out, made, monkeypatch):
    work = extracting.work

    def interrupted(job):
        if made:
            raise KeyboardInterrupt
        return work(job)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(extracting, "work", interrupted)
        extract(media, out)
    put(out / "models/orc/orc/.0123abcd.tmp", b"half")
    extract(media, out)
    assert made == ["models/imp/imp", "models/orc/orc"]
    extract(media, out.with_name("whole"))
    assert contents(out) == contents(out.with_name("whole"))


def test_a_dead_worker_costs_only_its_model_and_only_this_run(media, out, monkeypatch):
    extract(media, out)
    good = contents(out / "models/imp")
    with monkeypatch.context() as patch:
        patch.setattr(extracting, "work", die_on_imp)
        counts = extract(media, out, prefixes=["RUN"], jobs=2).counts
    assert (counts.verified, counts.reasons) == (1, {"crashed": 1})
    assert contents(out / "models/imp") == good
    assert extract(media, out, prefixes=["RUN"]).passed


def test_foreign_files_are_neither_replaced_nor_removed(media, out):
    theirs = [put(out / f"models/{n}", b"mine") for n in ("imp/imp/library.glb", "orc/orc/orc.glb")]
    assert extract(media, out).counts.reasons == {"not_written": 1}
    extract(media, out, units=["imp"])
    assert not (out / "models/orc/orc/library.glb").exists()
    theirs.append(put(out.with_name("other") / "summary.json", b"mine"))
    with pytest.raises(NpckitError, match="did not write this"):
        extract(media, out.with_name("other"))
    assert {path.read_bytes() for path in theirs} == {b"mine"}


@pytest.mark.skipif(sys.platform != "linux", reason="elsewhere every name is Unicode")
def test_a_unit_file_whose_name_is_not_unicode_is_listed(media, out):
    (media / "units/imp.dat").rename(media / os.fsdecode(b"units/\xb8\xe7.dat"))
    assert extract(media, out).table("imp").model == "models/imp/imp"


def test_the_output_may_be_the_tree_itself(media):
    before = contents(media)
    assert extract(media, media).passed
    assert extract(media, media).passed
    assert before.items() <= contents(media).items()


def test_the_command(media, out, capsys):
    base = ["reactions", str(media.parent), "-o", str(out), "--jobs", "1"]
    put(media / "layouts/Crypt.layout", block("Layout", block("OBJECT", MONSTER="ORC")))
    assert (
        main([*base, "--units", "media/layouts/crypt.layout", "--prefix", "run,die", "--json"]) == 0
    )
    printed = json.loads(capsys.readouterr().out)
    assert (printed["prefixes"], printed["counts"]["models"]) == (["DIE", "RUN"], 1)
    write_unit(media, "Hen", BASEFILE="media/units/hen.dat")
    assert main(base) == 1
    assert "3 units, 2 models: 2 verified, 0 refused" in capsys.readouterr().out
    assert main(["reactions", str(media / "models"), "-o", str(out)]) == 2
    assert "no unit definition" in capsys.readouterr().err
    assert reactions.Summary.load(out).counts.verified == 2
