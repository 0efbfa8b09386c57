"""`inspect`: what a file holds."""

from typing import Any

import numpy as np

from npckit.anatomy.infer import body_of
from npckit.anatomy.summary import anatomy_summary, rig_summary
from npckit.checks import ClipFacts, check
from npckit.core.character import Character, Note
from npckit.core.clip import Clip
from npckit.core.pixels import image_size
from npckit.pipeline.files import Source, as_character


def inspect(source: Source) -> dict[str, Any]:
    """Joints, meshes, clips, size and oddities, as the JSON data that `inspect --json` prints.

    Sizes and bounds are of skinned vertices, in metres.
    """
    character = as_character(source)
    skeleton = character.skeleton
    body = body_of(character)
    result = check(character, body=body)
    facts = {clip.name: clip for clip in result.clips}
    points = body.surface.rest if character.meshes else skeleton.rest_positions
    points = points if len(points) else np.zeros((1, 3))
    oddities = [
        Note(gate.id, f"{gate.clip}: {gate.message}" if gate.clip else gate.message)
        for gate in result.gates
        if gate.id in ("size", "origin", "upright", "motion") and gate.status in ("warn", "fail")
    ]
    return {
        "name": character.name,
        "height": float(np.ptp(points[:, 1])),
        "bounds": [points.min(axis=0).tolist(), points.max(axis=0).tolist()],
        "triangles": character.triangle_count,
        "joints": [
            {"name": name, "parent": skeleton.names[parent] if parent >= 0 else None}
            | {"helper": bool(helper)}
            for name, parent, helper in zip(
                skeleton.names, skeleton.parents, skeleton.helpers, strict=True
            )
        ],
        "anatomy": anatomy_summary(body.rig),
        "rig": rig_summary(body.rig),
        "meshes": _meshes(character),
        "images": [
            {"name": image.name, "type": image.mime_type, "size": list(image_size(image))}
            for image in character.images
        ],
        "clips": [_clip(clip, facts.get(clip.name)) for clip in character.clips],
        "sockets": [
            {"name": socket.name, "joint": socket.joint, "position": list(socket.position)}
            for socket in character.sockets
        ],
        "notes": [vars(note).copy() for note in (*character.notes, *oddities)],
    }


def _meshes(character: Character) -> list[dict[str, Any]]:
    parts: dict[str, dict[str, Any]] = {}
    for mesh in character.meshes:
        carrier = mesh.joints[0, 0] if mesh.rigid and mesh.joints is not None else None
        part = parts.setdefault(
            mesh.name,
            {
                "name": mesh.name,
                "vertices": 0,
                "triangles": 0,
                "skinned": mesh.joints is not None and not mesh.rigid,
                "joint": None if carrier is None else character.skeleton.names[carrier],
                "materials": [],
                "morphs": [morph.name for morph in mesh.morphs],
            },
        )
        part["vertices"] += len(mesh.positions)
        part["triangles"] += len(mesh.triangles)
        part["materials"].append(mesh.material.name)
    return list(parts.values())


def _clip(clip: Clip, facts: ClipFacts | None) -> dict[str, Any]:
    """With no mesh to measure on, only what the clip states is known."""
    stated = {"name": clip.name, "duration": clip.duration, "kind": clip.kind, "loop": clip.loop}
    stated |= {
        "guessed": [],
        "speed": clip.speed,
        "direction": clip.direction,
        "bounds": None,
        "feet": [],
    }
    return (facts.to_dict() if facts else stated) | {
        "lead_in": clip.lead_in,
        "origin": clip.origin,
        "edits": list(clip.edits),
        "events": [{"name": event.name, "time": event.time} for event in clip.events],
    }
