"""From a resolved look to an ordinary character.

Its skeleton is the shared rig's joints, with the rig's names, order, parents and rest rotations,
and then each part's own bones as `<slot>_<part>_<bone>`, which mean the same on every wearer. A
build changes only rest translations, vertices and the translation keys of clips: no joint is
scaled, and the bind pose is the rest pose.
"""

from npckit.wardrobe.dressing.assembly import dressed

__all__ = ["dressed"]
