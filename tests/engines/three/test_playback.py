"""Playback in real Chromium: the Python runtime's traces, and the calls that they do not make."""

import json
from dataclasses import replace

import numpy as np
import pytest

import npckit
from npckit.core import affine
from npckit.core.clip import Channel
from npckit.core.mesh import Morph
from npckit.core.surface import Surface
from npckit.engines import three
from npckit.engines.planning import make_plan
from npckit.formats.registry import as_written
from npckit.runtime.controllers import fit_controller
from support import traces
from support.figures import biped, turn
from support.pages import apart


@pytest.mark.parametrize("name", traces.CASES)
def test_a_trace_is_replayed_without_a_difference(run, players, name):
    case = traces.CASES[name]
    trace = run(
        players,
        """cast.dispose(); // so that it is the first of its cast, as it is of its crowd
        return replay((await load(at)).create(id), JSON.parse(script), dt, every);""",
        id=case.actor,
        script=json.dumps(case.script),
        dt=case.dt,
        every=traces.EVERY,
    )
    assert traces.differences(name, json.loads(trace)) == []


def test_calls_that_break_into_every_fade_give_the_crowds_poses(run, players):
    random, script = np.random.default_rng(3), []
    masks = [None, "head", ["left_arm", "thigh.L"], {"upper_body": 0.5, "forearm.R": 1}]
    for step in range(150):
        clip = str(random.choice(["Walk", "Run", "Attack", "Turn_Left"]))
        fade = {"fade": float(random.choice([0, 0.1, 0.6], p=[0.1, 0.3, 0.6]))}
        layer = {"mask": masks[random.integers(4)], "additive": bool(random.integers(2))}
        calls = [
            ["play", clip, {**fade, "inertialize": bool(random.random() < 0.2)}],
            ["play_layer", clip, {**fade, **layer, "weight": float(random.random())}],
            ["stop_layer", clip if step % 4 else None, fade],
        ]
        script.append([calls[random.choice(3, p=[0.6, 0.25, 0.15])]])
    body = 'return replay(cast.create("player"), JSON.parse(script), 0.04, 1);'
    trace = json.loads(run(players, body, script=json.dumps(script)))
    entry = traces.entries()["player"]
    crowd = npckit.Crowd(entry.character, count=1, controller=entry.controller)
    bound = affine.inverse(crowd.skeleton.inverse_binds)[:, :, 3]
    for step, ((call, clip, options),) in enumerate(script):
        getattr(crowd, call)(clip, **options)
        events = [[e.name, e.clip, bool(e.fading)] for e in crowd.step(0.04)]
        assert sorted(trace[step]["events"]) == sorted(events), step
        joints = np.einsum("jik,jk->ji", crowd.matrices[0], bound)
        assert np.abs(trace[step]["joints"] - joints).max() < 0.003, step


@pytest.mark.parametrize("clip", ["Turn_Left", "Walk_Start"])
def test_root_motion_carries_a_group_where_the_clip_would_have_gone(run, players, clip):
    gap, moved = run(
        players,
        """const [a, b] = [cast.create("player"), cast.create("player")];
        for (const { group } of [a, b]) { group.rotation.y = 1; group.scale.setScalar(2); }
        a.setAnimation(clip, { fade: 0, hold: true });
        b.setAnimation(clip, { fade: 0, hold: true, rootMotion: true });
        for (let i = 0; i < 9; i++) {
          a.tick(0.1); b.tick(0.1);
          b.group.position.add(b.rootMotion.offset); b.group.rotation.y += b.rootMotion.turn;
        }
        return [handsApart(a, b), b.group.position.length() + b.group.rotation.y - 1];""",
        clip=clip,
    )
    assert gap < 0.002
    assert moved > 0.3


