from dataclasses import replace

import numpy as np
import pytest

from npckit import formats
from npckit.core.errors import NpckitError
from npckit.pipeline.marking.marks import Marks
from npckit.pipeline.marking.sheet import Sheet
from npckit.pipeline.marking.trial import Trial, why_not_fitted
from support import statues
from support.figures import box
from support.workshop import Workshop

JOINTS = {"Hips": (0.0, 0.5, 0.0), "LeftFoot": (0.1, 0.05, 0.0), "RightFoot": (-0.1, 0.05, 0.0)}
RECIPE = """\
# An imp.
[model]
file = "imp.glb" # no joints
front = "+Z"
height = 2.0
facing = "-Z"

[rig]
profile = "biped_short" # it is stout

# Only what is needed.
[generate]
clips = ["Walk"]
"""


@pytest.fixture
def shop(tmp_path):
    shop = Workshop(tmp_path)
    shop.save("imp.glb", statues.imp())
    return shop


def sheet_of(shop, text, name="hero.toml"):
    return Sheet(shop.write(text, name), text.encode())


def test_a_twin_follows_unless_it_is_unlinked():
    left = Marks().moved("LeftFoot", (0.20004, 0.05, 0), JOINTS, mirror=True)
    assert left.markers == {"LeftFoot": (0.2, 0.05, 0)}
    assert left.over(JOINTS)["RightFoot"] == (-0.2, 0.05, 0)
    right = left.moved("RightFoot", (-0.3, 0.05, 0), JOINTS, mirror=True)
    assert list(right.markers) == ["RightFoot"] and right.linked("LeftFoot")
    apart = Marks().moved("LeftFoot", (0.2, 0.05, 0), JOINTS, mirror=False)
    assert apart.over(JOINTS)["RightFoot"] == JOINTS["RightFoot"] and not apart.linked("LeftFoot")
    assert apart.without("LeftFoot") == Marks()


def test_edits_are_carried_over_another_programs_change():
    old = Marks(None, {"Head": (0, 1, 0), "Neck": (0, 0.9, 0), "Hips": (0, 0.5, 0)})
    mine = Marks(None, {"Head": (0, 2, 0), "Hips": (0, 0.5, 0)})
    theirs = Marks("humanoid", {**old.markers, "Hips": (0, 0.4, 0)})
    assert mine.carried(old, theirs) == Marks("humanoid", {"Head": (0, 2, 0), "Hips": (0, 0.4, 0)})


def test_a_build_of_the_saved_text_is_what_the_trial_showed(shop):
    marks = Marks("biped_short", {"LeftLowerLeg": (0.105, 0.16, 0.03)})
    sheet = sheet_of(shop, RECIPE).marked(marks)
    assert set(RECIPE.splitlines()) < set(sheet.data.decode().splitlines())
    trial = Trial(sheet.recipe())
    fit, verdict = trial.fit(), trial.finish()
    assert fit.joints["LeftLowerLeg"] == pytest.approx((0.105, 0.16, 0.03), abs=1e-6)
    assert fit.joints["RightLowerLeg"] == pytest.approx((-0.105, 0.16, 0.03), abs=2e-3)
    assert not shop.out.exists()

    outcome = shop.build(sheet.data.decode())
    built = formats.load(outcome.folder / "hero.glb").skeleton
    assert built.names == verdict.character.skeleton.names
    assert np.array_equal(built.rest_matrices, verdict.character.skeleton.rest_matrices)
    assert outcome.gates == verdict.result.gates


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("hero.toml", 'extends = "_base.toml"\r\nrig.markers.Head = [0, 0.7, 0] # low\r\n'),
        ("hero.json", '{\n  // mine\n  "extends": "_base.toml",\n}\n'),
    ],
)
def test_a_base_is_overridden_and_never_changed(shop, name, text):
    base = '[model]\nfile = "imp.glb"\n[rig]\nprofile = "humanoid"\nmarkers.Head = [0, 0.8, 0]\n'
    shop.write(base, "_base.toml")
    sheet = sheet_of(shop, text, name)
    assert sheet.marked(sheet.marks()) == sheet
    wanted = Marks("biped_short", {"Neck": (0, 0.6, 0)})
    assert sheet.marked(wanted).marks() == wanted
    assert sheet.marked(wanted).marked(sheet.marks()).marks() == sheet.marks()
    with pytest.raises(NpckitError, match=r"_base.toml, rig.profile: this base states a profile"):
        sheet.marked(Marks())


def test_a_starter_takes_a_free_name_and_rigs_the_mesh(shop):
    shop.write("{}", "IMP.json")
    sheet = Sheet.starter(statues.imp(), shop.home / "imp.glb")
    marks = Marks("humanoid", {"Head": (0, 0.6, 0)})
    assert sheet.path == shop.home / "imp_2.toml" and not sheet.path.exists()
    assert sheet.marked(marks).marks() == marks
    assert sheet.recipe().keys.generate and why_not_fitted(sheet.recipe()) is None
    assert Sheet.starter(statues.imp(), shop.home / "a <b>?.glb").path.name == "a _b.toml"


def test_a_refused_shape_can_be_shown_and_insisted_on(shop):
    crate = box("Crate", (-0.3, 0, -0.2), (0.3, 1, 0.2))
    shop.save("crate.glb", replace(statues.imp(), meshes=(crate,)))
    sheet = sheet_of(shop, 'draft = true\nmodel.file = "crate.glb"\n[rig]\n')
    with pytest.raises(NpckitError, match="no skeleton fits"):
        Trial(sheet.recipe()).fit()
    assert Trial(sheet.recipe()).bare().height == pytest.approx(1)
    trial = Trial(sheet.marked(Marks().insisting()).recipe())
    assert {"draft", "trial_walk"} <= {note.id for note in trial.finish().result.notes}
    joints = trial.fit().joints
    tailed = sheet.marked(Marks().insisting().with_tail(joints))
    assert "Tail3" not in joints and "Tail3" in Trial(tailed.recipe()).fit().joints


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ('model.file = "body.glb"\n[generate]', "comes with a skeleton"),
        ('model.file = "imp.glb"', "static mesh"),
        ('model.file = "imp.glb"\nrig.from = "body.glb"', "another file"),
        ('model.file = "body.glb"\nrig.keep_skeleton = true', "own skeleton"),
    ],
)
def test_a_recipe_that_fits_nothing_says_why(shop, text, reason):
    assert reason in why_not_fitted(sheet_of(shop, text).recipe())
