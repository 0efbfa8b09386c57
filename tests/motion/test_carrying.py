from dataclasses import replace

import pytest

import npckit
from npckit.anatomy.infer import body_of
from npckit.anatomy.landmarks import far_end
from npckit.core.character import Character
from npckit.formats import as_written
from npckit.motion.generate.carrying import carry
from npckit.pipeline.holding import hold
from npckit.rigging.parts import attach
from support.figures import biped, box
from support.trappings import prop


@pytest.fixture(scope="module")
def body():
    return npckit.generate(replace(biped(), clips=()))


def holding(body, low, high):
    return attach(body, Character("pole", meshes=(box("pole", low, high),)), joint="hand.r")


def test_a_long_prop_is_kept_out_of_the_ground(body):
    armed = holding(body, (-1.0, -0.02, -0.02), (0.3, 0.02, 0.02))
    assert "sink" in {gate.id for gate in npckit.check(as_written(armed)).failures}
    mended = carry(armed, ["pole"])
    assert npckit.check(as_written(mended)).failures == ()
    assert any('turned "hand.r"' in edit for clip in mended.clips for edit in clip.edits)


def test_a_held_staff_is_no_hand_and_is_kept_out_of_the_head():
    figure = biped()
    hat = box("Hat", (-0.4, 1.55, -0.3), (0.4, 2.1, 0.35), figure.skeleton.index("head"))
    body = npckit.generate(replace(figure, meshes=(*figure.meshes, hat), clips=()))
    measured = body_of(body)
    arm, names = measured.rig.arms[1], [clip.name for clip in body.clips]
    armed = hold(body, measured, arm, prop("staff"), name="staff", scale=0.8, clips=names)
    assert len(far_end(body_of(armed), arm)) == len(far_end(measured, arm))
    assert "penetration" in {gate.id for gate in npckit.check(armed).failures}
    assert npckit.check(as_written(carry(armed, ["staff"]))).failures == ()


def test_a_short_one_changes_nothing_and_a_hopeless_one_is_named(body):
    assert carry(holding(body, (0, 0, 0), (0.05, 0.05, 0.05)), ["pole"]).clips == body.clips
    notes = carry(holding(body, (-2, -2, -2), (2, 2, 2)), ["pole"]).notes
    assert any("smaller `scale`" in note.message for note in notes)
