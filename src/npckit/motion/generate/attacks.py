"""Attack, from `attacks.toml`: out of Idle's pose, through wind-up and impact, and back into it."""

from dataclasses import replace

from npckit.anatomy.body import Body
from npckit.core.clip import Clip, Event
from npckit.core.intent import Intent
from npckit.motion.generate.curves import ATTACKS
from npckit.motion.generate.gestures import perform
from npckit.motion.generate.layering import begin
from npckit.motion.generate.proportions import curves_for
from npckit.motion.generate.settings import Attack
from npckit.motion.generate.standing import finish_action


def attack(body: Body, locked: frozenset[int], settings: Attack, vigour: float) -> Clip:
    """Make the attack of a `body` in Idle's pose. `settings` state the style and the event."""
    assert settings.style is not None and settings.event is not None
    curves = curves_for(body, locked, ATTACKS[settings.style], settings, vigour)
    lag = curves["follow_through"]
    beats = 0, settings.windup, settings.impact, settings.recovery, settings.recovery + lag
    take, curves = begin(body, locked, settings, replace(curves, beats=beats, lag=lag))
    perform(take, curves)

    curves = curves.knowing(stepping=len(take.feet) == 2 and curves["lunge"] > 0)
    support = finish_action(take, curves)

    # A backbone that strikes by itself is no trunk to measure.
    tilt, lunge = (
        None if curves["coiling"] else (curves[f"least_{name}"], curves[f"most_{name}"])
        for name in ("tilt", "lunge")
    )
    intent = Intent(
        style=settings.style,
        support=support,
        tilt=settings.tilt_range or tilt,
        height=settings.most_height if curves["coiling"] else curves["most_height"],
        lunge=settings.lunge_range or lunge,
        event=settings.event,
        impact=settings.impact,
        idle_ends=True,
        aloft=take.aloft,
    )
    event = Event(settings.event, settings.impact * take.seconds)
    return replace(take.clip("Attack", "action", loop=False), events=(event,), intent=intent)
