"""Before and after `fix`, on every walk, run and idle of the corpus's legged characters.

    python benchmarks/repair.py [--all]

The figures after are taken from the vertices that three.js gives for the written file. Without
`--all`, only the fifteen reference walks and a few retargets run. The tests share its checks.
"""

import itertools
import statistics
import sys
import tempfile
from pathlib import Path

from harness import Figures, best

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

import npckit
from npckit.anatomy.infer import body_of
from npckit.pipeline.fixing import KEPT, UNMENDED
from support.needs import corpus_folder
from support.played import figures_in_three
from support.walks import FAITHFUL, FOX, KAYKIT, LIBRARY, RETARGETS, WALKS, WOLF, YETI, departure

CORPUS = corpus_folder() or sys.exit("set NPCKIT_CORPUS")
MODELS = (".glb", ".gltf", ".vrm", ".fbx", ".mesh", ".bbmodel", ".geo.json")
# No rule was set from these, so they show what to expect of a new file.
HELD_OUT = {
    *("Parasaurolophus.glb", "Rat.glb", "Armabee.gltf", "Squidle.gltf", "Fish2.glb", "Birb.gltf"),
    *("Skeleton.fbx", "Pug.fbx", "Dragon.fbx", "Bat.fbx", "bird-eagle.glb", "fish-whale.glb"),
}
# Each gait goes onto each body of its group, as a stand-in for files that the corpus lacks.
QUATERNIUS, MESH2MOTION = "creatures/quaternius/", "creatures/mesh2motion/"
CROSSINGS = [
    (
        [FOX, WOLF, QUATERNIUS + "Bull.glb", QUATERNIUS + "Triceratops.glb"],
        {
            FOX: ["Walk", "Run"],
            WOLF: ["Walk", "Gallop"],
            MESH2MOTION + "fox-animations.glb": ["Walk", "Run"],
            MESH2MOTION + "horse-animations.glb": ["Walk", "Trot"],
        },
    ),
    (
        [
            QUATERNIUS + "Dino.gltf",
            QUATERNIUS + "Velociraptor.glb",
            MESH2MOTION + "kaiju-animations.glb",
            "creatures/kenney/character-soldier.glb",
            "humanoids/robot_expressive/RobotExpressive.glb",
            "ogre/sinbad/Sinbad.mesh",
            "unusual/George.glb",
            "unusual/Godette.vrm",
        ],
        {
            LIBRARY: ["Idle_Loop", "Walk_Loop", "Jog_Fwd_Loop", "Crouch_Fwd_Loop"],
            KAYKIT: ["Walking_A", "Running_A"],
            YETI: ["Walk"],
        },
    ),
]


def gate_faults(path, name):
    """List whether it misses a gate by npckit's own measure, or a length by three.js's."""
    if any(gate.clip for gate in npckit.check(path, clips=[name], strict=True).failures):
        return ["gates"]
    return ["three.js"] if max(figures_in_three(path, [name])[name].values()) > 1 else []


def repair(source, name, output):
    """Fix one clip. Returns its faults, the seconds that it took, and a row of a table."""
    before = npckit.check(source, clips=[name])
    seconds, fixed = best(lambda: npckit.fix(source, clips=[name]), repeats=1)
    npckit.save(fixed, output)
    after = npckit.check(output, clips=[name])
    old, new = source.clip(name), fixed.clip(name)
    # A clip that was cut shorter has no frame-for-frame source to be compared with.
    whole = new.duration > 0.9 * old.duration
    found = departure(source, old, new) if whole else dict.fromkeys(FAITHFUL, 0.0)
    faults = [id for id, value in found.items() if value > FAITHFUL[id]]
    faults += [note.id for note in fixed.notes if note.id in (UNMENDED, KEPT)]
    faults += gate_faults(output, new.name)
    at_2m = 2000 / body_of(source).height
    cells = [
        " → ".join(f"{result.gate(id, old.name).value * at_2m:.1f}" for result in (before, after))
        for id in ("sink", "slide")
    ]
    cells += [
        f"{found['change']:.1%}",
        f"{found['sway']:.1%}",
        f"{found['step']:.2f}",
        f"{seconds:.1f}",
    ]
    row = f"| {source.name} {name.split('|')[-1]} | {' | '.join(cells)} |"
    return set(faults), seconds, row + "".join(f" {fault.upper()}" for fault in faults)


def corpus_gaits():
    """Yield each walk, run and idle of a character with legs, and whether its file is held out."""
    for path in sorted(CORPUS.rglob("*")):
        if not path.name.endswith(MODELS):
            continue
        try:
            source = npckit.load(path)
        except npckit.NpckitError:
            continue  # the corpus has damaged files too
        if source.clips and source.meshes and body_of(source).rig.legs:
            for facts in npckit.check(source).clips:
                if facts.kind in ("idle", "walk", "run"):
                    yield source, facts.name, path.name in HELD_OUT


def crossed():
    """Yield whether each gait of the `CROSSINGS` passes on each other body, and which that is."""
    for models, sources in CROSSINGS:
        for model, (source, takes) in itertools.product(models, sources.items()):
            if model != source:
                clips = [f"New{take}={take}" for take in takes]
                merged = npckit.merge(CORPUS / model, CORPUS / source, clips=clips)
                for take in takes:
                    gates = npckit.check(merged, clips=[f"New{take}"], strict=True).failures
                    yield not any(g.clip for g in gates), f"{take} of {source} onto {model}"


def show_mended(figures, what, passed, **target):
    name = f"{what}: {sum(passed)} of {len(passed)}"
    figures.show(name, 100 * statistics.mean(passed), "%", **target)


def main(output):
    figures = Figures()
    npckit.fix(CORPUS / WALKS[0][0], clips=[WALKS[0][1]])  # loads the kernels
    print("| walk | sink, mm | slide, mm | change | sway | step | seconds |\n" + "|---" * 7 + "|")
    results = []
    for file, name in WALKS:
        results.append(repair(npckit.load(CORPUS / file), name, output))
        print(results[-1][2], flush=True)
    figures.show("reference walks that pass", sum(not r[0] for r in results), "", least=len(WALKS))
    figures.show("seconds a walk, median", statistics.median(r[1] for r in results), "s", most=2)

    retargeted = []
    for model, source, takes in RETARGETS:
        wishes = [f"New{take}={take}" for take in takes]
        npckit.merge(CORPUS / model, CORPUS / source, output=output, clips=wishes)
        retargeted += [not gate_faults(output, f"New{take}") for take in takes]
    figures.show("retargeted clips that pass", sum(retargeted), "", least=len(retargeted))

    if "--all" in sys.argv:
        results = [(*repair(source, name, output), held) for source, name, held in corpus_gaits()]
        print(*(row for faults, _, row, _ in results if faults), sep="\n")
        for what, held_out in (("walks, runs and idles", False), ("held-out files", True)):
            found = [faults for faults, *_, held in results if held == held_out]
            mended = [not faults & {UNMENDED, KEPT, "gates"} for faults in found]
            show_mended(figures, f"{what}, mended", mended, least=97)
            show_mended(figures, f"{what}, confirmed", [not each for each in found], least=90)
        figures.show("seconds a clip, mean", statistics.mean(r[1] for r in results), "s", most=2)
        results = list(crossed())
        print(*(name for passed, name in results if not passed), sep="\n")
        show_mended(figures, "gaits on other bodies", [passed for passed, _ in results])
    return figures.missed


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        sys.exit(main(Path(folder, "out.glb")))
