"""Which joints of the source drive which of the target, and why some bodies cannot be matched."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from npckit.anatomy.body import Body
from npckit.anatomy.infer import body_of
from npckit.core import quat
from npckit.core.arrays import Array
from npckit.core.character import Character
from npckit.core.errors import NpckitError
from npckit.core.rig import Arm, Leg, Limb, Rig
from npckit.motion.leg_ik import chord_of
from npckit.motion.retarget.poses import BodyMotion

# The cosine of the most that a target may lean from +Y.
_STANDING = 0.9
_MANY_LEGS = 6
_STAND_INS = {"wing": "fin", "fin": "wing"}


@dataclass(frozen=True, eq=False)
class JointLink:
    """The target's `joint` turns a `fraction` of the way from the source's `first` to its `second`.

    `fit` [4] is the turn that it has while the source is in its neutral pose.
    """

    joint: int
    first: int
    second: int
    fraction: float = 1.0
    fit: Array = field(default_factory=lambda: quat.IDENTITY)

    @property
    def nearest(self) -> int:
        """The source's joint that counts for more."""
        return self.second if self.fraction >= 0.5 else self.first

    def turn(self, motion: BodyMotion) -> Array:
        """Find its turn [F, 4] in the source's `motion`."""
        turn = motion.turns[:, self.second]
        if self.fraction < 1:
            turn = quat.slerp(motion.turns[:, self.first], turn, self.fraction)
        return quat.multiply(turn, self.fit)


def direct(ours: Sequence[int | None], theirs: Sequence[int | None]) -> list[JointLink]:
    """Link joints one to one, wherever both bodies have one."""
    pairs = zip(ours, theirs, strict=False)
    return [JointLink(a, b, b) for a, b in pairs if a is not None and b is not None]


def matchable(source: Character, target: Character) -> tuple[Body, Body]:
    """Measure both bodies, or raise an error that says why the one cannot drive the other."""
    theirs, ours = _sound(source), _sound(target)
    flies = theirs.rig.wings and any(
        own.kind != "arm" for _, own in arm_pairs(theirs.rig, ours.rig)
    )
    if (theirs.rig.legs or ours.rig.legs) and not (flies or leg_pairs(theirs.rig, ours.rig)):
        raise unlike_legs(source, theirs, target, ours)
    if ours.rig.up[1] < _STANDING:
        raise NpckitError(
            "its body does not stand along +Y",
            file=target.source,
            hint="state its up axis, with `npckit convert --up` or a recipe's `up`",
        )
    return theirs, ours


def unlike_legs(source: Character, theirs: Body, target: Character, ours: Body) -> NpckitError:
    """Make the error for bodies of which the one cannot walk or stand as the other does."""
    counts = len(theirs.rig.legs), len(ours.rig.legs)
    if 0 in counts:
        bare, legged = (target, source) if counts[0] else (source, target)
        return NpckitError(
            f"no legs were found on {bare.name}, and {legged.name} has {max(counts)}",
            file=bare.source,
            hint="only flight passes between such bodies, if both have wings. `npckit inspect` "
            "shows what was found; `roles` in a recipe corrects it",
        )
    return NpckitError(
        f"it has {counts[0]} legs and {target.name} has {counts[1]}",
        file=source.source,
        hint=f"take a clip that was made for a body with {counts[1]} legs; if a count is "
        "wrong, state the legs under `roles`",
    )


def _sound(character: Character) -> Body:
    body, names = body_of(character), character.skeleton.names
    rig, hint = body.rig, "`npckit inspect` shows what was found; `roles` in a recipe corrects it"
    if rig.rivals:
        rivals = " and ".join(f'"{names[joint]}"' for joint in rig.rivals)
        cause = f"{rivals} could each be the hips of {character.name}"
        hint = "keep one rig to a file, or state `hips` under `roles`"
    elif rig.pelvis is None:
        cause, hint = f"{character.name} has no skeleton of a body", "give a rigged character"
    elif sum(leg.sign for leg in rig.legs):
        cause = f"the legs found on {character.name} do not make pairs"
    elif stubs := [leg.hip for leg in rig.legs if not chord_of(body, leg).any()]:
        cause, hint = f'the leg at "{names[stubs[0]]}" has no length', "state it under `roles`"
    else:
        return body
    raise NpckitError(cause, file=character.source, hint=hint)


