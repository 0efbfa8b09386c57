"""What the studio has open: its members, kept up to date in the background."""

from npckit.studio.workspace.members import Member, Progress
from npckit.studio.workspace.saving import Opened
from npckit.studio.workspace.workspace import Workspace

__all__ = ["Member", "Opened", "Progress", "Workspace"]