def test_steps_splines_scales_and_morphs_play_as_in_npckit(run, site):
    figure, times = biped(), np.array([0.2, 0.5, 1])
    first = figure.meshes[0]
    first = replace(first, morphs=(Morph("swell", first.positions * 0.3, weight=0.2),))
    nod = turn("spine", times, [0, 150, -20])
    channels = (
        replace(nod, interpolation="CUBICSPLINE", tangents=np.full((3, 2, 4), 0.3)),
        replace(turn("upperleg.l", times, [10, 80, 0]), interpolation="STEP"),
        turn("lowerleg.r", times, [0, 170, 0]),
        Channel("upperleg.r", "scale", times, [[1, 1, 1], [2, 2, 2], [1, 1, 1]]),
        Channel(first.name, "weights", times, [[0], [1], [0.5]]),
    )
    clip = replace(figure.clip("Idle"), name="Odd", channels=channels, loop=False)
    figure = as_written(replace(figure, meshes=(first, *figure.meshes[1:]), clips=(clip,)))
    moments = [0.1, 0.3, 0.7, 1.0]
    poses = run(
        site.export(figure, "odd"),
        """return moments.map((time) => {
          const npc = cast.create("biped");
          npc.setAnimation("Odd", { fade: 0, hold: true }); npc.tick(time);
          return vertices(npc);
        });""",
        moments=moments,
    )
    exact = Surface.of(figure).vertices(figure.clip("Odd"), moments)
    for pose, vertices in zip(poses, exact, strict=True):
        assert apart(pose, figure, vertices) < 1e-4


def test_a_tick_poses_then_calls_hooks_then_listeners_and_undoes_what_hooks_did(run, players):
    order, heights = run(
        players,
        """const [npc, twin] = [cast.create("player"), cast.create("player")];
        const [order, heights] = [[], []], [hand, its] = [npc, twin].map((n) => n.socket("hand.L"));
        npc.afterPose.push((seconds, who) => {
          order.push([seconds, who === npc]);
          hand.position.y += 1;
        });
        npc.addEventListener("state", ({ name }) => order.push(name));
        npc.trigger("Attack");
        for (let i = 0; i < 3; i++) {
          if (i === 2) npc.afterPose.pop();
          npc.tick(0.01);
          heights.push(hand.position.y - its.position.y);
        }
        return [order, heights];""",
    )
    assert order == [[0.01, True], "attack", [0.01, True]]
    assert heights == pytest.approx([1, 1, 0])


def test_it_tells_of_its_state_and_counts_those_that_finish(run, players):
    seen = run(
        players,
        """const npc = cast.create("player"), seen = [];
        const look = (seconds) => {
          for (let i = 0; i < 20 * seconds; i++) npc.tick(0.05);
          const { name, blend, over, final, ik } = npc.stateInfo;
          seen.push([name, blend, over, final, ik, npc.finishes]);
        };
        npc.speed = 1; look(0.1);
        npc.trigger("Attack"); look(0.1); look(4);
        npc.trigger("Die"); look(6);
        const has = ["turn", "mood"].map((name) => npc.hasParameter(name));
        return [...seen, npc.get("speed"), has];""",
    )
    assert seen == [
        ["move", True, None, False, 1, 0],
        ["attack_moving", True, "move", False, 1, 0],
        ["move", True, None, False, 1, 1],
        ["death", False, None, True, 0, 2],
        1,
        [True, False],
    ]


def test_the_mixer_blends_the_games_own_clips_with_the_pose(run, players):
    gap, raised, finished, after = run(
        players,
        """const [npc, twin] = [cast.create("player"), cast.create("player")];
        const [hips, its] = [npc, twin].map((each) => each.socket("hips"));
        const tick = (n) => { while (n--) { npc.tick(0.1); twin.tick(0.1); } };
        const { mixer } = npc, finished = [];
        mixer.addEventListener("finished", ({ action }) => finished.push(action.getClip().name));
        mixer.addEventListener("loop", () => finished.push("a loop"));
        npc.speed = twin.speed = 1;
        tick(15);
        const apart = handsApart(npc, twin);
        const track = new THREE.VectorKeyframeTrack("hips.position", [0], [0, 5, 0]);
        const clip = new THREE.AnimationClip("up", 0.5, [track]);
        mixer.clipAction(clip).setLoop(THREE.LoopOnce).play();
        tick(3);
        const raised = hips.position.y - (5 + its.position.y) / 2;
        tick(5); mixer.stopAllAction(); tick(2);
        return [apart, raised, finished, handsApart(npc, twin)];""",
    )
    assert [gap, raised, after] == pytest.approx([0, 0, 0], abs=1e-5)
    assert finished == ["up"]


