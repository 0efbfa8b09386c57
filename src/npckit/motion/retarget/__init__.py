"""Playing a clip on a rig that it was not made for."""

from npckit.motion.retarget.transfer import Retargeter

__all__ = ["Retargeter"]
