"""What an NPC plays: its clips, its controller, and a crowd of those who share a rig."""

from npckit.wardrobe.animation.clips import BASE_CLIPS, clips_for

__all__ = ["BASE_CLIPS", "clips_for"]
