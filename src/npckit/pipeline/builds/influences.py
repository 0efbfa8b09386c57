"""The stage of a build that brings its weights within the budget of joints to a vertex."""

from dataclasses import replace

from npckit.checks.limits import Limits
from npckit.core.character import Character
from npckit.core.weight_fit import fit_weights
from npckit.core.weights import influences
from npckit.pipeline.builds.creature import generated
from npckit.pipeline.recipes.reading import Recipe


def within_influences(body: Character, recipe: Recipe, *, rehearsal: bool) -> Character:
    """Fit the weights of `body` to the recipe's budget, over the clips that it will have.

    It runs before clips are generated or repaired, so that they suit the skin that is shipped.
    """
    budget = recipe.keys.check.limits.get("influences")
    if budget is None:
        return body
    with recipe.document.at("check", "limits", "influences"):
        Limits({"influences": budget})
    if rehearsal or max(map(influences, body.meshes)) <= budget:
        return body
    fit = fit_weights(generated(body, recipe, rehearsal=False), int(budget))
    assert fit is not None
    meshes = tuple(
        replace(mesh, joints=fitted.joints, weights=fitted.weights)
        for mesh, fitted in zip(body.meshes, fit.character.meshes, strict=True)
    )
    return replace(body, meshes=meshes).noting(fit.note())
