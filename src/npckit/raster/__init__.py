"""Pictures, drawn on the CPU."""

from npckit.raster.camera import View
from npckit.raster.figure import is_drawable
from npckit.raster.films import Film, film, turntable
from npckit.raster.scenes import scene
from npckit.raster.stills import (
    contact_sheet,
    encoded,
    portrait,
    sheet,
    spotlight,
    still,
    turnaround,
)

__all__ = [
    "Film",
    "View",
    "contact_sheet",
    "encoded",
    "film",
    "is_drawable",
    "portrait",
    "scene",
    "sheet",
    "spotlight",
    "still",
    "turnaround",
    "turntable",
]
