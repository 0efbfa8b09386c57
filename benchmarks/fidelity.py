"""Puts every clip of the corpus through `fix`, and through `merge` onto three other bodies.

    python benchmarks/fidelity.py [--fix-only] [PART OF A FILE'S PATH ...]

Counts what became of each clip, and names those that fail `fidelity` or could not be mended.
"""

import os
import sys
from collections import Counter
from dataclasses import replace
from pathlib import Path

import npckit
from npckit.anatomy.infer import rig_of
from npckit.checks.fidelity import fidelity_gate

FOLDERS = ("kaykit", "creatures", "humanoids", "fbx", "bvh", "unusual", "khronos", "ogre", "gecko")
SUFFIXES = (".glb", ".gltf", ".fbx", ".bvh", ".mesh", ".bbmodel")
# By the number of legs. There is one more than is needed, since a source may be one of them.
BODIES = {
    2: (
        "humanoids/mesh2motion/human-male.glb",
        "kaykit/characters/Mage.glb",
        "creatures/quaternius/Yeti.gltf",
        "humanoids/quaternius_modular/Farmer.glb",
    ),
    4: (
        "creatures/quaternius/Wolf.glb",
        "creatures/mesh2motion/fox-panda.glb",
        "creatures/quaternius/Bull.glb",
        "creatures/quaternius/Triceratops.glb",
    ),
}


def outcomes(label, result, before):
    """Count the clips of `result`, and print those at fault."""
    gates = {clip.name: fidelity_gate(clip) for clip in result.clips if clip.fidelity}
    left = {note.where: note for note in result.notes if note.id in ("unmended", "kept")}
    counts = Counter()
    for clip in result.clips:
        gate = gates.get(clip.name)
        if gate and gate.status != "pass":
            outcome = "fails fidelity"
            print(f"{label}, {clip.name}: {gate.where} {gate.figure(gate.value)}", flush=True)
        elif clip.name in left:
            outcome = left[clip.name].id
            print(f"{label}: {outcome} {left[clip.name].message.split('. In a')[0]}", flush=True)
        elif clip in before or clip.origin == "retargeted":
            outcome = "needs no repair"
        else:
            outcome = "repaired" if gate else "copied"
        counts[outcome] += 1
    return counts


def main(arguments):
    corpus = Path(os.environ["NPCKIT_CORPUS"])
    parts = [argument for argument in arguments if not argument.startswith("--")]
    files = sorted(
        file
        for folder in FOLDERS
        for file in (corpus / folder).rglob("*")
        if file.name.endswith(SUFFIXES) or file.name.endswith(".geo.json")
        if not parts or any(part in file.as_posix() for part in parts)
    )
    bodies = {
        name: replace(npckit.load(corpus / name), clips=())
        for names in BODIES.values()
        for name in names
    }
    totals = {"fix": Counter(), "merge": Counter()}
    for file in files:
        label = file.relative_to(corpus).as_posix()
        try:
            source = npckit.load(file)
        except npckit.NpckitError:
            continue
        if not source.clips:
            continue
        if source.meshes:
            totals["fix"] += outcomes(f"fix {label}", npckit.fix(source), source.clips)
        others = [name for name in BODIES.get(len(rig_of(source).legs), ()) if name != label]
        for name in () if "--fix-only" in arguments else others[:3]:
            for merged in _merged(bodies[name], source):
                totals["merge"] += outcomes(f"{label} onto {Path(name).stem}", merged, ())
    for verb, counts in totals.items():
        print(f"{verb}: {counts.total()} clips, {dict(counts.most_common())}")


def _merged(body, source):
    """Yield `body` with all the clips or, if one of them is refused, with each that is not."""
    try:
        yield npckit.merge(body, source)
    except npckit.NpckitError:
        for clip in source.clips if len(source.clips) > 1 else ():
            yield from _merged(body, replace(source, clips=(clip,)))


if __name__ == "__main__":
    main(sys.argv[1:])
