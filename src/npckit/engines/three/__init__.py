"""three.js: modules that are the same in every export, and the cast as data beside it."""

import json
from importlib import resources
from typing import Any

from npckit.core.errors import NpckitError
from npckit.core.pixels import KTX2
from npckit.engines.bodies import body_plan
from npckit.engines.plan import Files, Model, Plan, Prop
from npckit.engines.shipped import files_below, shipped
from npckit.engines.three.bounds import bounding_sphere
from npckit.engines.world import standard_places, world_data

# GLTFLoader reads only JOINTS_0 and WEIGHTS_0.
INFLUENCES = 4

_SHIPPED = (".js", ".ts", ".html", ".md")


def files(plan: Plan) -> Files:
    """The export. No name of a user's goes into any file but the JSON, the GLBs and the credits."""
    static = files_below(resources.files(__name__) / "static")
    found = {name: shipped(file) for name, file in static if name.endswith(_SHIPPED)}
    for model in plan.models:
        _require_plain_textures(model)
        found[f"models/{model.id}.glb"] = model.glb
    for actor in plan.actors:
        found[f"portraits/{actor.id}.png"] = actor.portrait
        if actor.credits:
            found[f"credits/{actor.id}.md"] = actor.credits
    for prop in plan.props:
        _require_plain_textures(prop)
        found[f"props/{prop.id}.glb"] = prop.glb
    cast = {
        "format_version": 1,
        "characters": [{**actor.to_dict(), "body": body_plan(actor)} for actor in plan.actors],
        "models": [_described(model) for model in plan.models],
        **world_data(plan),
    }
    found["characters.json"] = (json.dumps(cast, separators=(",", ":")) + "\n").encode()
    return found


def _described(model: Model) -> dict[str, Any]:
    return {
        **model.to_dict(),
        "joints": len(model.character.skeleton),
        "places": standard_places(model.character),
        "bounds": bounding_sphere(model),
        "limbs": model.limbs,
    }


def _require_plain_textures(model: Model | Prop) -> None:
    for mesh in model.character.meshes:
        if any(texture.image.mime_type == KTX2 for texture in mesh.material.textures.values()):
            raise NpckitError(
                f'the mesh "{mesh.name}" has a KTX2 texture, which three.js needs a decoder for',
                file=model.character.source,
                hint="use a copy of the model with PNG, JPEG or WebP textures",
            )
