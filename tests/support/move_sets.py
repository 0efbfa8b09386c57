"""Bodies built from boxes, with generated gaits and all that is derived from those."""

from dataclasses import replace
from functools import cache

from npckit.core.transform import transform
from npckit.formats.registry import as_written
from npckit.motion import derive as moves
from npckit.motion.derive import DERIVED
from npckit.motion.generate.settings import Settings
from npckit.pipeline.checking import limits_for
from npckit.pipeline.generating import with_generated
from support.creatures import ox
from support.crowds import timed
from support.rigs import beast, human

BODIES = {
    "human": lambda: human(arm_drop=60),
    "detached": lambda: human(arm_drop=60, detached=True),
    "ox": ox,
    "insect": lambda: transform(beast(pairs=3, height=0.3, thickness=0.01), scale=0.5),
}


@cache
def walker(name, clips=("Idle", "Walk", "Run")):
    return with_generated(BODIES[name](), Settings(clips=clips))


@cache
def derived(name):
    return derive(walker(name), DERIVED)


@cache
def whole_set():
    """A human with a clip for every role of the `character` controller. Some only stand in."""
    own = ("Idle", "Walk", "Run", "Attack", "Hit", "Death", "Jump")
    character = derive(walker("human", own), DERIVED)
    walk, run, idle, hit = map(character.clip, ("Walk", "Run", "Idle", "Hit"))
    pace = (walk.speed + run.speed) / 2
    trot = replace(
        timed(run, run.duration * run.speed / pace), name="Trot", speed=pace, intent=None
    )
    stand_ins = {"Jump_Start": hit, "Jump_Land": hit, "Jump_Loop": idle}
    stand_ins |= dict.fromkeys(("Swim", "Swim_Idle", "Fly", "Hover", "Glide"), idle)
    more = (replace(clip, name=name) for name, clip in stand_ins.items())
    return as_written(replace(character, name="player", clips=(*character.clips, trot, *more)))


# Steps of 1/60 s at which a game sets a parameter, and the state that it is in 20 steps later.
SCRIPT = [
    (0, "turn", 90.0, "move"),
    (100, "turn", 0.0, "idle"),
    (150, "speed", 0.6, "move"),
    (180, "direction", 90.0, "move"),
    (240, "direction", 180.0, "move"),
    (300, "Hit", None, "hit_moving"),
    (380, "airborne", True, "jump_loop"),
    (410, "flying", True, "fly"),
    (440, "Die", None, "death"),
]


def derive(character, names, **options):
    return moves.derive(character, names, limits_for(character), **options)


def mirrored(character, clip):
    return moves.mirrored(character, clip, limits_for(character))
