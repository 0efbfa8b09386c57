"""Making one clip by its name, and planting its feet where posing alone falls short."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial

from npckit.anatomy.body import Body
from npckit.anatomy.contact import Contact
from npckit.anatomy.landmarks import standing_feet
from npckit.core.clip import Clip, Kind
from npckit.motion.finish import grounding
from npckit.motion.finish.reduce import reduce_keys
from npckit.motion.generate.abilities import gait_of
from npckit.motion.generate.attacks import attack
from npckit.motion.generate.dying import death
from npckit.motion.generate.footless import footless_gait
from npckit.motion.generate.gaits import dragged_foot, gait
from npckit.motion.generate.settings import GAIT_CLIPS, Settings
from npckit.motion.generate.standing import hit, idle, jump
from npckit.motion.plant.feet import SolverSettings, plant
from npckit.motion.plant.schedule import StepShape

# Of a limit. Nearer than this, a clip might fail at another frame rate.
_COMFORTABLE = 0.9
# Beyond this many times a limit the pose is at fault, and the solver would only disguise that.
_MENDABLE = 3.0
# A sole that another leg drags slides further with a sound pose, and the solver can lift that part.
_DRAGGED = 5.0


def make(
    body: Body,
    locked: frozenset[int],
    name: str,
    settings: Settings,
    *,
    limits: Mapping[str, float],
    vigour: float,
    otherwise: bool,
) -> Clip:
    """Make the clip `name` for a `body` in its stance, without turning the `locked` joints.

    `vigour` scales the amounts that `settings` leave open. To do it `otherwise`, a gait shuffles
    and a death leaves out its likeliest fall.
    """
    own = getattr(settings, name.lower())
    makers: dict[str, Callable[..., Clip]] = {
        "Idle": idle,
        "Attack": attack,
        "Hit": hit,
        "Death": partial(death, otherwise=otherwise),
    }
    if (table := gait_of(body, name)) is None:
        clip = makers[name](body, locked, own, vigour)
    elif name == "Jump":
        clip = jump(body, locked, table, own, vigour)
    elif name in GAIT_CLIPS and standing_feet(body):
        clip = gait(body, locked, table, own, vigour, otherwise)
    else:
        kind: Kind = "free" if name not in GAIT_CLIPS else "walk" if name == "Walk" else "run"
        clip = footless_gait(body, locked, table, own, vigour, kind)
    clip = replace(clip, name=name)
    if clip.intent and clip.intent.aloft:
        return reduce_keys(body.neutral, clip)
    body = body.neutral
    mendable = _DRAGGED if name in GAIT_CLIPS and dragged_foot(body) else _MENDABLE
    best = grounding.assess(Contact(body, clip), limits, finer=2)
    if standing_feet(body) and _COMFORTABLE < best.excess < mendable:
        pinned = name not in GAIT_CLIPS
        # Left to itself, the solver would lower the steps.
        shape = None if pinned or not clip.intent else StepShape(lift=clip.intent.lift)
        planted = plant(Contact(body, clip), SolverSettings(), shape=shape, keep=(pinned, pinned))
        again = grounding.assess(Contact(body, planted), limits, finer=2)
        best = min(best, again, key=lambda attempt: attempt.excess)
    fewer = grounding.assess(Contact(body, reduce_keys(body, best.clip)), limits)
    return (fewer if fewer.excess <= max(_COMFORTABLE, best.excess) else best).clip
