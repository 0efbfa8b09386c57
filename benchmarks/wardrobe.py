"""The wardrobe's speed: python benchmarks/wardrobe.py [PACK]

Generates citizens and writes their GLBs, from the demo's pack unless another is given. The peer is
npckit's own reading of the same GLBs. Exits with 1 if a target is missed.
"""

import sys
import tempfile
import time
from pathlib import Path

import harness
import numpy as np

import npckit
from npckit import wardrobe
from npckit.samples.town import pack_files
from npckit.storage.exports import write_export

COUNT, DRESSED = 10_000, 60


def main(folder):
    write_export(folder / "pack", pack_files())
    pack = wardrobe.Pack(sys.argv[1] if sys.argv[1:] else folder / "pack")
    figures, file = harness.Figures(), folder / "citizen.glb"
    seconds, town = harness.best(lambda: wardrobe.citizens(pack, COUNT), 3)
    name = f"appearances, from {len(pack.parts())} parts"
    figures.show(name, COUNT / seconds / 1e3, "k/s", least=10)

    wardrobe.dress(pack, town[-1], file)  # imports, and the rig's clips
    dressing, reading = [], []
    for appearance in town[:DRESSED]:  # each is new, so some of its art is still to be decoded
        start = time.perf_counter()
        wardrobe.dress(pack, appearance, file)
        dressing.append(time.perf_counter() - start)
        reading.append(harness.best(lambda: npckit.load(file), 1)[0])
    figures.show("a dressed GLB, written: median", np.median(dressing) * 1e3, "ms", most=50)
    figures.show("the same: slowest", max(dressing) * 1e3, "ms")
    figures.show("against reading that GLB", np.median(dressing) / np.median(reading), "x")
    return figures.missed


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        sys.exit(main(Path(scratch)))
