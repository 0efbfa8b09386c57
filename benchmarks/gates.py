"""Skinning and `npckit check`, beside three.js: python benchmarks/gates.py [FILE]

Exits with 1 if a target is missed. The targets are set for the default model.
"""

import sys

import harness

import npckit
from npckit.core.surface import Surface


def main():
    file = harness.model()
    # First, while this process is small: a child's peak memory starts at its parent's.
    usage, check = harness.command("--help"), harness.command("check", file)

    character = npckit.load(file)
    frames = [(clip, clip.even_times()) for clip in character.clips]
    three = harness.node("three_skinning.mjs", file, data=[times.tolist() for _, times in frames])
    # The gates skin a welded surface, which is smaller. This is every vertex, as in three.js.
    surface = Surface.of(character)
    assert len(surface) == three["vertices"]
    count = sum(len(times) for _, times in frames)
    ours, _ = harness.best(lambda: [surface.scan(clip, times) for clip, times in frames], 15)

    print(f"{file.name}: {len(surface):,} vertices, {len(frames)} clips, {count:,} frames")
    figures, each = harness.Figures(), 1e9 / (count * len(surface))
    figures.show("three.js, pose and skin", three["seconds"], "s")
    figures.show("three.js, a vertex", three["seconds"] * each, "ns")
    figures.show("npckit, a vertex (sample, pose, skin, reduce)", ours * each, "ns")
    figures.show("  times as fast as three.js", three["seconds"] / ours, "", least=50)
    figures.show("npckit check, whole process", check.seconds, "s")
    figures.show("  on the clock", check.wall, "s")
    figures.show("  share of three.js's time", check.seconds / three["seconds"], "", most=1 / 3)
    figures.show("  peak memory", check.megabytes, "MB", most=500)
    figures.show("npckit --help", usage.seconds, "s", most=0.3)
    return int(figures.missed)


if __name__ == "__main__":
    sys.exit(main())
