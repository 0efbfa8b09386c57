"""The stages of a build that rig a mesh and generate its clips."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from npckit.anatomy.posture import standing_vertices
from npckit.checks.results import Gate
from npckit.core import intent
from npckit.core.character import Character, Note
from npckit.core.clip import Clip
from npckit.core.errors import NpckitError, located
from npckit.core.sampling import still
from npckit.core.surface import Surface
from npckit.core.transform import transform
from npckit.mesh.simplify import simplify
from npckit.motion.generate.refusals import admit
from npckit.motion.generate.settings import CLIPS, Settings
from npckit.pipeline.builds.sources import Sources, advised
from npckit.pipeline.generating import with_generated
from npckit.pipeline.generators.results import as_twin, mesh_to_rig
from npckit.pipeline.recipes.creature_keys import GenerateTable, RigTable
from npckit.pipeline.recipes.reading import Recipe
from npckit.pipeline.rig_verb import Rigging, rig_and_measure
from npckit.rigging.naming import with_standard_names
from npckit.rigging.stand import stand
from npckit.rigging.weights import WeightOverride, WeightRegion


def refuse_draft(recipe: Recipe) -> None:
    """A draft is for a person to review, and is never built."""
    if recipe.keys.draft:
        with recipe.document.at("draft"):
            raise NpckitError("it is marked as a draft", hint="review it, then take `draft` out")


def rigged(body: Character, recipe: Recipe, sources: Sources) -> tuple[Character, Sequence[Gate]]:
    """`body` within its triangles, rigged if the recipe asks so, and the gates on its shape."""
    keys, document = recipe.keys, recipe.document
    regions = _rigid_regions(recipe)
    unskinned = all(mesh.joints is None for mesh in body.meshes)
    stated = keys.rig or (
        RigTable.model_validate({}) if (keys.generate or keys.animate) and unskinned else None
    )
    gates: Sequence[Gate] = ()
    if stated:
        twin = None
        if stated.twin:
            with document.at("rig", "from"):
                twin = sources.load(document.path("rig", "from"))
                if stated.job:
                    body, twin = mesh_to_rig(body, stated), as_twin(twin)
        edits: list[WeightRegion | WeightOverride] = [
            # What is declared rigid is weighted so, unless an edit says otherwise.
            *(
                WeightRegion(region.joint, *region.box, region.name)
                for region in regions
                if region.box
            ),
            *(
                WeightRegion(r.joint, _place(r.low), _place(r.high), name)
                for name, r in stated.regions.items()
            ),
            *(
                WeightOverride(o.joint, _place(o.seed), o.inner, o.outer, name)
                for name, o in stated.overrides.items()
            ),
        ]
        with document.at("rig"):
            rigging = Rigging(
                stated.profile or (keys.generate.profile if keys.generate else None),
                twin,
                stated.keep_skeleton,
                keys.model.height,
                keys.model.triangles,
                stated.main_island and not stated.job,  # done before the job
                stated.markers,
                edits,
                stated.names,
                up_stated=keys.model.up is not None,
            )
            body, gates = rig_and_measure(body, rigging, keys.check.limits)
    elif keys.model.triangles is not None:
        with document.at("model", "triangles"):
            body = simplify(body, keys.model.triangles)
    for region in regions:
        with document.at("rigid", region.name, "joint"):
            body.skeleton.index(region.joint)
    declared = {region.name: region for region in (*body.rigid, *regions)}
    return advised(replace(body, rigid=tuple(declared.values()))), gates


def named(body: Character, recipe: Recipe) -> Character:
    """Give the rigged `body` the joint names and axes of the recipe's standard, if it has one."""
    if recipe.keys.rig is None or recipe.keys.rig.names is None:
        return body
    with recipe.document.at("rig", "names"):
        return with_standard_names(body, recipe.keys.rig.names)


def generated(body: Character, recipe: Recipe, *, rehearsal: bool) -> Character:
    """`body` with the clips of `[generate]`. A `rehearsal` makes sure that it can have them."""
    stated, height = recipe.keys.generate, recipe.keys.model.height
    if stated is None:
        return body
    limits = recipe.keys.check.limits
    with recipe.document.at("generate"):
        settings = _settings(stated, body)
        body = body.noting(*_unheeded(stated))
        admit(body, settings)
        if rehearsal:
            # Later stages ask which clips there will be.
            names = {name: Clip(name, still(body.skeleton, 1)) for name in settings.clips}
            return replace(body, clips=tuple(({c.name: c for c in body.clips} | names).values()))
        if height is None or "Idle" not in settings.clips:
            return with_generated(body, settings, limits)
        # The height is of Idle's relaxed pose, and the recipe's lengths are of the built size.
        relaxed = with_generated(body, replace(settings, clips=("Idle",)), limits)
        body = transform(body, scale=height / float(np.ptp(standing_vertices(relaxed)[:, 1])))
        if (promised := relaxed.clip("Idle").intent) and promised.aloft:
            # Its rest pose then shows where the ground is, and `stand` leaves it hovering.
            lowest = float(Surface.of(body).rest[:, 1].min())
            body = transform(body, translation=np.array([0, -lowest, 0]))
        return stand(with_generated(body, _settings(stated, body), limits), height=height)


def _unheeded(stated: GenerateTable) -> list[Note]:
    return [
        Note("source_weight", f"generate.{name}.source_weight does nothing without a `source`")
        for name in map(str.lower, CLIPS)
        if getattr(stated, name).source_weight is not None and getattr(stated, name).source is None
    ]


def _place(numbers: Sequence[float]) -> tuple[float, float, float]:
    x, y, z = numbers
    return x, y, z


def _rigid_regions(recipe: Recipe) -> list[intent.Region]:
    regions = []
    for name, stated in recipe.keys.rigid.items():
        box = (_place(stated.low), _place(stated.high)) if stated.low and stated.high else None
        if box is None and (stated.low or stated.high):
            with recipe.document.at("rigid", name):
                raise NpckitError("its box has only one corner", hint="give both `low` and `high`")
        regions.append(intent.Region(name, stated.joint, box))
    return regions


def _settings(stated: GenerateTable, body: Character) -> Settings:
    defaults = Settings()
    tables: dict[str, Any] = {}
    for table in ("stance", *(name.lower() for name in CLIPS)):
        amounts = getattr(stated, table).model_dump(exclude_none=True)
        amounts = {key: tuple(v) if isinstance(v, list) else v for key, v in amounts.items()}
        if "source" in amounts:
            with located(body.source, f"{table}.source"):
                amounts["source"] = body.clip(amounts["source"])
        tables[table] = replace(getattr(defaults, table), **amounts)
    wanted = [n for n in CLIPS if n in defaults.clips or n.lower() in stated.model_fields_set]
    clips = tuple(wanted if stated.clips is None else stated.clips)
    return Settings(clips=clips, usage=stated.usage, profile=stated.profile, **tables)
