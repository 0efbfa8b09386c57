"""The graph of a machine: a card for each state, with a row and a wire for each transition."""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from nicegui import ui

from npckit.statemachine import Machine
from npckit.statemachine.sketches import Link, Place, Sketch

ANY = ("any",)


class Graph(ui.element, component="graph.js", esm={"npckit-graph": "web"}):
    """Emits `choose` with a place for `place_from`, `join` with `origin` and `to`, and `add`."""

    def __init__(self) -> None:
        super().__init__()
        ui.add_css(Path(__file__).with_name("graph.css"))
        self._props.update(cards=[], file="", selected="", live={"active": []})

    def show(self, name: str, sketch: Sketch, selected: Place, fitted: Machine | None) -> None:
        """Cards keep their places by `name`. States that `fitted` dropped are dimmed."""
        links = sketch.links
        cards = [_card(sketch, state, links, fitted) for state in (None, *sketch.states)]
        self._props.update(
            cards=cards if sketch.readable else [],
            file=name,
            selected=_id(selected) if selected else "",
        )
        self.update()

    def fit(self) -> None:
        """Show all the cards."""
        self.run_method("fit")

    def light(self, states: Iterable[str], taken: Link | None) -> None:
        """Mark the active states, and the transition that was taken last."""
        active = [_id(("states", state)) for state in states]
        self._props["live"] = {"active": active, "taken": taken and _id(taken.place)}
        self.update()


def place_from(id: str) -> Place:
    """The place that a `choose` event names."""
    return tuple(map(str, json.loads(id or "[]")))


def _id(place: Place) -> str:
    return json.dumps(place)


def _card(
    sketch: Sketch, name: str | None, links: list[Link], fitted: Machine | None
) -> dict[str, Any]:
    place = ANY if name is None else ("states", name)
    table = sketch.table(*place) if name is not None else {}
    final, initial = table.get("final") is True, name is not None and name == sketch.initial
    played = fitted.states.get(name) if fitted and name else None
    clip = str((played and played.clip) or table.get("clip") or "")
    dropped = bool(fitted and name and not played and name != "gesture")
    tip = "The character has no clip for this state" if dropped else name or "Every state not final"
    rows = [
        {
            "id": _id(link.place),
            "key": link.key,
            "target": link.to,
            "to": _id(("states", link.to)),
            **_fault(sketch, link.place, f"{link.key} → {link.to}"),
        }
        for link in links
        if link.origin == name
    ]
    return {
        "id": _id(place),
        "name": "Any state" if name is None else name,
        "detail": "blend" if "blend" in table else "" if clip == name else clip,
        "icon": "play_arrow" if initial else "stop" if final else "",
        "any": name is None,
        "root": name is None or initial,
        "final": final,
        "dropped": dropped,
        "rows": rows,
        **_fault(sketch, place, tip),
    }


def _fault(sketch: Sketch, place: Place, tip: str) -> dict[str, str]:
    for finding in sketch.findings:
        if finding.place == place:
            return {"fault": "fail" if finding.is_error else "warn", "tip": finding.message}
    return {"fault": "", "tip": tip}
