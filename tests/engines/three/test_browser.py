"""The three.js export, in real Chromium."""

import itertools
import json
from dataclasses import replace

import numpy as np
import pytest

import npckit
from npckit.core.character import Socket
from npckit.core.clip import Event
from npckit.core.surface import Surface
from npckit.engines.planning import Entry
from npckit.formats.registry import as_written
from npckit.runtime.controllers import fit_controller
from support import move_sets, scripted
from support.crowds import actor, skinned
from support.figures import SPEED, biped, move
from support.pages import apart, changed, chosen, export_entries, pixels
from support.scripted import DT
from support.shop_cast import CARRY, PEOPLE

HOSTILE = "\"'`${x}</script><img src=x class=injected onerror=document.hit=1>\\\u2028店"
STRIDE = 23


def test_the_shop_loads_once_with_three_models_for_five_people(run, site, shop):
    ids, same, widths = run(
        shop,
        """const widths = Object.values(cast.portraits).map(async (url) =>
          (await createImageBitmap(await (await fetch(url)).blob())).width);
        return [cast.ids, cast === await load(at), await Promise.all(widths)];""",
    )
    assert (ids, same, widths) == (list(PEOPLE), True, [256] * 5)
    assert sum("/shop/models/" in url for url in site.requests) == 3


@pytest.mark.parametrize("name", PEOPLE)
def test_poses_match_npckits(run, shop, shop_cast, name):
    character = npckit.load(shop_cast / name / f"{name}.glb")
    surface = Surface.of(character)
    moments = [(None, 0), *((clip.name, 0.37 * clip.duration) for clip in character.clips)]
    poses = run(
        shop,
        """const npc = cast.create(name);
        return moments.map(([clip, time]) => {
          npc.setAnimation(clip, { fade: 0 });
          npc.tick(time);
          return vertices(npc, stride);
        });""",
        name=name,
        moments=moments,
        stride=STRIDE,
    )
    for (clip, time), pose in zip(moments, poses, strict=True):
        exact = surface.vertices(clip and character.clip(clip), [time])[0]
        assert apart(pose, character, exact, STRIDE) < 1e-4, clip


def test_two_instances_are_independent(run, shop):
    still, moved, states, shared, geometry = run(
        shop,
        """const [a, b] = [cast.create("owner"), cast.create("owner")];
        const before = [vertices(b, 50), picture(b)].join();
        a.trigger("Wave"); a.setTint("red"); a.tick(0.5); picture(a);
        const parts = (npc) => {
          const found = [npc.mixer];
          npc.group.traverse((n) => found.push(n, n.material ?? n, n.skeleton ?? n));
          return found;
        };
        const geometry = (npc) => npc.group.getObjectByProperty("isMesh", true).geometry;
        return [
          before === [vertices(b, 50), picture(b)].join(), vertices(a, 50) !== vertices(b, 50),
          [a.state, b.state], parts(a).filter((part) => parts(b).includes(part)).length,
          geometry(a) === geometry(b),
        ];""",
    )
    assert (still, moved, states, shared, geometry) == (True, True, ["Wave", "idle"], 0, True)


def test_sockets_follow_the_group_and_the_joints(run, shop, shop_cast):
    crowd = npckit.Crowd(npckit.load(shop_cast / "cafe" / "cafe.glb"))
    crowd.spawn(1, position=(2, 0, -1), heading=np.pi / 2, clip="Wave")
    crowd.step(0.5)
    names = ["carry", "hand", "foot.l"]
    matrices = run(
        shop,
        """const npc = cast.create("cafe");
        npc.group.position.set(2, 0, -1); npc.group.rotation.y = Math.PI / 2;
        const props = names.map((name) => npc.socket(name).add(new THREE.Group()).children.at(-1));
        npc.setAnimation("Wave", { fade: 0 }); npc.tick(0.5); npc.group.updateMatrixWorld(true);
        return props.map((prop) => prop.matrixWorld.clone().transpose().toArray());""",
        names=names,
    )
    matrices = np.reshape(matrices, (-1, 4, 4))[:, :3]
    assert matrices[0, :, 3] == pytest.approx([2 + CARRY[2], CARRY[1], -1], abs=1e-6)
    for name, matrix in zip(names, matrices, strict=True):
        assert matrix == pytest.approx(crowd.socket(name)[0], abs=2e-3), name


