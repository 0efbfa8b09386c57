"""What a character's materials need in order to differ in tint from the model that it shares.

The colours are worked out here, so that glTFast's own shaders serve in every render pipeline.
"""

from collections.abc import Sequence

import numpy as np

from npckit.core import pixels
from npckit.core.material import BASE_COLOR, TINT_MASK
from npckit.core.tint import parse_color, tinted, unpack_mask
from npckit.engines.plan import Actor, Files
from npckit.formats.gltf.container import Json
from npckit.mesh.tint.retint import retinted
from npckit.storage.files import sha256


def tints(actor: Actor, materials: Sequence[str], *, baked: str | None) -> tuple[list[Json], Files]:
    """The `TintData` of NpcData.cs for `actor`, and their textures. Its GLB has `baked` in it."""
    if actor.tint is None or actor.tint == baked:
        return [], {}
    color = parse_color(actor.tint)
    changes, textures = [], {}
    for mask in actor.model.masks:
        meshes = mask.meshes
        (new,) = retinted(meshes[:1], color, whole=False)
        change: Json = {"material": materials[mask.material], "texture": "", "ramp": []}
        factor = meshes[0].material.base_color
        if mask.replaces == "texture":
            image = new.material.textures[BASE_COLOR].image
            change["texture"] = f"Tints/{actor.id}-{sha256(image.data)[:8]}.png"
            textures[change["texture"]] = image.data
        elif any(mesh.colors for mesh in meshes):
            texels = pixels.decode(meshes[0].material.textures[TINT_MASK].image)
            coverage, shade = unpack_mask(texels.reshape(-1, 4))
            lit = tinted(np.zeros(3), color, np.ones(1), shade)
            change["ramp"] = np.hstack([lit, coverage]).round(5).ravel().tolist()
            change |= {"rampWidth": texels.shape[1], "uvSet": mask.uv_set}
        else:
            red, green, blue = new.colors[0][0, :3].tolist()
            factor = (red, green, blue, factor[3])
        changes.append(change | {"factor": dict(zip("rgba", factor, strict=True))})
    return changes, textures
