"""What a crowd of one character costs a game.

Equal inputs must give equal reports, so nothing is timed here: the work is counted, and turned into
time by two constants that `benchmarks/cost.py` measures.
"""

from dataclasses import dataclass

from npckit.core.character import Character
from npckit.runtime.world.cache import array_bytes, image_bytes

INSTANCES = 40
# Seconds on the machine of docs/measurements.md: for any step, and for a joint of a character.
STEP, JOINT = 19e-6, 5.3e-9
_MATRIX = 48  # bytes


@dataclass(frozen=True)
class Cost:
    """Of all the `instances`.

    Attributes:
        seconds: an estimate for one step on one core, with a controller and two clips blended.
        upload: the bytes of matrices that go to the GPU in each frame.
        draws: with instancing.
        memory: the bytes of meshes, keys and decoded textures, which the instances share.
    """

    instances: int
    seconds: float
    joints: int
    upload: int
    vertices: int
    triangles: int
    draws: int
    memory: int


def cost_of(character: Character) -> Cost:
    """That of `INSTANCES` of `character`."""
    joints = INSTANCES * len(character.skeleton)
    return Cost(
        INSTANCES,
        STEP + JOINT * joints,
        joints,
        _MATRIX * joints,
        INSTANCES * sum(len(mesh.positions) for mesh in character.meshes),
        INSTANCES * character.triangle_count,
        len(character.meshes),
        array_bytes(character) + sum(map(image_bytes, character.images)),
    )
