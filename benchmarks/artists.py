"""How often artists' own work misses the gates on what an artist sees.

python benchmarks/artists.py
"""

import os
import tomllib
from collections import Counter
from pathlib import Path

import npckit

GATES = ("skeleton", "balance", "tear", "stretch", "penetration")


def rigged_models():
    """Yield the part of skeletons.toml that each rigged model is in, its file and itself."""
    table = tomllib.loads(Path(__file__).with_name("skeletons.toml").read_text(encoding="utf-8"))
    for part, rows in table.items():
        for row in rows:
            up = "+Z" if row.get("up") == [0, 0, 1] else None
            yield (
                part,
                row["file"],
                npckit.load(Path(os.environ["NPCKIT_CORPUS"], row["file"]), up=up),
            )


def main():
    judged, missed, models = Counter(), Counter(), Counter()
    for _, _, character in rigged_models():
        gates = [gate for gate in npckit.check(character).gates if gate.id in GATES]
        keys = [((g.id, "clips" if g.clip else "models"), g.status == "warn") for g in gates]
        judged.update(key for key, _ in keys)
        missed.update(key for key, warned in keys if warned)
        models.update({key for key, warned in keys if warned})
    for key, count in judged.items():
        print(f"{key[0]}: {missed[key]} of {count} {key[1]}, on {models[key]} models")


if __name__ == "__main__":
    main()
