"""Before and after `fix`, on every walk, run and idle of the corpus's legged characters.

    python benchmarks/repair.py [--all]

The figures after are taken from the vertices that three.js gives for the written file. Without
`--all`, only the fifteen reference walks and the retargets run. The tests share its checks.
"""

import statistics
import sys
import tempfile
from pathlib import Path

from harness import Figures, best

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

import npckit
from npckit.anatomy.infer import body_of
from support.needs import corpus_folder
from support.played import figures_in_three
from support.walks import FAITHFUL, RETARGETS, WALKS, departure

CORPUS = corpus_folder() or sys.exit("set NPCKIT_CORPUS")


def passes(path, name):
    """Every gate by npckit's own measure, and the lengths by three.js's too."""
    gates = npckit.check(path, clips=[name], strict=True).failures
    return (
        not any(g.clip for g in gates) and max(figures_in_three(path, [name])[name].values()) <= 1
    )


def repair(source, name, output):
    """Whether it passes and is still the artist's, the seconds it took, and a row of a table."""
    before = npckit.check(source, clips=[name])
    seconds, fixed = best(lambda: npckit.fix(source, clips=[name]), repeats=1)
    npckit.save(fixed, output)
    after = npckit.check(output, clips=[name])
    old, new = source.clip(name), fixed.clip(name)
    # A clip that was cut shorter has no frame-for-frame source to be compared with.
    whole = new.duration > 0.9 * old.duration
    found = departure(source, old, new) if whole else dict.fromkeys(FAITHFUL, 0.0)
    faults = [id for id, value in found.items() if value > FAITHFUL[id]]
    faults += [] if passes(output, new.name) else ["gates"]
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
    return not faults, seconds, row + "".join(f" {fault.upper()}" for fault in faults)


def other_clips():
    files = (p for p in sorted(CORPUS.rglob("*")) if p.suffix in (".glb", ".gltf", ".vrm", ".fbx"))
    for path in files:
        source = npckit.load(path)
        name = path.relative_to(CORPUS).as_posix()
        if source.clips and source.meshes and body_of(source).rig.legs:
            known = [source.clip(clip).name for file, clip in WALKS if file == name]
            for facts in npckit.check(source).clips:
                if facts.kind in ("idle", "walk", "run") and facts.name not in known:
                    yield source, facts.name


def main(output):
    figures = Figures()
    npckit.fix(CORPUS / WALKS[0][0], clips=[WALKS[0][1]])  # loads the kernels
    print("| walk | sink, mm | slide, mm | change | sway | step | seconds |\n" + "|---" * 7 + "|")
    results = []
    for file, name in WALKS:
        results.append(repair(npckit.load(CORPUS / file), name, output))
        print(results[-1][2], flush=True)
    figures.show("reference walks that pass", sum(r[0] for r in results), "", least=len(WALKS))
    figures.show("seconds a walk, median", statistics.median(r[1] for r in results), "s", most=2)

    retargeted = []
    for model, source, takes in RETARGETS:
        wishes = [f"New{take}={take}" for take in takes]
        npckit.merge(CORPUS / model, CORPUS / source, output=output, clips=wishes)
        retargeted += [passes(output, f"New{take}") for take in takes]
    figures.show("retargeted clips that pass", sum(retargeted), "", least=len(retargeted))

    if "--all" in sys.argv:
        results = [repair(source, name, output) for source, name in other_clips()]
        print(*(row for passed, _, row in results if not passed), sep="\n")
        share = 100 * statistics.mean(r[0] for r in results)
        figures.show(f"of {len(results)} other walks, runs and idles", share, "%", least=90)
        figures.show("seconds a clip, mean", statistics.mean(r[1] for r in results), "s", most=2)
    return figures.missed


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        sys.exit(main(Path(folder, "out.glb")))