def test_an_animation_fades_in_and_a_gesture_returns_to_idle(run, shop):
    gaps, played, held = run(
        shop,
        """const [a, b] = [cast.create("florist"), cast.create("florist")];
        const hand = (npc) => npc.socket("hand").getWorldPosition(new THREE.Vector3());
        a.setAnimation("Run"); b.setAnimation("Run", { fade: 0 });
        const gaps = [0.1, 0.05, 0.05].map((dt) => {
          a.setAnimation("Run"); a.tick(dt); b.tick(dt);
          return hand(a).distanceTo(hand(b));
        });
        a.setAnimation("Wave"); b.setAnimation("Wave", { hold: true });
        const played = [];
        for (let i = 0; i < 300; i++) { a.tick(1 / 60); b.tick(1 / 60); played.push(a.animation); }
        const wave = a.clips.find((clip) => clip.name === "Wave");
        return [gaps, [played.indexOf("Idle") / 60 - wave.duration, a.animation], b.animation];""",
    )
    assert gaps[0] > gaps[1] > 1e-3
    assert gaps[2] < 1e-6
    assert played == [pytest.approx(0, abs=1.01 * DT), "Idle"]
    assert held == "Wave"


def test_disposal_frees_everything_and_spares_the_others(run, site, shop_cast):
    start, used, end, spared, parent, fresh = run(
        site.export(shop_cast / "student", "disposal"),
        """const { memory } = renderer.info;
        const counts = () => [memory.geometries, memory.textures];
        const once = (await load(warm)).create("biped");
        picture(once); // three.js keeps a texture of its own from the first use of a material
        const start = counts(), [a, b] = [cast.create("student"), cast.create("student")];
        picture(a);
        const before = picture(b), used = counts();
        new THREE.Scene().add(a.group);
        a.dispose(); a.dispose(); a.tick(1);
        const spared = picture(b) === before && counts()[1] === used[1] - 1;
        cast.dispose();
        return [start, used, counts(), spared, a.group.parent, cast !== await load(at)];""",
        warm=site.export(biped(), "warm"),
    )
    assert np.all(np.greater(used, start))
    assert (end, spared, parent, fresh) == (start, True, None, True)


def test_the_scripted_sequence_gives_npckits_states_and_events(run, site):
    states, events = run(
        site.export(scripted.performer(), "scripted"),
        'return perform(cast.create("performer"), script, steps, dt);',
        script=scripted.SCRIPT,
        steps=scripted.STEPS,
        dt=DT,
    )
    assert (states, list(map(tuple, events))) == scripted.expected()


RULES = {
    "interval": 0.13,
    "parameters": {"speed": "float", "asleep": "bool", "health": "int", "Hit": "trigger"},
    "any": {"asleep": "sleep", "health > 3": "wave", "alarm and health != 2": "move"},
    "states": {
        "move": {
            "blend": ["Idle", "Walk", "Run"],
            "transitions": {"Hit": "hit", "calm": "sleep", "clip_end and health == 1": "wave"},
        },
        "hit": {"clip": "Attack", "transitions": {"Hit": "hit", "clip_end and calm": "move"}},
        "wave": {"clip": "Wave", "fade": 0.3, "transitions": {"clip_end and health < 3": "move"}},
        "sleep": {"clip": "Idle", "fade": 0, "transitions": {"not asleep and speed >= 1": "move"}},
    },
}


