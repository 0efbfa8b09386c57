"""What a file holds."""

from collections.abc import Mapping
from typing import Any

import npckit
from npckit.cli.show.cells import explain_guesses, kind, speed
from npckit.cli.terminal import line, table


def inspection(found: Mapping[str, Any]) -> None:
    """Print what `inspect` found."""
    from npckit.anatomy.summary import rig_rows  # NumPy must not load with the command line

    bones = sum(not joint["helper"] for joint in found["joints"])
    others = f" and {len(found['joints']) - bones} plain nodes" * (bones < len(found["joints"]))
    line(
        (found["name"], "heading"),
        f": {found['height']:.3f} m tall at rest, {found['triangles']:,} triangles, "
        f"{bones} joints{others}, {len(found['clips'])} clips",
    )
    depths: dict[str | None, int] = {None: -1}
    children: dict[str | None, list[str]] = {}
    for joint in found["joints"]:
        depths[joint["name"]] = depths[joint["parent"]] + 1
        children.setdefault(joint["parent"], []).append(joint["name"])
    tree, pending = [], children.get(None, [])[::-1]
    while pending:
        tree.append(name := pending.pop())
        pending += children.get(name, [])[::-1]
    table(("joints",), (("  " * depths[name] + name,) for name in tree))
    table(("rig", "", "evidence"), rig_rows(found["rig"]))
    table(
        ("mesh", "triangles", "moved by", "morphs", "materials"),
        (
            (
                mesh["name"],
                f"{mesh['triangles']:,}",
                "skin" if mesh["skinned"] else mesh["joint"] or "-",
                str(len(mesh["morphs"]) or "-"),
                ", ".join(mesh["materials"]),
            )
            for mesh in found["meshes"]
        ),
    )
    table(("image", "size"), ((i["name"], "{} x {}".format(*i["size"])) for i in found["images"]))
    table(("socket", "on"), ((s["name"], s["joint"] or "the model") for s in found["sockets"]))
    table(
        ("clip", "seconds", "kind", "speed", "motion", "events"),
        (
            (
                clip["name"],
                f"{clip['duration']:.3f}",
                kind(clip),
                speed(clip["speed"]),
                clip["origin"],
                ", ".join(event["name"] for event in clip["events"]),
            )
            for clip in found["clips"]
        ),
    )
    explain_guesses(found["clips"])
    oddities = ((n["level"], npckit.Note(**n).advised().message) for n in found["notes"])
    table(("oddities", ""), oddities)
