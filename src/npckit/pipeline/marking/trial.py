"""Trying a recipe through the stages and gates of a build, with nothing written."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from npckit.checks.results import CheckResult
from npckit.core.character import Character, Note
from npckit.core.errors import NpckitError
from npckit.core.topology import join
from npckit.formats import as_written
from npckit.motion.generate.settings import Settings
from npckit.pipeline.builds.attempt import measured
from npckit.pipeline.builds.controlling import controller_for, played
from npckit.pipeline.builds.sources import Sources
from npckit.pipeline.builds.stages import Embodied, assemble, embody, model_of
from npckit.pipeline.checking import with_facts
from npckit.pipeline.generating import with_generated
from npckit.pipeline.marking.marks import Place, Places
from npckit.pipeline.recipes.reading import Recipe
from npckit.rigging.accept import accept
from npckit.rigging.fit import unrigged
from npckit.rigging.fit.joints import ROOT
from npckit.rigging.weights import resting_as_bound


@dataclass(frozen=True, eq=False)
class Fit:
    """A `body` in the space of its markers: at rest, facing +Z, and `height` metres tall.

    Attributes:
        joints: those that a marker can place, in shares of the height. Empty if it was refused.
        parents: of each of those, by name.
    """

    body: Character
    height: float
    joints: Places
    parents: Mapping[str, str]


@dataclass(frozen=True, eq=False)
class Verdict:
    """The `character` that a build would write, and the `result` of its gates.

    Attributes:
        shown: the one to watch: `character`, or if that has no clip, the body with a trial walk.
        ground: the (x, z) velocity of the floor under each clip of `shown`, by name.
    """

    character: Character
    result: CheckResult
    shown: Character
    ground: Mapping[str, tuple[float, float]]


def why_not_fitted(recipe: Recipe) -> str | None:
    """Why markers would do nothing in `recipe`, or None if it fits a skeleton."""
    rig = recipe.keys.rig
    if rig and rig.twin:
        return "Its recipe takes the skeleton from another file (rig.from), so nothing is fitted."
    if rig and rig.keep_skeleton:
        return "Its recipe keeps the model's own skeleton (keep_skeleton), so nothing is fitted."
    if rig:
        return None
    if any(mesh.joints is not None for mesh in model_of(recipe, Sources(recipe)).meshes):
        return "It comes with a skeleton. To fit a new one in its place, add [rig] to its recipe."
    if recipe.keys.generate or recipe.keys.animate:
        return None
    return "Its recipe leaves it a static mesh. To make it a creature, add [rig] and [generate]."


class Trial:
    """One try at a recipe, in two steps, so that the skeleton can be shown before its clips."""

    def __init__(self, recipe: Recipe) -> None:
        self._recipe = recipe
        self._start: Embodied | None = None

    def fit(self) -> Fit:
        """The skeleton and the weights."""
        self._start = self._start or embody(self._recipe)
        return _fit_of(self._start.body)

    def bare(self) -> Fit:
        """The mesh alone, as the fit saw it: what there is to show when that is refused."""
        keys = self._recipe.keys
        body = model_of(self._recipe, Sources(self._recipe))
        island = keys.rig is not None and keys.rig.main_island
        static = unrigged(resting_as_bound(body) or body)
        return _fit_of(
            accept(
                static, height=keys.model.height, main_island=island, stand_up=keys.model.up is None
            )
        )

    def finish(self) -> Verdict:
        """The rest of the stages, and the gates."""
        recipe, body, notes = self._recipe, self.fit().body, []
        if recipe.keys.draft:  # which is there to be reviewed
            recipe = replace(recipe, keys=recipe.keys.model_copy(update={"draft": False}))
            notes.append(Note("draft", "it is a draft: a build refuses it until `draft` is out"))
        assembly = assemble(recipe, start=self._start)
        made = assembly.character
        written = as_written(with_facts(made, measured(made, assembly, recipe)))
        machine = controller_for(written, recipe, assembly.machines)
        result, _ = played(written, machine, measured(written, assembly, recipe), recipe)
        shown, clips = written, result.clips
        if not written.clips:
            shown, note = _walking(body)
            clips = measured(shown, assembly, recipe).clips
            notes.append(note)
        # Which clips the controller chose says nothing of the rig.
        own = [note for note in result.notes if not (machine and note in machine.notes)]
        result = replace(result, notes=tuple(dict.fromkeys((*made.notes, *own, *notes))))
        return Verdict(written, result, shown, {facts.name: facts.ground for facts in clips})


def _walking(body: Character) -> tuple[Character, Note]:
    try:
        walker = with_generated(body, Settings(clips=("Walk",)))
    except NpckitError as error:
        return body, Note("trial_walk", f"no walk can be generated for it: {error.cause}")
    message = "this walk is only to try the rig: the recipe has no clips until it has [generate]"
    return walker, Note("trial_walk", message, "info")


def _fit_of(body: Character) -> Fit:
    height = float(np.ptp(join(body.meshes)[0][:, 1]))
    skeleton = body.skeleton
    joints: dict[str, Place] = {}
    parents = {}
    for index, name in enumerate(skeleton.names):
        if name != ROOT:
            x, y, z = (skeleton.rest_matrices[index, :3, 3] / height).tolist()
            joints[name], parents[name] = (x, y, z), skeleton.names[skeleton.parents[index]]
    return Fit(body, height, joints, parents)
