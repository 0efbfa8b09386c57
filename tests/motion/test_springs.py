from dataclasses import replace

import numpy as np
import pytest

import npckit
from npckit.core import quat
from npckit.core.clip import Clip
from npckit.core.passthrough import Passthrough, Ref
from npckit.core.sampling import sample
from npckit.core.surface import Surface
from npckit.core.transform import transform
from npckit.motion.springs import with_springs
from npckit.pipeline.touches import with_touches
from support import rigs
from support.figures import SPEED, box, idle, move, turn, walk
from support.motions import carried, only
from support.trappings import caped

BOW = Clip("Bow", (turn("spine", [0, 0.3, 0.6, 1.2], [0, 30, 0, 0]),), "action", False)


def swung(figure, clip):
    return with_springs(only(figure, clip), [clip.name]).clips[0]


def cape(figure, clip):
    """[F, V, 3]."""
    meshes = tuple(mesh for mesh in figure.meshes if mesh.name == "Cape")
    return Surface.of(replace(figure, meshes=meshes)).vertices(clip, clip.even_times())


def trail(figure, clip):
    """How far back, on average, the swing takes the cape."""
    return (cape(figure, clip) - cape(figure, swung(figure, clip)))[..., 2].mean()


def test_a_cape_trails_behind_a_walk_in_place_as_behind_one_that_travels():
    figure = caped(hem=0.95)
    in_place = trail(figure, walk())
    assert in_place > 0.01
    travelling = carried(figure, walk(), travel=(0, 0, SPEED))
    assert trail(figure, travelling) == pytest.approx(in_place, rel=0.1)
    assert trail(figure, replace(walk(), speed=3 * SPEED)) > 2 * in_place


def test_a_cape_lags_and_goes_on_swinging_after_the_body_stops():
    figure = caped(behind=0.4)
    dash = Clip("Dash", (move("root", [0, 0.2, 0.5, 2], np.outer([0, 0, 0.6, 0.6], [1, 0, 0])),))
    lag = (cape(figure, swung(figure, dash)) - cape(figure, dash))[..., 0].mean(axis=1)
    times = dash.even_times()
    assert lag[(times > 0.2) & (times < 0.45)].min() < -0.05
    assert lag[times > 0.55].max() > 0.02


def test_loops_close_one_shots_end_in_idles_pose_and_the_gates_still_pass():
    figure = only(caped(), idle(), walk(), BOW)
    done = with_springs(figure, ["Idle", "Walk", "Bow"])
    paths = {clip.name: cape(done, clip) for clip in done.clips}
    for clip in figure.clips:
        assert np.abs(paths[clip.name] - cape(figure, clip)).max() > 0.003
        np.testing.assert_allclose(paths[clip.name][0], paths[clip.name][-1], atol=1e-5)
    np.testing.assert_allclose(paths["Bow"][0], paths["Idle"][0], atol=1e-5)
    gates = npckit.check(done, strict=True).gates
    assert [gate for gate in gates if gate.status in ("warn", "fail")] == []
    assert {clip.origin for clip in done.clips} == {"authored"}
    assert with_springs(done, ["Walk"]).clips == done.clips


def test_a_leg_that_swings_back_pushes_the_cape_away():
    figure = caped()
    kick = Clip("Kick", (turn("upperleg.l", [0, 0.6, 1.2, 2], [0, 30, 30, 0]),), "action", False)
    thigh = figure.skeleton.index("upperleg.l")

    def inside(clip):
        poses = sample(figure.skeleton, clip, clip.even_times())
        to_leg = np.linalg.inv(figure.skeleton.model_matrices(poses)[:, thigh])
        points = cape(figure, clip) @ to_leg[:, :3, :3].swapaxes(1, 2) + to_leg[:, None, :3, 3]
        return (np.abs(points - [0, -0.42, 0]) < [0.06, 0.42, 0.05]).all(axis=-1).sum()

    assert inside(kick) > 100
    assert inside(swung(figure, kick)) == 0


