"""How often `rig` finds the right body with no hint: python benchmarks/skeletons.py [WORD...]

A body is right if it gets the right numbers of legs, arms and wings, the right way up and facing
the right way. CD-J2J is the mean of the two one-way mean distances between the weighted joints and
the true ones, in per cent of the mesh's longest side. Only tuned bodies get a row or a picture, so
that those set aside set no rule. Exits with 1 if a target is missed.
"""

import argparse
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

import harness
import numpy as np
from enlarged import subdivided
from PIL import ImageOps
from scipy.spatial import KDTree
from scipy.spatial.transform import Rotation
from skeleton_cases import PARTS, SOURCES, TURNS, cases, things, turned, weighted_places

import npckit
from npckit.anatomy.infer import rig_of
from npckit.core.character import Character
from npckit.core.errors import NpckitError
from npckit.core.topology import join
from npckit.pipeline.rig_verb import Rigging, rig_and_measure
from npckit.raster.floor import WALL
from npckit.raster.stills import sheet, still

REFUSAL = 15.0
CLIPS = ("Idle", "Walk", "Attack", "Death")
# About 14,000 triangles, and 500,000 with each edge cut in six.
TIMED = "mannequiny"


@dataclass(frozen=True)
class Score:
    """Of one body. `limbs` and `fingers` are what was found, and `error` is its CD-J2J."""

    rigged: Character | None = None
    fault: str = ""
    limbs: tuple = ()
    fingers: tuple = ()
    error: float = REFUSAL
    seconds: float = 0.0


def score(case):
    """Rig the body of `case` with no hint, and compare it with the truth."""
    truth = case.truth
    try:
        seconds, rigged = harness.best(lambda: npckit.rig(case.bare), 1)
    except NpckitError as error:
        return Score(fault=f"refused: {error.cause}")
    rig = rig_of(rigged)
    turn, scale, offset = _way_back(rigged, case.bare)
    joints = scale * turn.apply(weighted_places(rigged)) + offset
    gaps = [
        KDTree(a).query(b)[0].mean() for a, b in ((joints, truth.joints), (truth.joints, joints))
    ]
    limbs = len(rig.legs), len(rig.arms), len(rig.wings)
    faults = {
        "other limbs": limbs not in truth.limbs,
        "wrong up": turn.apply(rig.up) @ truth.up < np.sqrt(0.5),
        "wrong front": turn.apply(rig.front) @ truth.front < np.sqrt(0.5),
    }
    fault = ", ".join(name for name, found in faults.items() if found)
    error = 100 * np.mean(gaps) / np.ptp(join(case.bare.meshes)[0], axis=0).max()
    fingers = tuple(len(rig.fingers(arm)) for arm in rig.arms)
    return Score(rigged, fault, limbs, fingers, error, seconds)


