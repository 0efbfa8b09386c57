"""Turns meshes, rigs and clips into game characters that are proven to work.

    mage = npckit.merge("Mage.glb", "moves.fbx", clips=["Walking_A"])
    assert npckit.check(mage).passed
    npckit.save(mage, "mage_walking.glb")

Each name is imported when it is first used, so that the command line starts at once.
"""

from typing import TYPE_CHECKING

from npckit.core.errors import NpckitError
from npckit.core.lazy import on_first_use
from npckit.core.version import __version__

if TYPE_CHECKING:
    from npckit.checks.results import CheckResult, Gate
    from npckit.core.character import Character, Note, Socket
    from npckit.core.clip import Channel, Clip, Event
    from npckit.core.material import Material
    from npckit.core.mesh import Mesh
    from npckit.core.rig import Chain, Rig
    from npckit.core.skeleton import Skeleton
    from npckit.pipeline.animating.verb import animate
    from npckit.pipeline.builds.batch import build
    from npckit.pipeline.builds.results import BuildResult
    from npckit.pipeline.checking import check
    from npckit.pipeline.converting import convert
    from npckit.pipeline.exporting import ExportResult, export
    from npckit.pipeline.fixing import fix
    from npckit.pipeline.generating import generate
    from npckit.pipeline.inspection import inspect
    from npckit.pipeline.loading import load
    from npckit.pipeline.merging import merge
    from npckit.pipeline.pictures import render
    from npckit.pipeline.recipes.starters import init
    from npckit.pipeline.rig_verb import rig
    from npckit.rigging.saving import save
    from npckit.runtime import Crowd, World
    from npckit.samples.demo import demo

__all__ = [
    "BuildResult",
    "Chain",
    "Channel",
    "Character",
    "CheckResult",
    "Clip",
    "Crowd",
    "Event",
    "ExportResult",
    "Gate",
    "Material",
    "Mesh",
    "Note",
    "NpckitError",
    "Rig",
    "Skeleton",
    "Socket",
    "World",
    "__version__",
    "animate",
    "build",
    "check",
    "convert",
    "demo",
    "export",
    "fix",
    "generate",
    "init",
    "inspect",
    "load",
    "merge",
    "render",
    "rig",
    "save",
]

_HOMES = {
    "checks.results": ("CheckResult", "Gate"),
    "core.character": ("Character", "Note", "Socket"),
    "core.clip": ("Channel", "Clip", "Event"),
    "core.material": ("Material",),
    "core.mesh": ("Mesh",),
    "core.skeleton": ("Skeleton",),
    "core.rig": ("Chain", "Rig"),
    "pipeline.loading": ("load",),
    "rigging.saving": ("save",),
    "pipeline.animating.verb": ("animate",),
    "pipeline.builds.batch": ("build",),
    "pipeline.builds.results": ("BuildResult",),
    "pipeline.checking": ("check",),
    "pipeline.converting": ("convert",),
    "pipeline.exporting": ("ExportResult", "export"),
    "pipeline.fixing": ("fix",),
    "pipeline.generating": ("generate",),
    "pipeline.rig_verb": ("rig",),
    "pipeline.inspection": ("inspect",),
    "pipeline.merging": ("merge",),
    "pipeline.pictures": ("render",),
    "pipeline.recipes.starters": ("init",),
    "runtime": ("Crowd", "World"),
    "samples.demo": ("demo",),
}

if not TYPE_CHECKING:
    __getattr__, __dir__ = on_first_use(__name__, _HOMES)
