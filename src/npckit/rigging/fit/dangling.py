"""Adding the chains that hang from a fitted body: its tail, and what swings as a spring."""

from collections import Counter
from collections.abc import Iterator

import numpy as np

from npckit.anatomy.plans import Plan
from npckit.anatomy.roles import LEG
from npckit.core.arrays import Array
from npckit.core.rig import SIDES, ChainKind
from npckit.core.topology import Topology
from npckit.rigging.fit import lines, springs, trunk
from npckit.rigging.fit.joints import ORDINALS, NamedChain, NamedJoints
from npckit.rigging.fit.legs import crotch_of
from npckit.rigging.fit.lines import FRONT, UP
from npckit.rigging.fit.reading import Reading
from npckit.rigging.fit.springs import Strand
from npckit.rigging.fit.tails import led_up, tail_line


def add_tail(
    joints: NamedJoints, reading: Reading, plan: Plan, skin: Topology, *, upright: bool
) -> None:
    """Add a tail to the hips of `joints`, if the body has one."""
    volume, hips = reading.parts.volume, joints.places["Hips"]
    away = -UP if upright and not plan.pairs else -FRONT
    worn = upright and plan.pairs == 1 and not plan.winged
    free = _free(reading) & ~(springs.cloth(volume) & worn & (volume.cells[:, 1] > hips[1]))
    line = tail_line(reading.parts, hips, away, free, upright=worn)
    if line is None or (worn and _is_slung(skin, line[-1], joints)):
        return
    shell = volume.depth_at(lines.along(line, 0.3))[0] > 0.3 * volume.depths.max()
    hem = away[1] and lines.lengths(line)[-1] < 0.3 * volume.size
    if not (plan.rigid_spine and shell) and not hem:
        trunk.add_tail(joints, volume, line)


def _is_slung(skin: Topology, tip: Array, joints: NamedJoints) -> bool:
    """Tell whether `tip` [3] is the low end of a piece that hangs on the back, as a sword does."""
    nearest = np.linalg.norm(skin.positions - tip, axis=1).argmin()
    piece = skin.positions[skin.islands == skin.islands[nearest]]
    (_, low, _), (_, high, front) = piece.min(axis=0), piece.max(axis=0)
    behind = front < joints.places["Hips"][2] and high > joints.places["Chest"][1]
    return bool(behind and tip[1] < low + (high - low) / 3)


def add_springs(joints: NamedJoints, reading: Reading, plan: Plan, *, upright: bool) -> None:
    """Add chains for ears, antennae, hair, tentacles, a cape and a skirt."""
    hung = list(_branches(joints, reading, upright=upright))
    if upright and plan.pairs == 1 and "Tail1" not in joints.places:
        back = np.array([joints.places[name] for name in ("Hips", "Chest", "Neck")])
        hung += [("Chest", strand) for strand in springs.cape(reading.parts, _free(reading), back)]
        for leg in (pair.left for pair in reading.legs if not plan.winged):
            # As the thighs carry it, they do not step through it.
            skirt = springs.skirt(reading.parts, back[0], crotch_of(reading.parts, leg), leg.width)
            hung += [(SIDES[strand.side < 0].title() + LEG[0], strand) for strand in skirt]
    named, orders = Counter[tuple[str, int]](), Counter[tuple[str, int]]()
    for parent, strand in hung:
        kind: ChainKind = "tentacle" if strand.name == "Tentacle" else "spring"
        side = SIDES[strand.side < 0] if strand.side else None
        if (number := named[strand.name, strand.side]) < len(ORDINALS):
            stem = (side or "").title() + ORDINALS[number] + strand.name
            names = tuple(f"{stem}{n}" for n in range(1, len(strand.joints)))
            chain = NamedChain(kind, names, side, orders[kind, strand.side])
            joints.add(parent, chain, stem + "End", strand.joints)
            named[strand.name, strand.side] += 1
            orders[kind, strand.side] += 1


def _branches(
    joints: NamedJoints, reading: Reading, *, upright: bool
) -> Iterator[tuple[str, Strand]]:
    """Yield a strand, after its parent's name, for each branch that is no limb and not stiff."""
    parts, places = reading.parts, joints.places
    tail = [at for name, at in places.items() if name.startswith("Tail")]
    for group in (*([*pair] for pair in reading.springs), *([each] for each in parts.singles)):
        first, lone = group[0], len(group) == 1
        head = reading.on_head(first.line[0], first.line[-1]) > 0.5
        if upright:
            # A plait comes free only at the nape.
            head = (head or lone) and first.line[0, 1] > places["Neck"][1]
        name = springs.strand_name(first, on_head=head)
        tusk = name == "Antenna" and len(reading.legs) == 2
        taken = any(np.linalg.norm(first.line - at, axis=1).min() < first.width for at in tail)
        if name is None or tusk or taken or (lone and not (name == "Hair" and upright)):
            continue
        parent = "Head" if head else joints.on_spine(first.line[0])
        skull = (places["Head"] + places["HeadEnd"]) / 2
        for sign, branch in zip((0,) if lone else (1, -1), group, strict=True):
            line = led_up(parts, branch, skull) if lone else branch.line
            yield parent, Strand(name, sign, springs.strand_joints(parts, line))


def _free(reading: Reading) -> Array:
    """Mark [N] the cells that are in no limb."""
    free = np.ones(len(reading.parts.volume.cells), dtype=bool)
    for pair in (*reading.legs, *reading.arms, *reading.wings):
        free[pair.left.members] = free[pair.right.members] = False
    return free
