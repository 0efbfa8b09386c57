"""The command `npckit generate`."""

from pathlib import Path
from typing import Literal

import npckit
from npckit.cli.options import Json, Output, app
from npckit.cli.results import report_rechecked


@app.command(sort_key=7)
def generate(
    rigged: Path,
    /,
    *,
    output: Output,
    attack: Literal[
        "body_slam",
        "ranged_cast",
        "flame_roar",
        "wing_cast",
        "turtle_bubble",
        "braced_bash",
        "bite",
        "claw",
        "punch",
        "maul",
        "sting",
        "tail_swipe",
    ]
    | None = None,
    clip: list[str] | None = None,
    usage: Literal["enemy", "companion"] = "enemy",
    json: Json = False,
) -> int:
    """Make Idle, Walk and Attack for any rigged creature.

    Args:
        rigged: The creature.
        attack: The style of its attack; by default, the one that suits it.
        clip: Make this one instead: Idle, Walk, Trot, Run, Jump, Fly, Glide, Swim, Attack, Hit or
            Death. May be repeated.
        usage: Names the attack's impact event.
    """
    from npckit.pipeline.rechecking import generated_clips

    result = npckit.generate(rigged, output, attack=attack, clips=clip, usage=usage)
    return report_rechecked(generated_clips(result, output), output, json)
