"""What an NPC plays: its clips, its controller, and what it holds."""

from npckit.wardrobe.animation.clips import BASE_CLIPS, clips_for

__all__ = ["BASE_CLIPS", "clips_for"]