@pytest.fixture(scope="module")
def changed():
    """The controller of "own", exported again with other rules and without the state "pant"."""
    entry, old = traces.entries()["own"], traces.OWN_MACHINE
    states = {
        "idle": {"clip": "Run", "transitions": {"speed > 0": "move"}},
        "move": {"blend": ["Idle", "Walk", "Run"], "transitions": {"calm": "idle"}},
    }
    parameters = {"speed": "float", "health": old["parameters"]["health"], "tired": "float"}
    machine = fit_controller(entry.character, {"parameters": parameters, "states": states})
    files = three.files(make_plan([replace(entry, controller=machine)]))
    return json.dumps(json.loads(files["characters.json"])["characters"][0]["controller"])


def test_a_new_controller_keeps_the_state_the_parameters_and_the_stride(run, players, changed):
    kept, same, after = run(
        players,
        """const [npc, twin] = [cast.create("own"), cast.create("own")];
        for (const each of [npc, twin]) {
          each.speed = 1; each.set("health", 7); each.tick(0.3); each.set("tired", true);
        }
        npc.setController(JSON.parse(data));
        const kept = [npc.state, npc.speed, npc.get("health"), npc.get("tired")];
        kept.push(npc.hasParameter("Left"));
        npc.tick(0.3); twin.tick(0.3);
        const same = vertices(npc) === vertices(twin);
        npc.send("calm"); npc.tick(0.01);
        return [kept, same, [npc.state, npc.animation, twin.hasParameter("Left")]];""",
        data=changed,
    )
    assert (kept, same, after) == (["move", 1, 7, 0, False], True, ["idle", "Run", True])


def test_a_state_that_is_gone_or_plays_something_else_starts_anew(run, players, changed):
    before, entered, clips, gap = run(
        players,
        """const [gone, kept] = [cast.create("own"), cast.create("own")], entered = [];
        gone.set("tired", true); gone.tick(0.2);
        const before = gone.state;
        for (const npc of [gone, kept]) {
          npc.addEventListener("state", ({ name }) => entered.push(name));
          npc.setController(JSON.parse(data));
          npc.tick(0.7);
        }
        return [before, entered, [gone.animation, kept.animation], handsApart(gone, kept)];""",
        data=changed,
    )
    assert (before, entered, clips) == ("pant", ["idle"], ["Run", "Run"])
    assert gap < 1e-9  # the layer of "pant" has gone too


@pytest.mark.parametrize(
    ("damage", "said"),
    [
        ('data.states[0].clip = "Nap"', 'no clip "Nap"'),
        ('data.states[1].gait.bands[1].members[0].clip = "Nap"', 'no clip "Nap"'),
        ("data.states[1].gait.bands[1].knots = []", "not as an export writes it"),
        ('data.states[0].transitions[0].to = "nap"', 'no state "nap". There are: idle, move'),
        ("data.parameters = []", 'no parameter "speed"'),
        ('Object.assign(data.states[0], { over: "move", mask: [1] })', "another skeleton"),
        ("data = undefined", "this is no machine"),
    ],
)
def test_a_controller_that_does_not_fit_changes_nothing(run, players, changed, damage, said):
    message, same = run(
        players,
        f"""const [npc, twin] = [cast.create("own"), cast.create("own")];
        let data = JSON.parse(text), message;
        cast.create("own").setController(data); // it is looked at afresh once it is changed
        {damage};
        try {{ npc.setController(data); }} catch (error) {{ message = error.message; }}
        for (const each of [npc, twin]) {{ each.trigger("Left"); each.tick(0.4); }}
        return [message, npc.state === "left" && vertices(npc) === vertices(twin)];""",
        text=changed,
    )
    assert said in message
    assert same


@pytest.mark.parametrize(
    ("call", "said"),
    [
        ('playLayer("Walk", { mask: "torso" })', 'no part or joint "torso". There are: upper_body'),
        ('playLayer("Walk", { mask: "constructor" })', "no part or joint"),
        ('playLayer("Walk", { mask: 3 })', "a mask is a name"),
        ('playLayer("Walk", { mask: { head: 2 } })', 'the weight of "head" must be from 0 to 1'),
        ('playLayer("Walk", { weight: NaN })', "weight must be from 0 to 1"),
        ('stopLayer("Nap")', 'no clip "Nap"'),
        ('stopLayer("Walk", { fade: -1 })', "0 or more seconds"),
    ],
)
def test_a_wrong_layer_is_named(run, players, call, said):
    body = f'try {{ cast.create("player").{call} }} catch (error) {{ return error.message }}'
    assert said in run(players, body)
