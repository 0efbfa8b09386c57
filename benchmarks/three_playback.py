"""python benchmarks/three_playback.py [MODEL]

What a tick of 200 exported characters costs in three.js, against a plain AnimationMixer on the same
clips, and how much it allocates. Nothing is drawn.
"""

import tempfile
from pathlib import Path

from harness import Figures, model, node

import npckit

COUNT = 200
MOST = 1.2


def main():
    figures = Figures()
    with tempfile.TemporaryDirectory() as folder:
        npckit.export(model(), Path(folder, "export"), engine="three")
        found = node("three_playback.mjs", folder, COUNT)
    for name, case in found.items():
        figures.show(f"{name}: plain mixer", 1e6 * case["plain"] / COUNT, "us")
        figures.show(f"{name}: npckit", 1e6 * case["ours"] / COUNT, "us")
        figures.show(f"{name}: ratio", case["ours"] / case["plain"], "", most=MOST)
        figures.show(f"{name}: allocated in a tick", case["bytes"], "bytes", most=1)
    return figures.missed


if __name__ == "__main__":
    raise SystemExit(main())
