"""Secondary motion: the rig's spring chains swing with a clip, and are baked into it."""

from npckit.motion.springs.baking import with_springs

__all__ = ["with_springs"]
