"""The stages that turn a recipe into a character, in their order."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from npckit.anatomy.infer import rig_of
from npckit.anatomy.posture import standing_vertices
from npckit.checks.results import Gate
from npckit.core.attribution import crediting, notices
from npckit.core.character import Character, Note
from npckit.core.errors import NpckitError
from npckit.core.names import matching
from npckit.core.pixels import image_from_bytes
from npckit.core.references import pruned
from npckit.mesh.tint import tint
from npckit.motion.events import IMPACT
from npckit.motion.generate.carrying import carry
from npckit.motion.generate.settings import EVENTS
from npckit.pipeline.builds.clips import Take, animated, gather_clips, state_clips
from npckit.pipeline.builds.controlling import controller_for, read_machines
from npckit.pipeline.builds.creature import generated, named, refuse_draft, rigged
from npckit.pipeline.builds.credits import Credit, read_credits
from npckit.pipeline.builds.finishing import finish_clips, touched_clips
from npckit.pipeline.builds.influences import within_influences
from npckit.pipeline.builds.props import with_props, with_sockets
from npckit.pipeline.builds.sources import Sources
from npckit.pipeline.files import notes_of
from npckit.pipeline.generators.results import Results
from npckit.pipeline.recipes.reading import Recipe
from npckit.pipeline.touches import with_touches
from npckit.rigging import parts
from npckit.rigging.stand import face, stand
from npckit.statemachine import Family
from npckit.storage.files import read_bytes
from npckit.storage.receipts import Receipt


@dataclass(frozen=True)
class Assembly:
    """A character that is ready to be written, and where it came from.

    Attributes:
        takes: by the name of the clip that each became. A generated clip has none.
        props: the names of the meshes that do not count towards its height.
        notices: the attribution that its source files hold.
        machines: those of the recipe's own controller file.
        receipts: of the files that outside generators made.
        gates: those on the mesh that was rigged, if one was.
    """

    character: Character
    takes: Mapping[str, Take]
    props: Sequence[str]
    credits: Sequence[Credit]
    notices: Sequence[str]
    machines: Family | None
    receipts: Mapping[Path, Receipt]
    gates: Sequence[Gate]


@dataclass(frozen=True)
class Embodied:
    """A recipe's `body` once it is rigged, the `gates` on that, and what has been read so far."""

    body: Character
    gates: Sequence[Gate]
    sources: Sources
    results: Results


def embody(recipe: Recipe) -> Embodied:
    """Run the stages up to the rig, whose joints still have the names that markers use."""
    sources, results = Sources(recipe), Results(recipe)
    results.require("mesh", "rig")
    body, gates = rigged(model_of(recipe, sources), recipe, sources)
    rig_of(body)  # now, so that every later stage inherits it
    return Embodied(body, gates, sources, results)


def assemble(recipe: Recipe, *, rehearsal: bool = False, start: Embodied | None = None) -> Assembly:
    """Run every stage, or in a `rehearsal` all but the slow. An error names the key behind it.

    `start` is what `embody` gave for this recipe, if that has been run already.
    """
    refuse_draft(recipe)
    credits = read_credits(recipe)
    machines = read_machines(recipe)
    start = start or embody(recipe)
    body, gates, sources, results = start.body, start.gates, start.sources, start.results
    body = named(body, recipe)
    results.require("clip", body=body)
    body, takes = gather_clips(body, recipe, sources)  # while the rig is still as its clips know it
    body, scale = _sized(body, recipe)
    body = within_influences(body, recipe, rehearsal=rehearsal)
    body = generated(body, recipe, rehearsal=rehearsal)
    body = animated(body, recipe, rehearsal=rehearsal)
    body = _tinted(body, recipe)  # before the props, which are not clothing
    character = with_props(body, recipe, sources, scale)
    worn = {mesh.name for mesh in body.meshes}
    props = [mesh.name for mesh in character.meshes if mesh.name not in worn]
    # With the props on, so that a sword is kept out of the ground too.
    if (recipe.keys.generate or recipe.keys.animate) and not rehearsal:
        character = carry(character, props)
    character = finish_clips(character, recipe, props, rehearsal=rehearsal)
    if not rehearsal:
        names = touched_clips(character, recipe)
        impact = EVENTS[recipe.keys.animate.usage] if recipe.keys.animate else IMPACT
        character = with_touches(character, names, recipe.keys.check.limits, impact=impact)
    character = with_sockets(state_clips(character, recipe), recipe)
    character = face(character, recipe.keys.model.facing)  # last, so that everything turns
    if rehearsal:  # a build fits it to the written clips, whose kinds have been measured
        controller_for(character, recipe, machines)

    # A generator's skeleton that came without weights has been given some.
    others = [note for note in notes_of(sources.used[1:]) if note.id != "unweighted"]
    others += [note for credit in credits for note in credit.notes]
    character = pruned(crediting(character, sources.used))
    return Assembly(
        replace(character, name=recipe.name).noting(*others, *results.notes),
        {
            c.name: takes[c.name]
            for c in character.clips
            if c.origin != "generated" and c.name in takes
        },
        props=props,
        credits=credits,
        notices=notices(character),
        machines=machines,
        receipts=results.receipts,
        gates=gates,
    )


def unfinished(recipe: Recipe) -> Character:
    """The recipe's takes on its body, at the built size and facing, before any edit or repair."""
    sources = Sources(recipe)
    body = named(rigged(model_of(recipe, sources), recipe, sources)[0], recipe)
    body, scale = _sized(gather_clips(body, recipe, sources)[0], recipe)
    character = with_props(_tinted(body, recipe), recipe, sources, scale)
    return replace(face(character, recipe.keys.model.facing), name=recipe.name)


def model_of(recipe: Recipe, sources: Sources) -> Character:
    """The model with its extra parts, less the dropped meshes."""
    document = recipe.document
    with document.at("model", "file"):
        body = sources.model()
    own = [mesh.name for mesh in body.meshes]
    for name, part in recipe.keys.parts.items():
        with document.at("parts", name, "file"):
            donor = sources.load(document.path("parts", name, "file"))
        with document.at("parts", name):
            body = parts.combine(body, donor, meshes=part.meshes)
    if not body.meshes:
        with document.at("model", "file"):
            raise NpckitError("it has no mesh", hint="name a model here, and this under [clips]")
    # "*_Legs" means the model's legs, not also the part that is there to replace them.
    gone = [name for wish in recipe.keys.model.drop for name in matching(wish, own) or [wish]]
    with document.at("model", "drop"):
        return parts.drop(body, gone)


def _sized(body: Character, recipe: Recipe) -> tuple[Character, float]:
    """`body` facing +Z at the recipe's height, and the factor by which it grew."""
    model = recipe.keys.model
    with recipe.document.at("model", "front"):
        body = face(body, "+Z")
    if model.height is None:
        return body, 1.0
    with recipe.document.at("model", "height"):
        sized = stand(body, height=model.height)
    return sized, model.height / float(np.ptp(standing_vertices(body)[:, 1]))


def _tinted(body: Character, recipe: Recipe) -> Character:
    stated, mask = recipe.keys.tint, None
    if stated.color is None:
        if stated.replace or stated.mask:
            return body.noting(Note("tint_color", "nothing is tinted: the tint has no `color`"))
        return body
    if stated.mask:
        path = recipe.document.path("tint", "mask")
        with recipe.document.at("tint", "mask"):
            mask = image_from_bytes(read_bytes(path), path.name)
    with recipe.document.at("tint"):
        return tint(body, stated.color, keep=stated.keep, replace=stated.replace, mask=mask)
