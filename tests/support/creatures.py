"""Creatures of each profile built from boxes, and their generated clips."""

from dataclasses import replace
from functools import cache

from npckit.core.transform import transform
from npckit.motion.generate.settings import Attack, Settings
from npckit.pipeline.generating import move_set, with_generated
from support.figures import box
from support.rigs import beast, chain, human, rig


def imp():
    """A short biped with a snout and a tail, half a metre tall."""
    arm = [(0.09, 0.32, 0), (0.16, 0.32, 0), (0.22, 0.32, 0), (0.25, 0.32, 0)]
    leg = [(0.05, 0.14, 0), (0.05, 0.08, 0.01), (0.05, 0.025, 0), (0.05, 0, 0.035)]
    rows = [
        ("root", None, (0, 0, 0), None),
        *chain("root", "hips chest", [(0, 0.15, 0), (0, 0.24, 0), (0, 0.34, 0)]),
        *chain("chest", "neck head", [(0, 0.34, 0), (0, 0.39, 0), (0, 0.485, 0.1)]),
        *chain("chest", "upperarm.L forearm.L hand.L", arm),
        *chain("hips", "thigh.L shin.L foot.L", leg),
        *chain("hips", "tail0 tail1", [(0, 0.15, z) for z in (-0.03, -0.12, -0.2)]),
    ]
    return replace(rig(rows, thickness=0.015), profile="biped_short")


def bird():
    """With a level body and its wings spread."""
    wing = [(x, 0.32, 0.06) for x in (0.05, 0.16, 0.27, 0.38)]
    leg = [(0.04, 0.26, 0), (0.04, 0.14, -0.03), (0.04, 0.02, 0), (0.04, 0, 0.05)]
    rows = [
        *chain(None, "hips chest", [(0, 0.28, -0.1), (0, 0.29, 0), (0, 0.3, 0.1)]),
        *chain("chest", "neck head", [(0, 0.3, 0.1), (0, 0.42, 0.14), (0, 0.48, 0.22)]),
        *chain("chest", "wing0.L wing1.L wing2.L", wing),
        *chain("hips", "thigh.L shin.L foot.L", leg),
        *chain("hips", "tail0 tail1", [(0, 0.28, z) for z in (-0.11, -0.18, -0.25)]),
    ]
    return replace(rig(rows, thickness=0.015), profile="avian_grounded")


def turtle():
    """A low beast with a shell over its back, half on each joint of it."""
    body = beast(height=0.25)
    halves = (
        box(name, (-0.3, 0.34, z), (0.3, 0.55, z + 0.4), body.skeleton.index(name))
        for name, z in (("hips", -0.4), ("spine0", 0))
    )
    return replace(body, meshes=(*body.meshes, *halves), profile="quadruped_turtle")


def ox():
    return replace(transform(beast(thickness=0.01), scale=0.8), profile="quadruped_heavy")


BY_STYLE = {
    "body_slam": imp,
    "ranged_cast": human,
    "flame_roar": imp,
    "wing_cast": bird,
    "turtle_bubble": turtle,
    "braced_bash": ox,
    "bite": ox,
    "claw": human,
    "punch": human,
    "maul": ox,
    "sting": imp,
    "tail_swipe": imp,
}


@cache
def attacker(style):
    """The creature for `style`, with Idle, Walk and that Attack."""
    return with_generated(BY_STYLE[style](), Settings(attack=Attack(style=style)))


def snake():
    points = [(0, 0.03, 1 - z / 5) for z in range(13)]
    return rig(chain(None, " ".join(["head", "hips", *(f"tail{i}" for i in range(10))]), points))


def fish():
    rows = [
        *chain(None, "hips head", [(0, 0.3, 0), (0, 0.3, 0.2), (0, 0.3, 0.4)]),
        *chain("hips", "tail0 tail1 tail2 tail3", [(0, 0.3, -z / 8) for z in range(1, 6)]),
        ("fin.L", "hips", (0.08, 0.3, 0.1), (0.2, 0.28, 0.05)),
    ]
    return rig(rows, thickness=0.06)


def blob():
    points = [(0, y, 0) for y in (0, 0.2, 0.4, 0.6)]
    return rig(chain(None, "base middle head", points), thickness=0.1)


@cache
def mover(make):
    """The creature that `make` builds, with its move set."""
    creature = make()
    return with_generated(creature, move_set(creature))
