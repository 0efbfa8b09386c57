"""The machines that npckit ships, and fitting a controller to a character's clips."""

from npckit.runtime.controllers.fitting import fit_controller
from npckit.runtime.controllers.library import CONTROLLERS, Source, load_family

__all__ = ["CONTROLLERS", "Source", "fit_controller", "load_family"]
