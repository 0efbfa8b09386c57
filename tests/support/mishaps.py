"""Real kills, full disks and races.

    PYTHONPATH=tests python -m support.mishaps SCRATCH SMALL [ROUNDS [VERB...]]

Each verb turns a good output "old" into "new", and is killed before each change or at a random
moment, runs out of room, or races another run. SMALL is an empty file system of a few megabytes,
which this fills. It is too slow for the suite, and needs fork.
"""

import json
import os
import random
import shutil
import signal
import sys
import time
from collections import Counter
from pathlib import Path

import npckit
from npckit import reactions, wardrobe
from npckit.reactions.table import SUMMARY
from npckit.samples import town
from npckit.storage.atomic import is_partial, write_bytes
from npckit.storage.exports import RECORD
from support import kills
from support.legacy_tree import write_model
from support.workshop import STATUE, Workshop, contents, manifest_of


def verbs(scratch):
    """By name, functions of an output folder and whether to write the new version."""
    shop = Workshop(scratch / "shop")
    body = STATUE.replace("body", "../body")
    texts = (body, body + "sockets.hand.joint = 'hand.r'\n")
    recipes = [shop.write(text, f"{index}/hero.toml") for index, text in enumerate(texts)]
    built = [
        npckit.build(r, scratch / f"built{i}").outcomes[0].folder for i, r in enumerate(recipes)
    ]
    for name, data in town.sources().items():
        write_bytes(scratch / name, data)
    pack = wardrobe.Pack(scratch / "town")
    for index in range(4):
        write_model(scratch / "game/media", f"imp{index}")

    def extract(out, new):
        prefixes = ["RUN", "HIT"] if new else ["IDLE"]
        return reactions.extract(scratch / "game", out, prefixes=prefixes, jobs=1).passed

    return {
        "build": lambda out, new: npckit.build(recipes[new], out).passed,
        "export": lambda out, new: npckit.export(built[new], out, engine="godot"),
        "reactions": extract,
        "citizens": lambda out, new: wardrobe.citizens(pack, 2, out, seed=str(new), glb=True),
    }


def start(verb, out, new):
    if child := os.fork():
        return child
    status = 3
    try:
        status = 0 if verb(out, new) else 1
    except npckit.NpckitError:
        status = 2
    finally:
        os._exit(status)


def finish(child):
    return os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])


def visible(folder):
    return {name: digest for name, digest in contents(folder).items() if "/." not in f"/{name}"}


def state(out, old, new):
    """Whether `out` is `old`, `new` or a mix of whole files. Raises if a record is untrue."""
    found = visible(out)
    for manifest in out.glob("*/manifest.json"):
        files = contents(manifest.parent)
        assert all(files[f["path"]] == f["sha256"] for f in manifest_of(manifest.parent)["outputs"])
    if "hero/manifest.json" in old:
        good = visible(out / "hero") or visible(out / "hero.previous")
        for label, files in (("old", old), ("new", new)):
            if {f"hero/{n}": h for n, h in good.items()} | {
                "index.html": files["index.html"]
            } == files:
                return label
        raise AssertionError(f"{out} has no whole build")
    if SUMMARY in found and found[SUMMARY] not in (old[SUMMARY], new[SUMMARY]):
        # That of a run which could not write some models: those that it lists must be new.
        for model in reactions.Summary.load(out / SUMMARY).models:
            assert found[model.table] == new[model.table] if model.table else model.reason
    assert all(found[name] in (old.get(name), new.get(name)) for name in found.keys() - {SUMMARY})
    assert old.keys() & new.keys() <= found.keys()
    midway = False
    for path in out.rglob(RECORD):
        record, files = json.loads(path.read_bytes()), visible(path.parent)
        midway |= "arriving" in record
        assert record["files"].items() <= files.items()
    return "midway" if midway else "old" if found == old else "new" if found == new else "by model"


def trials(verb, scratch, small, rounds, rng):
    good, out, seen = scratch / "good", scratch / "out", Counter()
    assert verb(good, False)
    shutil.copytree(good, out)
    began = time.monotonic()
    assert finish(start(verb, out, True)) == 0
    seconds, old, new = time.monotonic() - began, visible(good), visible(out)
    assert old != new

    def reset(folder):
        shutil.rmtree(folder, ignore_errors=True)
        shutil.copytree(good, folder)

    def recovers(folder):
        assert verb(folder, True) and visible(folder) == new
        seen["partials left"] += sum(map(is_partial, folder.rglob("*")))

    for left in kills.copies(lambda folder: verb(folder, True), good, scratch / "steps"):
        seen[f"at a step: {state(left, old, new)}"] += 1
        recovers(left)
        shutil.rmtree(left)

    for index in range(rounds):
        reset(out)
        child, deadline = start(verb, out, True), time.monotonic() + 3 * seconds
        # Most of a run only computes, so every other kill is timed from its first write.
        while index % 2 and time.monotonic() < deadline and not list(out.rglob(".*.tmp")):
            pass
        time.sleep(rng.uniform(0, min(seconds, 0.02) if index % 2 else seconds))
        os.kill(child, signal.SIGKILL)
        seen[f"{'killed' if finish(child) else 'finished'}: {state(out, old, new)}"] += 1
        recovers(out)

    needed = sum(path.stat().st_size + 4096 for path in good.rglob("*"))
    for index in range(rounds // 2):
        reset(small / "out")
        room = int(needed * (index / (rounds // 2)) ** 2)
        (small / "filler").write_bytes(bytes(shutil.disk_usage(small).free - room))
        status, left = finish(start(verb, small / "out", True)), state(small / "out", old, new)
        assert status != 3 and left != "midway" and (status or left == "new")
        seen[f"{'full' if status else 'fitted'}: {left}"] += 1
        (small / "filler").unlink()
        recovers(small / "out")
    shutil.rmtree(small / "out")

    for _ in range(rounds // 4):
        reset(out)
        children = [start(verb, out, new) for new in rng.sample([True, False, True], 3)]
        assert [finish(child) for child in children] == [0, 0, 0]
        left = state(out, old, new)
        assert left in ("old", "new")
        seen[f"raced: {left}"] += 1
    return dict(sorted(seen.items()))


def main(scratch, small, rounds="20", *only):
    scratch, small = Path(scratch), Path(small)
    if any(small.iterdir()) or shutil.disk_usage(small).total > 100e6:
        sys.exit(f"{small} is not an empty file system of a few megabytes")
    for name, verb in verbs(scratch).items():
        if name in only or not only:
            seen = trials(verb, scratch / name, small, int(rounds), random.Random(1))
            print(name, seen, flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
