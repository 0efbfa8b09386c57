"""What a game says to, and asks of, the IK of a crowd."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from npckit.core.arrays import Array
from npckit.core.errors import NpckitError, did_you_mean
from npckit.runtime.arguments import broadcast, fractions
from npckit.runtime.ik.aiming import ArmIK, LookAtIK
from npckit.runtime.ik.debug_lines import debug_lines
from npckit.runtime.ik.ground import Ground, RayCaster
from npckit.runtime.ik.solver import IKSolver
from npckit.runtime.state import Who


class IK:
    """Feet on the ground, hands on targets, and heads that look. All act from the next step."""

    def __init__(self, solver: IKSolver) -> None:
        self._solver, self._state = solver, solver.state

    def set_ground(self, ground: Ground | None) -> None:
        """Stand everyone on a `HeightField`, a `GroundMesh`, a ray function, or nothing.

        The function takes origins [n, 3] and lengths [n] of rays that point straight down. It
        returns the heights [n] of the hits, NaN for a miss, and their normals [n, 3].
        """
        solver = self._solver
        caster = None if ground is None else RayCaster(ground)
        if caster and not solver.cast.body.rig.legs:
            raise self._lacks("legs")
        if (caster is None) != (solver.caster is None):
            self._state["ik_visit"]["weight"] = -1
        solver.caster = caster
        solver.feet.invalidate_planes()
        solver.changed()

    def configure(self, settings: Mapping[str, Any]) -> None:
        """Change the settings that are given. If any is wrong, none changes."""
        self._solver.settings = self._solver.settings.changed(settings)
        self._solver.changed()

    def set_weight(self, weight: ArrayLike, *, who: Who = None) -> None:
        """Fade their foot IK to `weight`, 0 to 1. A controller's state multiplies it."""
        chosen = self._state.select(who)
        weights = fractions("weight", weight, len(chosen))
        self._state["ik_visit"]["given"][chosen] = weights

    def set_focus(self, position: ArrayLike) -> None:
        """Say from where in the world `budget` and `far` are measured, such as the camera."""
        self._solver.focus = broadcast("position", position, 1, width=3)[0]

    def choose(self, who: Who) -> None:
        """Give IK to `who`, and to no other who is alive now."""
        chosen, flags = self._state.select(who, repeats=True), self._state["ik_visit"]["chosen"]
        flags[self._state.living] = False
        flags[chosen] = True

    def reach(
        self, hand: str, target: ArrayLike | None, *, weight: ArrayLike = 1, who: Who = None
    ) -> None:
        """Bring one of `hands` to a `target` in the world; None gives it back to the clip."""
        hands = {a.name: i for i, a in enumerate(self._solver.aimers) if isinstance(a, ArmIK)}
        if not hands:
            raise self._lacks("arms with elbows")
        if not isinstance(hand, str) or hand not in hands:
            raise NpckitError(f'there is no hand "{hand}"', hint=did_you_mean(str(hand), hands))
        self._aim(hands[hand], target, weight, who)

    def look_at(self, target: ArrayLike | None, *, weight: ArrayLike = 1, who: Who = None) -> None:
        """Turn their heads to a `target` in the world, or with None give them back to the clip."""
        if not any(isinstance(aimer, LookAtIK) for aimer in self._solver.aimers):
            raise self._lacks("head")
        self._aim(0, target, weight, who)

    @property
    def settings(self) -> dict[str, Any]:
        """All settings, as JSON has them."""
        return self._solver.settings.model_dump()

    @property
    def hands(self) -> tuple[str, ...]:
        """The names that `reach` takes: "left" and "right", then "left2" for a second pair."""
        return tuple(aimer.name for aimer in self._solver.aimers if isinstance(aimer, ArmIK))

    @property
    def weights(self) -> Array:
        """float32 [character]: how much foot IK each had when it was last posed."""
        weights: Array = np.maximum(self._state.view("ik_visit")["weight"], 0)
        return weights

    def lines(self, *, who: Who = None) -> dict[str, Array]:
        """Return float32 [n, 2, 3] lines in the world, for "ray", "normal", "bone" and "target"."""
        return debug_lines(self._solver, self._state.select(who))

    def _aim(self, index: int, target: ArrayLike | None, weight: ArrayLike, who: Who) -> None:
        chosen, aims = self._state.select(who), self._solver.aims
        weights = fractions("weight", weight, len(chosen))
        if target is None:
            aims["given"][chosen, index] = 0
            return
        aims["target"][chosen, index] = broadcast("target", target, len(chosen), width=3)
        aims["given"][chosen, index] = weights
        self._state["ik_visit"]["aims"][chosen] = self._solver.used = True

    def _lacks(self, part: str) -> NpckitError:
        character = self._solver.cast.appearances[0]
        hint = "`npckit inspect` shows what was found, and `roles` correct it"
        return NpckitError(f"{character.name} has no {part}", file=character.source, hint=hint)
