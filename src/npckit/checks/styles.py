"""The gates on an attack's style, from `styles.toml`.

Each follows real vertices from the first frame, less the motion of the joint that bears them, so
that leaning or turning the body cannot pass for the style.
"""

from collections.abc import Iterator, Sequence

import numpy as np

from npckit.anatomy import landmarks
from npckit.checks.registry import default_limit, verdict, worst
from npckit.checks.results import Gate
from npckit.checks.tracking import ClipTracker
from npckit.core.intent import Region, Style
from npckit.storage.tables import package_tables

STYLE_GATES = package_tables(__package__, "styles.toml")
_LEFT, _UP, _AHEAD = np.eye(3)
_DIRECTIONS = {
    "out": _LEFT,
    "aside": _LEFT,
    "up": _UP,
    "down": -_UP,
    "ahead": _AHEAD,
    "back": -_AHEAD,
}


def style_gates(
    tracker: ClipTracker, style: Style, impact: float, regions: Sequence[Region]
) -> Iterator[Gate]:
    """Judge `style`, for a blow that lands at the fraction `impact` of the clip."""
    body, struck = tracker.body, tracker.frame(impact)
    for row in STYLE_GATES[style]["gates"]:
        id, windup = row["id"], row.get("windup", False)
        least = row.get("times", 1) * default_limit(id, growth=body.growth, height=body.height)
        gates = []
        for mark, side in zip(landmarks.find(body, row["part"], regions), (1, -1), strict=False):
            gains = tracker.moves(mark)[: struck + 1] * [side, 1, 1] @ _DIRECTIONS[row["along"]]
            gains = np.abs(gains) if row["along"] == "aside" else gains
            frame, where = (int(gains.argmax()), None) if windup else (struck, mark.name)
            gates.append(
                tracker.gate(id, gains[frame], row["fault"], frame, least=least, where=where)
            )
        if len(gates) >= landmarks.needed(row["part"]):
            yield worst(gates)
        elif not windup:
            message = f"the body has no part on which to measure {style}: state its `roles`"
            yield verdict(id, tracker.clip.name, False, message, limit=least)
