"""`Body` on the obstacle course, in real Chromium."""

import json
import shutil
from pathlib import Path

import pytest

from npckit.engines import three
from npckit.storage.exports import write_export
from support import courses


@pytest.fixture(scope="module")
def course(server):
    write_export(server.root / "course", three.files(courses.plan()))
    for name in ("course.js", "recorder.js"):
        shutil.copy(Path(__file__).with_name(name), server.root / "course")
    return "course"


@pytest.fixture(scope="module")
def seen(course, harness):
    play = "async (job) => (await import('/course/course.js')).play(JSON.parse(job))"
    return courses.recordings(json.loads(harness.evaluate(play, json.dumps(courses.job()))))


class TestOnTheCourse(courses.OnTheCourse):
    pass


def test_the_ground_may_be_a_function_or_nothing(run, course):
    heights = run(
        course,
        """
        const { Body } = await import("/course/npckit.js");
        const normal = { x: 0, y: 1, z: -0.3 };
        const ramp = ({ x, z }) => ({ point: { x, y: 0.3 * z, z }, normal });
        return [ramp, null].map((ground) => {
          const body = new Body(cast.create("hero"), { ground });
          body.moveTo(new THREE.Vector3(0, 0, 2));
          for (let n = 0; n < 30; n++) body.tick(0.1);
          return [...body.position, body.character.ik.weight];
        });
        """,
    )
    assert heights == [pytest.approx(each, abs=0.02) for each in ([0, 0.6, 2, 1], [0, 0, 2, 0])]


@pytest.mark.parametrize(
    ("call", "said"),
    [
        ("new Body({})", "takes a character"),
        ("body.moveTo([1, 2, 3])", "moveTo takes a finite Vector3"),
        ("body.moveTo(body.position, -1)", "within must be 0 or more"),
        ("body.face({ x: NaN, y: 0, z: 0 })", "face takes a finite Vector3"),
        ("body.face(body.group)", "an Object3D: give its position"),
        ("new Body(cast.create('hero'), body.group)", "options are { ground, findPath }"),
        ("body.medium = 'lava'", "ground, air, water"),
        ("body.topSpeed = NaN; body.tick(0.1)", "topSpeed must be 0 or more"),
    ],
)
def test_a_wrong_argument_is_refused(run, course, call, said):
    script = f"""
        const {{ Body }} = await import("/course/npckit.js");
        const body = new Body(cast.create("hero"));
        try {{ {call}; }} catch (error) {{ return error.message; }}
    """
    assert said in run(course, script)