def chest_of(body: Body) -> int:
    """Return the last joint of the trunk."""
    return (body.pelvis, *body.rig.spine)[-1]


def leg_pairs(source: Rig, target: Rig, *, aloft: bool = False) -> list[tuple[Leg, Leg]]:
    """Pair each leg of the target with one of the source, or none if they cannot share a gait.

    From six legs up, neighbours take turns. So pairs go in order from the front, and a further
    one follows the last but one. `aloft`, two legs also trail as four do, and four as two.
    """
    counts = len(source.legs), len(target.legs)
    picks = list(range(counts[1]))
    if min(counts) >= _MANY_LEGS:
        picks = [i if i < counts[0] else counts[0] - 4 + (i - counts[0]) % 4 for i in picks]
    elif aloft and min(counts) and max(counts) < _MANY_LEGS:
        picks = [max(i + counts[0] - counts[1], i % 2) for i in picks]
    elif counts[0] != counts[1]:
        return []
    return [(source.legs[pick], own) for pick, own in zip(picks, target.legs, strict=True)]


def arm_pairs(source: Rig, target: Rig) -> list[tuple[Arm, Arm]]:
    """Pair each arm, wing or fin of the target with the source's nearest of its kind and side.

    Wings and fins stand in for each other, where the source has only the other kind.
    """
    pairs, kinds = [], {limb.kind for limb in source.free_limbs}
    for own in target.free_limbs:
        kind = own.kind if own.kind in kinds else _STAND_INS.get(own.kind)
        alike = [arm for arm in source.free_limbs if (arm.kind, arm.side) == (kind, own.side)]
        pairs += [(other, own) for other in alike[: own.order + 1][-1:]]
    return pairs


def trunk_links(source: Body, target: Body, twins: Mapping[int, int]) -> list[JointLink]:
    """Link the pelvis, spine, neck, head, tail, tentacles and collar bones."""
    theirs, ours = source.rig, target.rig
    necks = [[j for c in rig.of_kind("neck", "head") for j in c.joints] for rig in (theirs, ours)]
    lines: list[tuple[int, Sequence[int], Sequence[int]]] = [
        (source.pelvis, theirs.spine, ours.spine),
        (chest_of(source), necks[0], necks[1]),
        (source.pelvis, theirs.tail, ours.tail),
    ]
    lines += [
        (int(theirs.parents[other.joints[0]]), other.joints, own.joints)
        for own in ours.of_kind("tentacle")
        for other in theirs.of_kind("tentacle")
        if (own.side, own.order) == (other.side, other.order)
    ]
    links = direct([target.pelvis], [source.pelvis])
    for base, other, own in lines:
        named = [twins.get(joint) for joint in own] == list(other)
        links += direct(own, other) if named else along(source, base, other, target, own)
    limbs: list[tuple[Limb, Limb]] = [*leg_pairs(theirs, ours)]
    limbs += [pair for pair in arm_pairs(theirs, ours) if pair[1].kind == "arm"]
    return links + direct([own.collar for _, own in limbs], [other.collar for other, _ in limbs])


def along(
    source: Body, base: int, theirs: Sequence[int], target: Body, ours: Sequence[int]
) -> Iterator[JointLink]:
    """Spread the bend of the line `theirs`, which grows from `base`, over the line `ours`."""
    line = [base, *theirs]
    stations = _stations(source, theirs)
    for joint, station in zip(ours, _stations(target, ours)[1:], strict=True):
        place = float(np.interp(station, stations, range(len(line))))
        first = min(int(place), max(len(line) - 2, 0))
        yield JointLink(joint, line[first], line[min(first + 1, len(line) - 1)], place - first)


def _stations(body: Body, line: Sequence[int]) -> Array:
    """Return [len + 1]: 0, then how far along the line each bone ends, up to 1."""
    if not line:
        return np.zeros(1)
    lengths = np.linalg.norm(np.diff(body.places[list(line)], axis=0), axis=1)
    # The last bone may be a whole head, or have no known end, so it counts as an average one.
    lengths = np.append(lengths, lengths.mean() if len(lengths) else 1.0) + 1e-9
    return np.append(0, np.cumsum(lengths) / lengths.sum())