def test_random_play_gives_npckits_states_events_and_poses(run, site):
    random, steps, character = np.random.default_rng(6), 3000, as_written(actor())
    choices = [("Hit", None), ("alarm", "send"), ("calm", "send"), ("asleep", True)]
    choices += [("asleep", False)] * 3 + [("health", value) for value in (0, 0, 1, 2, 4)]
    choices += [("speed", value) for value in (0, 0.3, 1.0, 1.4, 2.5)]
    script = [
        (int(at), *choices[random.integers(len(choices))]) for at in random.choice(steps, 400)
    ]
    folder = export_entries(site, "rules", Entry(character, fit_controller(character, RULES), b""))
    (states, events), poses = run(
        folder,
        """const npc = cast.create("biped"), poses = [];
        const each = (step) => step % 10 || poses.push(vertices(npc, 3));
        return [perform(npc, script, steps, dt, each), poses];""",
        script=script,
        steps=steps,
        dt=DT,
    )
    crowd, fired, worst = npckit.Crowd(character, count=1, controller=RULES), [], 0
    for step in range(steps):
        for _, name, value in (line for line in script if line[0] == step):
            if value == "send":
                crowd.controller.send(name)
            else:
                crowd.controller.set(name, True if value is None else value)
        fired += [[step, event.name] for event in crowd.step(DT)]
        assert states[step] == crowd.controller.state_of(0), step
        if step % 10 == 0:
            worst = max(worst, apart(poses[step // 10], character, skinned(crowd), 3))
    assert set(states) == set(RULES["states"])
    assert events == fired
    assert worst < 0.002


def test_a_whole_move_set_gives_npckits_states_and_poses(run, site):
    character, script = move_sets.whole_set(), [line[:3] for line in move_sets.SCRIPT]
    folder = export_entries(site, "player", Entry(character, fit_controller(character), b""))
    (states, _), poses = run(
        folder,
        """const npc = cast.create(cast.ids[0]), poses = [];
        const each = (step) => step % 10 || poses.push(vertices(npc, 3));
        return [perform(npc, script, 480, dt, each), poses];""",
        script=script,
        dt=DT,
    )
    crowd = npckit.Crowd(character, count=1, controller="character")
    for step in range(480):
        for _, name, value in (line for line in script if line[0] == step):
            crowd.controller.set(name, True if value is None else value)
        crowd.step(DT)
        assert states[step] == crowd.controller.state_of(0), step
        if step % 10 == 0:
            assert apart(poses[step // 10], character, skinned(crowd), 3) < 0.01, step
    assert set(states) >= {line[3] for line in move_sets.SCRIPT}


def slide(run, folder, speed, *, told=None, scale=1):
    """The furthest that a sole's vertex drifts while it is down, on a character that is moved."""
    frames = run(
        folder,
        """const npc = cast.create("biped"), frames = [];
        npc.group.scale.setScalar(scale);
        perform(npc, [[0, "speed", told]], 400, 1 / 120, (step) => {
          npc.group.position.z += speed / 120;
          if (step > 60) frames.push(new Map(JSON.parse(vertices(npc))).get("Foot_L"));
        });
        return JSON.stringify(frames);""",
        speed=speed,
        told=told or speed,
        scale=scale,
    )
    return drift(np.array(json.loads(frames)) / scale)


def drift(points):
    """Of a foot's `points` [F, V, 3] in the world, over the ground, while they are on it."""
    down = points[..., 1] < 0.003
    assert down.any(axis=1).mean() > 0.2
    worst, landed = 0, points[0]
    for now, is_down, was_down in zip(points[1:], down[1:], down, strict=False):
        landed = np.where((is_down & was_down)[:, None], landed, now)
        worst = max(worst, np.linalg.norm((now - landed)[:, ::2], axis=1).max())
    return worst


def test_feet_stay_planted_on_a_moving_character(run, site):
    folder = site.export(actor(), "gaits")
    for speed in (0.2, 0.5, SPEED, 1.4, 2, 3):  # Walk goes at 0.8 and Run at 2
        assert slide(run, folder, speed) < 0.005, speed
    assert slide(run, folder, 1.2, scale=2) < 0.005
    assert slide(run, folder, 1.0, told=SPEED) > 0.1


def test_a_real_characters_feet_keep_to_the_ground_as_in_a_crowd(run, site, shop_cast):
    owner = npckit.fix(shop_cast / "owner" / "owner.glb", clips=["Idle", "Walk", "Run"])
    owner = replace(as_written(owner), name="owner")
    folder, surface = site.export(owner, "repaired"), Surface.of(owner)
    leg = np.array(chosen(owner)["Mage_LegLeft"])
    sole = np.flatnonzero(surface.rest[leg, 1] < 0.04)
    surface, walk, jog = surface.subset(leg[sole]), *(owner.clip(c).speed for c in ("Walk", "Run"))
    crowd = npckit.Crowd(owner, controller="townsperson")
    for speed in (walk / 2, walk, (walk + jog) / 2, jog, 1.3 * jog):
        frames = run(
            folder,
            """const npc = cast.create("owner"), frames = [];
            const leg = npc.group.getObjectByName("Mage_LegLeft");
            const place = (i) => leg.localToWorld(leg.getVertexPosition(i, new THREE.Vector3()));
            perform(npc, [[0, "speed", speed]], 120, dt, () => {
              npc.group.translateZ(speed * dt).updateMatrixWorld(true);
              frames.push(sole.map((i) => place(i).toArray()));
            });
            return JSON.stringify(frames);""",
            speed=speed,
            sole=sole.tolist(),
            dt=DT,
        )
        points = np.array(json.loads(frames))
        crowd.remove(crowd.alive)
        crowd.spawn(1)
        crowd.controller.set("speed", speed)
        for step, theirs in enumerate(points, 1):
            crowd.place((0, 0, speed * step * DT))
            crowd.step(DT)
            assert np.linalg.norm(theirs - skinned(crowd, 0, surface), axis=1).max() < 0.01, speed
        # Between two clips' speeds a swinging foot scuffs the ground, in a crowd too.
        if speed == walk or speed >= jog:
            assert drift(points[20:]) < 0.005, speed


def test_a_walk_with_root_motion_stays_with_its_group_in_a_blend(run, site):
    walk = biped().clip("Walk")
    travel = move("root", [0, 1], [(0, 0, 0), (0, 0, SPEED)])
    clips = biped().clip("Idle"), replace(walk, channels=(*walk.channels, travel))
    folder = site.export(replace(biped(), clips=clips), "travels")
    assert slide(run, folder, SPEED) < 0.005
    listed = run(folder, 'return cast.create("biped").clips;')
    assert [(c["name"], round(c["speed"], 3)) for c in listed] == [("Idle", 0), ("Walk", SPEED)]


@pytest.mark.parametrize(
    ("call", "said"),
    [
        ('cast.create("constructor")', 'no character "constructor". There are: biped'),
        ('npc.setAnimation("Fly")', 'no clip "Fly". There are: Idle, Walk'),
        ('npc.trigger("speed")', 'no trigger "speed"'),
        ('npc.set("Motion", 0.5)', 'the int "Motion" cannot be 0.5'),
        ('npc.set("speed", NaN)', 'the float "speed" cannot be NaN'),
        ('npc.socket("carry")', 'no socket "carry"'),
        ("npc.tick()", "0 or more seconds"),
        ('await (await import("/plain/npckit.js")).loadCharacters({ base: "/" })', "cannot load"),
    ],
)
def test_a_mistake_is_named(run, site, call, said):
    if not (site.root / "plain").exists():
        site.export(biped(), "plain")
    body = f'const npc = cast.create("biped"); try {{ {call} }} catch (e) {{ return e.message }}'
    assert said in run("plain", body)
    site.faults[:] = [fault for fault in site.faults if "404" not in fault]


def review(site, folder):
    """The page after one frame. It draws only when told, since drawing here takes all of a core."""
    page = site.open(f"{folder}/review.html", "requestAnimationFrame = (f) => { window.frame = f }")
    page.wait_for_function("!!window.frame", polling=50)
    page.evaluate("frame(0)")
    assert page.is_hidden("#status")
    return page


def test_the_review_page_cycles_through_the_clips(site):
    page = review(site, site.export(biped(), "cycle"))
    shown = page.evaluate(
        """Array.from({ length: 20 }, (_, i) =>
          (frame(250 * i), document.querySelectorAll("small")[1].textContent))"""
    )
    page.close()
    assert [name for name, _ in itertools.groupby(shown)] == ["Idle", "Walk", "Idle"]


def test_hostile_names_stay_text_and_still_play(run, site):
    figure = biped()
    joints = {"spine": HOSTILE, "upperleg.l": "...", "lowerleg.l": "__proto__", "foot.l": "footr"}
    names = tuple(joints.get(name, name) for name in figure.skeleton.names)
    walk = figure.clip("Walk")
    channels = tuple(replace(c, target=joints.get(c.target, c.target)) for c in walk.channels)
    clip = replace(walk, name=HOSTILE, channels=channels, events=(Event(HOSTILE, 0.1),))
    character = replace(
        figure,
        name=HOSTILE,
        skeleton=replace(figure.skeleton, names=names),
        clips=(clip,),
        sockets=(Socket(HOSTILE, HOSTILE, (0, 1, 0)),),
    )
    folder = site.export(character, "hostile")
    pose, events, socket = run(
        folder,
        """const npc = cast.create(cast.ids[0]);
        npc.setAnimation(name, { fade: 0 });
        const events = perform(npc, [], 1, 0.3)[1];
        return [vertices(npc), events, npc.socket(name).position.y];""",
        name=HOSTILE,
    )
    assert apart(pose, character, Surface.of(character).vertices(clip, [0.3])[0]) < 1e-4
    assert (events, socket) == ([[0, HOSTILE]], 1)

    page = review(site, folder)
    assert page.text_content("main").count(HOSTILE) == 2
    assert page.locator(".injected").count() == 0
    page.close()


def test_the_review_page_shows_the_rest_pose_a_cycle_and_each_clip(site, shop, tmp_path):
    page = review(site, shop)
    page.screenshot(path=tmp_path / "review.png")
    tiles = page.evaluate(
        """[...document.querySelectorAll("figure")].map((figure) =>
          [figure.lastChild.firstChild.data, figure.firstChild.toDataURL()])"""
    )
    page.close()
    titles = ["Rest pose", "Automatic cycle", "Idle", "Interact", "Walk", "Run", "Wave"]
    assert [title for title, _ in tiles] == titles * len(PEOPLE)
    for title, url in tiles:
        solid = pixels(url)[..., 3] == 255
        assert 0.08 < solid.mean() < 0.6, title
        assert not solid[0].any(), title
    assert changed(tiles[0][1], tiles[2][1]).mean() > 0.02
