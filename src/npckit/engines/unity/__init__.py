"""Unity: a package whose scripts are the same in every export, and the cast as data for them.

The data is shaped for `JsonUtility`, which reads no null, dictionary or array of arrays.
"""

import json
from importlib import resources

from npckit.engines.plan import Files, Plan
from npckit.engines.shipped import files_below, shipped
from npckit.engines.unity.animator import controller
from npckit.engines.unity.models import prepare
from npckit.engines.unity.tints import tints
from npckit.storage.files import sha256

# glTFast imports up to four joints and weights a vertex, by its list of features.
INFLUENCES = 4


def files(plan: Plan) -> Files:
    """The export. No name of a user's goes into any file but the JSON, the GLBs and the credits."""
    static = files_below(resources.files(__name__) / "static")
    found = {name: shipped(file) for name, file in static}
    models, characters = [], {}
    for model in plan.models:
        actors = [actor for actor in plan.actors if actor.model is model]
        prepared = prepare(model, actors)
        found[f"Models/{model.id}.glb"] = prepared.glb
        models.append(prepared.data)
        for actor in actors:
            changes, textures = tints(actor, prepared.materials, baked=actors[0].tint)
            found |= {**textures, f"Portraits/{actor.id}.png": actor.portrait}
            if actor.credits:
                found[f"Credits/{actor.id}.md"] = actor.credits
            characters[actor.id] = {
                "id": actor.id,
                "name": actor.name,
                "model": model.id,
                "tints": changes,
                "controller": controller(actor, prepared),
            }
    cast = {
        "format_version": 1,
        "characters": [characters[actor.id] for actor in plan.actors],
        "models": models,
    }
    # By this the editor knows whether what it built is still up to date.
    parts = [json.dumps(cast), *(sha256(found[name]) for name in sorted(found))]
    cast["digest"] = sha256("".join(parts).encode())
    found["npckit-characters.json"] = (json.dumps(cast, separators=(",", ":")) + "\n").encode()
    return found
