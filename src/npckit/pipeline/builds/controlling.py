"""The stage of a build that gives the character its controller, and plays it."""

from dataclasses import replace

from npckit.anatomy.body import Body
from npckit.checks.play import play_check
from npckit.checks.results import CheckResult
from npckit.core.character import Character, Note
from npckit.core.errors import NpckitError
from npckit.pipeline.recipes.reading import Recipe
from npckit.runtime.controllers import fit_controller, load_family
from npckit.statemachine import Family, Machine
from npckit.storage.manifest import Status
from npckit.wardrobe.animation.controller import Script


def read_machines(recipe: Recipe) -> Family | None:
    """Those in the controller's `file`, if the recipe names one."""
    keys, document = recipe.keys.controller, recipe.document
    family = None
    if keys.file:
        with document.at("controller", "file"):
            family = load_family(document.path("controller", "file"))
    if keys.unit is not None:
        with document.at("controller", "unit"):
            if family is None:
                raise NpckitError("only a `file` has unit types", hint="name one, or remove this")
            family.machine(keys.unit)
    return family


def controller_for(character: Character, recipe: Recipe, own: Family | None) -> Machine | None:
    """The recipe's `own` controller, or a shipped one, fitted to the clips. None with no clips."""
    keys, document = recipe.keys.controller, recipe.document
    source = own or keys.name
    if source == "npc":
        source = Script.for_character(character).family
    try:
        return fit_controller(character, source, unit=keys.unit, clips=keys.clips)
    except NpckitError as error:
        role = [role for role in keys.clips if error.place == f"clips.{role}"]
        file, place = document.source("controller", *(["clips", *role] if role else []))
        raise NpckitError(error.cause, file=file, place=place, hint=error.hint) from error


def played(
    character: Character,
    machine: Machine | None,
    result: CheckResult,
    recipe: Recipe,
    body: Body | None = None,
) -> tuple[CheckResult, Status]:
    """`result` with the controller's notes and the play gates, and the status that they earn."""
    result = replace(result, notes=(*result.notes, *(machine.notes if machine else ())))
    if not result.passed:
        return result, "failed"
    keys = recipe.keys
    # What npckit only guessed is no reason to refuse a character whose clips are sound.
    asked = keys.check.strict or bool(keys.controller.name or keys.controller.file)
    gates = play_check(
        character,
        machine,
        result,
        limits=keys.check.limits,
        miss="fail" if asked else "warn",
        body=body,
    )
    result = replace(result, gates=(*result.gates, *gates))
    if not result.passed:
        return result, "failed"
    notes = [
        Note("play", f"not validated by playing: {gate.message} ({gate.where or gate.id})")
        for gate in gates
        if gate.status != "pass"
    ]
    result = replace(result, notes=(*result.notes, *notes))
    return result, "edit_validated" if notes else "validated"
