from dataclasses import replace

import numpy as np
import pytest

from npckit.anatomy.contact import Contact
from npckit.anatomy.feet import ground_patches, walking_feet
from npckit.anatomy.infer import body_of
from npckit.core import quat
from npckit.core.clip import Clip
from npckit.core.surface import Surface
from npckit.core.transform import transform
from support.figures import SPEED, biped, box, move, turn, walk


def contact_of(clip, figure=None):
    return Contact(body_of(figure or biped()), clip)


def test_a_tail_on_the_ground_is_a_support_but_no_foot():
    figure = biped()
    skeleton = figure.skeleton.with_joint("tail", 1, np.eye(4), figure.skeleton.inverse_binds[1])
    tail = box("Tail", (-0.02, 0, -0.6), (0.02, 0.9, -0.1), len(skeleton) - 1)
    surface = Surface.welded(replace(figure, skeleton=skeleton, meshes=(*figure.meshes, tail)))
    found = ground_patches(surface, surface.rest)
    assert [foot.name for foot in found] == ["foot.l", "foot.r", "tail"]
    assert [
        foot.name for foot in walking_feet(surface, walk(), found, np.ptp(surface.rest[:, 1]))
    ] == ["foot.l", "foot.r"]


@pytest.mark.parametrize("degrees", [0, 40, 90, 180])
@pytest.mark.parametrize("speed", [SPEED, -0.4])
def test_the_ground_is_found_whichever_way_a_walk_goes(degrees, speed):
    angle = np.radians(degrees)
    figure = transform(replace(biped(), clips=(walk(speed=speed),)), rotation=quat.from_yaw(angle))
    worst, ground = contact_of(figure.clips[0], figure).slide("walk", True)
    assert ground == pytest.approx(-speed * np.array([np.sin(angle), np.cos(angle)]), abs=0.005)
    assert worst.value < 0.001


def test_the_speed_of_a_walk_that_sinks_comes_from_its_stance():
    sunk = replace(walk(), channels=(*walk().channels, move("root", [0], [(0, -0.05, 0)])))
    worst, ground = contact_of(sunk).slide("walk", True)
    assert ground == pytest.approx((0, -SPEED), abs=0.05)
    assert worst.value > 0.05


def test_a_drift_is_followed_over_the_seam_of_a_loop():
    # Down from 0.75 s to 0.25 s, and moving 4 mm on each side of the seam.
    times = [0, 0.25, 0.26, 0.74, 0.75, 1]
    places = [(0, 0), (0.004, 0), (0.004, 0.1), (-0.004, 0.1), (-0.004, 0), (0, 0)]
    step = Clip("Step", (move("foot.l", times, [(x, y - 0.42, 0) for x, y in places]),))
    assert contact_of(step).slide("idle", False)[0].value == pytest.approx(0.004, abs=1e-6)
    assert contact_of(step).slide("idle", True)[0].value == pytest.approx(0.008, abs=1e-6)


def test_a_twist_on_the_spot_is_a_slide_though_the_joint_stays():
    twist = Clip("Twist", (turn("foot.l", [0, 1], [0, 20], (0, 1, 0)),))
    chord = 2 * np.hypot(0.05, 0.18) * np.sin(np.radians(10))
    assert contact_of(twist).slide("action", False)[0].value == pytest.approx(chord, abs=1e-6)


def test_a_root_that_steers_leaves_no_seam():
    steering = (
        move("root", [0, 1], [(0, 0, 0), (0.3, 0, 1)]),
        turn("root", [0, 1], [0, 45], (0, 1, 0)),
    )
    contact = contact_of(replace(walk(), channels=(*walk().channels, *steering)))
    assert contact.travel.turn == pytest.approx(np.radians(45))
    assert contact.seam.value < 1e-5
