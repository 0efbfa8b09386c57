"""Making one clip by its name, and planting its feet where posing alone falls short."""

from collections.abc import Mapping

from npckit.anatomy.contact import Contact
from npckit.core.clip import Clip
from npckit.motion.finish import grounding
from npckit.motion.finish.reduce import reduce_keys
from npckit.motion.generate.attacks import attack
from npckit.motion.generate.gaits import gait
from npckit.motion.generate.idle import idle
from npckit.motion.generate.puppet import Puppet
from npckit.motion.generate.reactions import death, hit
from npckit.motion.generate.settings import Settings
from npckit.motion.plant.feet import SolverSettings, plant

# Of a limit. Nearer than this, a clip might fail at another frame rate.
_COMFORTABLE = 0.9
# Beyond this many times a limit the pose is at fault, and the solver would only disguise that.
_MENDABLE = 3.0


def make(
    puppet: Puppet, name: str, settings: Settings, *, limits: Mapping[str, float], vigour: float
) -> Clip:
    """The clip `name`, from a puppet in its stance. `vigour` scales the amounts left to default."""
    if name in ("Walk", "Run"):
        running = name == "Run"
        clip = gait(puppet, settings.run if running else settings.walk, vigour, running=running)
    elif name == "Idle":
        clip = idle(puppet, settings.idle, vigour)
    elif name == "Attack":
        clip = attack(puppet, settings.attack, vigour)
    elif name == "Hit":
        clip = hit(puppet, settings.hit, vigour)
    else:
        clip = death(puppet, settings.death, vigour)

    body = puppet.body
    best = grounding.assess(Contact(body, clip), limits, finer=2)
    if puppet.limbs and _COMFORTABLE < best.excess < _MENDABLE:
        pinned = name not in ("Walk", "Run")
        planted = plant(Contact(body, clip), SolverSettings(), keep=(pinned, pinned))
        again = grounding.assess(Contact(body, planted), limits, finer=2)
        best = min(best, again, key=lambda attempt: attempt.excess)
    fewer = grounding.assess(Contact(body, reduce_keys(body, best.clip)), limits)
    return (fewer if fewer.excess <= max(_COMFORTABLE, best.excess) else best).clip
