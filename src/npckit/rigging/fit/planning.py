"""From readings to a body plan: that of the best reading, or a reading for a stated plan."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from npckit.anatomy.plans import PLANS, Plan, Traits, choose_plan
from npckit.core.errors import NpckitError
from npckit.core.rig import Evidence
from npckit.rigging.fit.backbone import Backbone
from npckit.rigging.fit.legs import crotch_of
from npckit.rigging.fit.reading import Reading
from npckit.rigging.fit.tails import longest_line

# Scores this near are a close call. A reading that is worse by the second is out of the question.
CLOSE, _RULED_OUT = 0.35, 1.0
_COUNTS = ("no", "two", "four", "six", "eight")


def guess_plan(readings: Sequence[Reading]) -> tuple[Plan, Evidence]:
    """Choose the plan of the first of `readings`, which are sorted, with any close runner-up."""
    name, evidence = choose_plan(traits_of(readings[0]))
    close = (each for each in readings[1:] if each.score > readings[0].score - CLOSE)
    rivals = (choose_plan(traits_of(each))[0] for each in close)
    rival = next((each for each in rivals if each != name), evidence.runner_up)
    return PLANS[name], replace(evidence, runner_up=rival)


def traits_of(reading: Reading) -> Traits:
    """Describe the body of an upright `reading`. Hidden legs count as two."""
    volume, backbone = reading.parts.volume, reading.backbone
    if reading.serpent:
        return Traits(level=True, slenderness=backbone.length / float(np.median(backbone.girths)))
    width, thickness, length = reading.trunk_extent()
    # A spear or a plume adds nothing to its height.
    tall = max(float(backbone.line[-1, 1]), 1.0) if reading.upright else volume.height
    # Where clothes hide the legs, they are taken to reach half way to the shoulders or the neck.
    tops = [float(arm.root[1]) / 2 for arm in reading.arms[:1] if reading.hidden]
    tops += [crotch_of(reading.parts, leg.left) for leg in reading.legs[-1:]]
    if reading.upright and (neck := backbone.neck(0.3, 0.8)) is not None:
        # A skirt may be wide.
        slim = backbone.girths[len(backbone.girths) // 3 :].max() < 0.12 * tall
        tops += [backbone.at(neck)[1] / 2] if slim and backbone.at(neck)[1] > 0.77 * tall else []
    return Traits(
        legs=2 * (len(reading.legs) + reading.hidden),
        arms=2 * (len(reading.arms) or _has_heavy_tail(reading)),
        wings=2 * len(reading.wings),
        fins=2 * len(reading.fins),
        level=not reading.upright,
        leg_length=max(tops, default=0.0) / tall,
        depth=length / volume.height,
        flatness=width / thickness,
        breadth=width / length,
        slenderness=min(length / max(width, thickness), 3.0),
    )


def _has_heavy_tail(reading: Reading) -> bool:
    """Tell whether a biped with no limbs in front has a dinosaur's tail, which no bird has."""
    if len(reading.legs) != 1 or reading.wings:
        return False
    parts = reading.parts
    core = parts.volume.cells[parts.core]
    _, rise, ahead = core[core[:, 2].argmin()] - reading.backbone.at(0)
    return bool(-ahead > max(1.3 * parts.volume.size, 2 * rise))


def reading_for(plan: Plan, readings: Sequence[Reading], *, insisted: bool) -> Reading:
    """Choose among sorted `readings` for a stated `plan`, and rename its limbs to suit.

    A body that plainly has other legs is refused, unless the plan is `insisted` on.
    """
    best = readings[0]
    if plan.name == "serpent":
        line = longest_line(best.parts)
        line = line if line[-1, 2] > line[0, 2] else line[::-1]
        return Reading(best.parts, best.up, best.front, Backbone(best.parts, line), serpent=True)
    fewer = [each for each in readings if len(each.legs) <= plan.pairs and not each.serpent]
    found = max(fewer, key=lambda each: each.score + _RULED_OUT * (len(each.legs) == plan.pairs))
    if plan.pairs > 1 and len(found.legs) < 2 and best.upright and best.legs:
        _refuse("stands upright on two legs", plan, 1)
    if 0 < plan.pairs < len(best.legs) and not insisted and found.score < best.score - CLOSE:
        _refuse(f"stands level on {_COUNTS[min(len(best.legs), 4)]} legs", plan, len(best.legs))
    free = sorted([*found.arms, *found.wings, *found.fins], key=lambda pair: -pair.length)
    if plan.winged and not found.wings:
        return replace(found, arms=[], wings=free[:1], fins=[], springs=found.springs + free[1:])
    if plan.name == "swimmer":
        return replace(found, arms=[], wings=[], fins=free)
    if not plan.winged and plan.pairs < 2 and not found.arms and "winged" not in plan.name:
        return replace(found, arms=free[:1], wings=[], fins=[], springs=found.springs + free[1:])
    return found


def _refuse(stance: str, plan: Plan, pairs: int) -> None:
    suited = " or ".join(name for name, each in PLANS.items() if each.pairs == min(pairs, 4))
    raise NpckitError(
        f"it {stance}, so it cannot be rigged as {plan.name}",
        hint=f"give the profile {suited}, or none; if it was saved lying down, give --up",
    )