def test_a_cape_stays_out_of_the_ground_when_its_wearer_sinks():
    figure, times = caped(hem=0.15, behind=0.2), np.linspace(0, 3, 61)
    bends = 45 * np.sin(np.pi * times / 3) ** 2
    hips = np.outer(0.08 + 0.84 * np.cos(np.radians(bends)), [0, 1, 0])
    legs = [
        turn(f"{bone}.{side}", times, factor * bends)
        for side in "lr"
        for bone, factor in (("upperleg", -1), ("lowerleg", 2), ("foot", -1))
    ]
    squat = Clip("Squat", (move("hips", times, hips), *legs), "action", False)
    assert cape(figure, squat)[..., 1].min() < -0.08
    assert cape(figure, swung(figure, squat))[..., 1].min() > -0.003


def test_a_cape_that_only_the_repair_lifted_is_still_swung():
    figure = npckit.fix(only(caped(hem=0.03, behind=0.5), walk()))
    (clip,) = figure.clips
    assert any(channel.target.startswith("cape") and channel.varies for channel in clip.channels)
    assert trail(figure, clip) > 0.005
    assert npckit.check(with_springs(figure, ["Walk"])).passed


def test_the_swing_does_not_depend_on_scale_or_heading():
    figure = only(caped(behind=0.3), BOW)
    other = transform(figure, scale=0.25, rotation=quat.from_yaw(np.pi))
    first, second = (cape(each, swung(each, each.clips[0])) for each in (figure, other))
    np.testing.assert_allclose(second * [-4, 4, -4], first, atol=0.01)


def test_a_chain_that_the_artist_animates_is_left_alone():
    clip = replace(BOW, channels=(*BOW.channels, turn("cape1", [0, 0.6, 1.2], [0, 5, 0])))
    assert swung(caped(), clip) is clip
    held = replace(BOW, channels=(*BOW.channels, turn("cape1", [0, 1.2], [5, 5])))
    assert swung(caped(), held) is not held


@pytest.mark.parametrize("name", ["VRM", "VRMC_springBone"])
def test_a_vrms_own_springs_stay_live(name):
    def avatar(joint):
        own = {"springs": [{"joints": [{"node": Ref("joint", joint)}]}]}
        if name == "VRM":
            own = {"secondaryAnimation": {"boneGroups": [{"bones": [Ref("joint", joint)]}]}}
        kept = Passthrough(items={"root": {"extensions": {name: own}}})
        return replace(caped(), passthrough=kept)

    assert swung(avatar("cape0"), BOW) is BOW
    assert swung(avatar("hand.l"), BOW) is not BOW


def test_a_body_with_nothing_that_dangles_comes_back_as_it_is():
    figure = only(rigs.human(), Clip("Nod", (turn("head", [0, 1], [0, 20]),)))
    assert with_springs(figure, ["Nod"]) is figure


def stitched():
    """The caped figure in its bow, with a thread of 1 cm from the cape's hem to the hips."""
    figure = only(caped(), BOW)
    hips, hem = map(figure.skeleton.index, ("hips", "cape2"))
    thread = box("Thread", (0, 0.45, -0.13), (0.01, 0.46, -0.12), hips)
    joints = np.where(thread.positions[:, 2:] < -0.125, hem, thread.joints)
    return replace(figure, meshes=(*figure.meshes, replace(thread, joints=joints)))


def stretch(figure):
    return next(gate.value for gate in npckit.check(figure).gates if gate.id == "stretch")


def test_a_swing_is_reduced_where_it_would_strain_the_skin():
    free, tied = (
        np.abs(cape(each, swung(each, BOW)) - cape(each, BOW)).max()
        for each in (caped(), stitched())
    )
    assert 0 < tied < 0.8 * free


def test_a_swing_that_would_miss_a_gate_is_not_kept():
    figure = only(stitched(), walk())
    before, after = stretch(figure), stretch(with_springs(figure, ["Walk"]))
    assert after > before
    assert "swung its spring chains" in with_touches(figure, ["Walk"]).clips[0].edits
    done = with_touches(figure, ["Walk"], {"stretch": (before + after) / 2})
    assert done.clips[0].channels == figure.clips[0].channels
    assert [(note.id, note.where) for note in done.notes] == [("springs", "Walk")]
