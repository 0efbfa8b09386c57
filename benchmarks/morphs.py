"""How far morphs are off after decimation, beside a collapse that sees only the bind shape.

python benchmarks/morphs.py   (needs NPCKIT_CORPUS)
"""

import os
import time
from pathlib import Path

import numpy as np

import npckit
from npckit.core.topology import Topology
from npckit.mesh.simplify.decimate import decimate
from npckit.mesh.simplify.morph_error import MorphGauge
from npckit.mesh.simplify.morphs import decimate_with_morphs
from npckit.mesh.simplify.original import Original

# The last set no rule.
CASES = [
    ("humanoids/vrm/cool_banana.vrm", 1000),
    ("humanoids/valid/Asian_F_1_Casual.glb", 2000),
    ("humanoids/valid/Asian_F_1_Casual.glb", 6000),
    ("unusual/Godette.vrm", 1000),
]


def main() -> None:
    for name, budget in CASES:
        meshes = npckit.load(Path(os.environ["NPCKIT_CORPUS"], name)).meshes
        original = Original(meshes, Topology.of(meshes))
        gauge = MorphGauge(original)
        print(f"{name}, {len(gauge.names)} morphs, {len(original.shape.faces)} to {budget}")
        for label in ("by shape", "with morphs"):
            start = time.perf_counter()
            if label == "by shape":
                parts = decimate(meshes, original.shape, budget, move=True)
            else:
                parts = decimate_with_morphs(original, budget, move=True)
            seconds, error = time.perf_counter() - start, gauge.measure(parts)
            print(
                f"  {label}: worst morph {error.morphed.max() * 1000:.1f} mm, "
                f"median {np.median(error.morphed) * 1000:.1f} mm, "
                f"bind shape {error.at_rest * 1000:.1f} mm, {seconds:.1f} s"
            )


if __name__ == "__main__":
    main()
