"""Pictures, drawn on the CPU."""

from npckit.raster.camera import View
from npckit.raster.films import Film, film, turntable
from npckit.raster.stills import contact_sheet, portrait, spotlight, still, turnaround

__all__ = [
    "Film",
    "View",
    "contact_sheet",
    "film",
    "portrait",
    "spotlight",
    "still",
    "turnaround",
    "turntable",
]