def _way_back(rigged, bare):
    """Find the turn, scale and offset that lay the vertices of `rigged` on those of `bare`."""
    ours, theirs = (join(each.meshes)[0].astype(float) for each in (rigged, bare))
    size = np.ptp(theirs, axis=0).max()
    if len(ours) == len(theirs):
        turn, scale, offset = _similarity(ours, theirs)
        if np.abs(scale * turn.apply(ours) + offset - theirs).max() < 1e-3 * size:
            return turn, scale, offset
    # Cleaning has dropped or merged vertices, so pair them by nearness, from each quarter turn.
    tree, some, found = KDTree(theirs), ours[:: 1 + len(ours) // 500], []
    for turn in Rotation.create_group("O"):
        points = turn.apply(ours)
        scale = size / np.ptp(points, axis=0).max()
        offset = theirs.min(axis=0) - scale * points.min(axis=0)
        for _ in range(8):
            gaps, nearest = tree.query(scale * turn.apply(some) + offset)
            if np.ptp(nearest):
                turn, scale, offset = _similarity(some, theirs[nearest])
        found.append((gaps.mean() / scale, turn, scale, offset))
    return min(found, key=lambda each: each[0])[1:]


def _similarity(points, goals):
    ours, theirs = points - points.mean(axis=0), goals - goals.mean(axis=0)
    turn, scale = (
        Rotation.align_vectors(theirs, ours)[0],
        np.linalg.norm(theirs) / np.linalg.norm(ours),
    )
    return turn, scale, goals.mean(axis=0) - scale * turn.apply(points.mean(axis=0))


def passes(bare):
    """Tell whether `bare` is rigged and given its basic clips with no gate failed."""
    try:
        rigged, gates = rig_and_measure(bare, Rigging())
        if any(gate.status == "fail" for gate in gates):
            return False
        return npckit.check(npckit.generate(rigged, clips=CLIPS)).passed
    except NpckitError:
        return False


def refused(thing):
    try:
        npckit.rig(thing)
    except NpckitError:
        return True
    return False


def measure(case, options, pictures):
    """Score `case`, and print its row if it is tuned. Returns what the totals need."""
    truth, found = case.truth, score(case)
    wrong = found.rigged is not None and bool(found.fault)
    unseen = wrong and not options.quick and passes(case.bare)
    hands = truth.limbs[0][1] if truth.fingers else 0
    right = min(hands, sum(count in truth.fingers for count in found.fingers))
    if case.part == "tuned":
        name = "/".join(case.name.split("/")[-2:])[-36:]
        limbs = ("".join(map(str, each)) or "-" for each in (truth.limbs[0], found.limbs))
        fingers = ("".join(map(str, each)) or "-" for each in (truth.fingers, found.fingers))
        plan = rig_of(found.rigged).plan if found.rigged else "-"
        print(
            f"{name:<37}{plan:<17}{' '.join(limbs):<9}{' '.join(fingers):<8}{found.error:6.1f}"
            f"{found.seconds:6.1f}  {found.fault[:70]}{', and PASSES' * unseen}".rstrip(),
            flush=True,
        )
        if options.sheet:
            shown, label = found.rigged or case.bare, f"{Path(case.name).stem} {found.fault}"
            picture = still(
                shown, view=options.view, size=options.size, skeleton=bool(found.rigged)
            )
            pictures.append((ImageOps.pad(picture, (options.size,) * 2, color=WALL), label))
    separate = any(truth.fingers)
    return {
        "right": not found.fault,
        "unseen": unseen,
        "error": found.error,
        "hands": hands * separate,
        "counted": right * separate,
        "stumps": hands * (not separate),
        "left bare": right * (not separate),
    }


def report(title, rows, figures, *, gated, judged):
    """Print the totals of `rows`, against the targets if they are `judged`."""

    def show(name, value, **target):
        figures.show(f"  {name}", value, "%", **(target if judged else {}))

    total = {key: sum(row[key] for row in rows) for key in rows[0]}
    print(f"\n{title}: {len(rows)} bodies")
    show("right legs, arms and wings", 100 * total["right"] / len(rows), least=90)
    if gated:
        show("wrong, and pass every gate", 100 * total["unseen"] / len(rows), most=2)
    show("CD-J2J, mean", total["error"] / len(rows), most=3)
    show("CD-J2J, median", np.median([row["error"] for row in rows]))
    if hands := total["hands"]:
        show(
            f"right count, of {hands} hands with fingers", 100 * total["counted"] / hands, least=90
        )
    if stumps := total["stumps"]:
        show(f"no fingers, of {stumps} hands with none", 100 * total["left bare"] / stumps)


def cost(figures):
    """Measure the `rig` command's time on a usual mesh, and its memory on a huge one."""
    bare = next(cases(words=[TIMED])).bare
    with tempfile.TemporaryDirectory() as folder:
        usual, huge, output = (Path(folder, f"{name}.glb") for name in ("usual", "huge", "out"))
        npckit.save(bare, usual)
        npckit.save(subdivided(bare, 6), huge)
        small = harness.command("rig", usual, "-o", output, repeats=3)
        large = harness.python("-m", "npckit", "rig", huge, "-o", output)
    count = bare.triangle_count
    figures.show(f"rig, {count:,} triangles", small.seconds, "s", most=3)
    figures.show(f"rig, {36 * count:,} triangles", large.seconds, "s")
    figures.show("  peak memory", large.megabytes / 1000, "GB", most=1.5)
    figures.show("  runs that failed", small.status + large.status, "", most=0)


def parse():
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("words", nargs="*", help="only the tuned bodies and things with one of these in the name")
    add("--part", choices=PARTS, help="only this part")
    add("--source", choices=SOURCES, help="only the corpus, or only what is made in code")
    add("--turn", choices=TURNS, help="turn the tuned bodies so first")
    add("--quick", action="store_true", help="do not try the gates on wrong bodies")
    add("--cost", action="store_true", help="measure time and memory instead")
    add("--sheet", type=Path, help="draw the tuned skeletons into this PNG")
    add("--view", default="three-quarter", help="of the sheet: front, three-quarter, side or back")
    add("--size", type=int, default=300, help="of a picture in the sheet, in pixels")
    options = parser.parse_args()
    if options.words or options.turn:
        if options.part == "aside":
            parser.error("the part set aside is only measured whole, and as it is")
        options.part = "tuned"
    return options


def main():
    options, figures, pictures = parse(), harness.Figures(), []
    if options.cost:
        cost(figures)
        return int(figures.missed)
    sources = [options.source] if options.source else SOURCES
    for part in [options.part] if options.part else PARTS:
        if part == "tuned":
            print(f"{'true, then found:':<54}{'limbs':<9}{'fingers':<8}CD-J2J     s")
        groups = {}
        for case in cases([part], sources, options.words):
            row = measure(turned(case, options.turn) if options.turn else case, options, pictures)
            groups.setdefault(case.truth.source, []).append(row)
        if len(groups) > 1:
            groups["together"] = [row for rows in groups.values() for row in rows]
        for source, rows in groups.items():
            judged = part == "aside" and source == "together"
            report(f"{part}, {source}", rows, figures, gated=not options.quick, judged=judged)
        if "made" in sources and not options.turn and (tried := things(part, options.words)):
            taken = [thing.name for thing in tried if not refused(thing)]
            print(f"\n{part}: {len(tried)} things")
            figures.show("  refused", 100 * (1 - len(taken) / len(tried)), "%", least=100)
            if taken and part == "tuned":
                print("  rigged:", *taken)
    if pictures:
        columns = int(np.ceil(np.sqrt(1.3 * len(pictures))))
        sheet(*zip(*pictures, strict=True), columns=columns).save(options.sheet)
    return int(figures.missed)


if __name__ == "__main__":
    sys.exit(main())
