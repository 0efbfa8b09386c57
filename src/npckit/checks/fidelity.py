"""Whether a retargeted or edited clip is still its source's motion."""

from npckit.checks.registry import judge
from npckit.checks.results import Gate
from npckit.core.clip import Clip
from npckit.core.fidelity import MEASURES, worst


def fidelity_gate(clip: Clip) -> Gate:
    """Judge the departures that were measured when `clip` and its source were both at hand."""
    name, value = worst(clip.fidelity)
    measure = MEASURES[name]
    message = (
        f"to put it on this body, retargeting had to {measure.describe(value)}: "
        "take a clip that was made for a body more like this one"
    )
    limit, unit = measure.limit, measure.unit
    return judge("fidelity", clip.name, value, message, limit=limit, unit=unit, where=name)
