"""Gaits in which no foot steps, from `footless.toml`: slithering, hopping, swimming and flying."""

from dataclasses import replace

from npckit.anatomy.body import Body
from npckit.core.clip import Clip, Kind
from npckit.core.intent import Intent
from npckit.motion.generate.clearing import keep_apart
from npckit.motion.generate.footwork import carry_legs
from npckit.motion.generate.gestures import keep_clear, perform
from npckit.motion.generate.layering import begin
from npckit.motion.generate.proportions import curves_for, heading
from npckit.motion.generate.settings import Cruise, Gait
from npckit.storage.tables import Table


def footless_gait(
    body: Body,
    locked: frozenset[int],
    table: Table,
    settings: Gait | Cruise,
    vigour: float,
    kind: Kind,
) -> Clip:
    """Make one cycle of the gait `table`, in place, as a clip of that `kind`."""
    take, curves = begin(body, locked, settings, curves_for(body, locked, table, settings, vigour))
    curves = curves.knowing(seconds=take.seconds)
    perform(take, curves)
    carry_legs(take, curves)
    keep_apart(take, curves)
    if aloft := table.get("aloft", False):
        take.hold_aloft(curves["altitude"])
    else:
        keep_clear(take, curves["clearance"])
    intent = Intent(pattern=table.get("pattern"), aloft=aloft)
    if isinstance(settings, Gait):
        tilt = None if settings.most_tilt is None else (0, settings.most_tilt)
        intent = replace(intent, tilt=tilt, height=settings.most_height)
    clip = replace(take.clip("", kind, loop=True), support="nothing" if kind == "free" else None)
    return replace(clip, speed=curves["speed"], direction=heading(body), intent=intent)


def cruising_speed(body: Body, locked: frozenset[int], table: Table, settings: Cruise) -> float:
    """Find the metres a second of the `footless_gait` `table` at its fullest, without making it."""
    take, curves = begin(body, locked, settings, curves_for(body, locked, table, settings, 1.0))
    return float(curves.knowing(seconds=take.seconds)["speed"])
