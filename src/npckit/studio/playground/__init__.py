"""The playground's simulation: forty of the cast on slopes and stairs, posed by the runtime."""

from npckit.studio.playground.simulation import Playground
from npckit.studio.playground.squad import Squad

__all__ = ["Playground", "Squad"]
