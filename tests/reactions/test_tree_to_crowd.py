import numpy as np

import npckit
from npckit.reactions import Animator, Generator, Library, Selector, Summary, extract
from support.legacy_tree import write_model


def test_an_extracted_library_plays_on_the_model_that_was_converted_apart(tmp_path):
    folder = write_model(tmp_path / "game" / "media", "orc", ("Run", "Hit1", "Idle"))
    extract(tmp_path / "game", tmp_path / "out", jobs=1)
    npckit.save(npckit.load(folder / "orc.mesh"), tmp_path / "orc.glb")
    table = Summary.load(tmp_path / "out").table("orc")
    crowd = npckit.Crowd(npckit.load(tmp_path / "orc.glb"), count=2)
    animator, selector, generator = Animator(crowd), Selector(table), Generator(1)
    assert animator.install(Library(table), who=0).reason is None
    assert animator.holds([0, 1, 2], who=[0, 0, 0]).tolist() == [False, True, True]

    hit, idle = selector.choose("HIT", generator), selector.choose("IDLE", generator)
    animator.hit(hit, idle=idle, who=0)
    crowd.step(0.5)
    assert animator.active().tolist() == [1, -1]
    turns = np.trace(crowd.matrices[0, :, :, :3], axis1=1, axis2=2)
    assert abs(np.degrees(np.arccos((turns.min() - 1) / 2)) - 40) < 0.1
    crowd.step(0.6)
    assert animator.active().tolist() == [2, -1]
