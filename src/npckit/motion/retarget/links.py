"""Which joints of the source drive which of the target, and why some bodies cannot be matched."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from npckit.anatomy.infer import body_of
from npckit.anatomy.kinds import idle_clip
from npckit.core import quat
from npckit.core.arrays import Array
from npckit.core.character import Character
from npckit.core.errors import NpckitError
from npckit.core.rig import Arm, Leg
from npckit.core.sampling import sample
from npckit.motion.retarget.figure import Figure, Motion


@dataclass(frozen=True)
class Link:
    """The target's `joint` turns `share` of the way from the source's `first` to its `second`."""

    joint: int
    first: int
    second: int
    share: float = 1.0

    @property
    def nearest(self) -> int:
        """The source's joint that counts for more."""
        return self.second if self.share >= 0.5 else self.first

    def turn(self, motion: Motion) -> Array:
        """[F, 4], from the source's `motion`."""
        return quat.slerp(motion.turns[:, self.first], motion.turns[:, self.second], self.share)


def figures(source: Character, target: Character) -> tuple[Figure, Figure]:
    """Both bodies, or an error that says why the one cannot drive the other."""
    theirs, ours = _figure(source), _figure(target)
    counts = [len(figure.rig.legs) for figure in (theirs, ours)]
    if counts[0] != counts[1]:
        raise NpckitError(
            f"it has {counts[0]} legs and {target.name} has {counts[1]}",
            file=source.source,
            hint=f"take a clip that was made for a body with {counts[1]} legs; if a count is "
            "wrong, state the legs under `roles`",
        )
    if ours.rig.up[1] < 0.9:
        raise NpckitError(
            "its body does not stand along +Y",
            file=target.source,
            hint="state its up axis, with `npckit convert --up` or a recipe's `up`",
        )
    return theirs, ours


def _figure(character: Character) -> Figure:
    body = body_of(character)
    anatomy = body.rig
    names = character.skeleton.names
    cause, hint = None, "`npckit inspect` shows what was found; `roles` in a recipe corrects it"
    if anatomy.rivals:
        rivals = " and ".join(f'"{names[joint]}"' for joint in anatomy.rivals)
        cause = f"{rivals} could each be the hips of {character.name}"
        hint = "keep one rig to a file, or state `hips` under `roles`"
    elif anatomy.pelvis is None:
        cause, hint = f"{character.name} has no skeleton of a body", "give a rigged character"
    elif not anatomy.legs:
        cause = f"no legs were found on {character.name}, and only legged bodies can be matched"
    elif 2 * sum(leg.side == "left" for leg in anatomy.legs) != len(anatomy.legs):
        cause = f"the legs found on {character.name} do not make pairs"
    else:
        return Figure(character, anatomy, body, anatomy.pelvis)
    raise NpckitError(cause, file=character.source, hint=hint)


def trunk_links(source: Figure, target: Figure) -> list[Link]:
    """For the pelvis, spine, neck, head, tail and collar bones."""
    theirs, ours = source.rig, target.rig
    links = [Link(target.pelvis, source.pelvis, source.pelvis)]
    links += along(source, source.pelvis, theirs.spine, target, ours.spine)
    necks = [(*each.neck, *([] if each.head is None else [each.head])) for each in (theirs, ours)]
    links += along(source, source.chest, necks[0], target, necks[1])
    links += along(source, source.pelvis, theirs.tail, target, ours.tail)
    limbs: list[tuple[Arm | Leg, Arm | Leg]] = list(zip(theirs.legs, ours.legs, strict=True))
    for other, own in (*limbs, *arm_pairs(source, target)):
        if own.collar is not None and other.collar is not None:
            links.append(Link(own.collar, other.collar, other.collar))
    return links


def tail_fits(source: Figure, target: Figure, links: Sequence[Link]) -> dict[int, Array]:
    """Turns [4] by joint that make the target's tail hang its own way when the source's does.

    Tails are often bound straight out, so that a droop which is keyed would add to a modelled one.
    """
    theirs, ours = (
        figure.read(sample(each.skeleton, idle_clip(each), 0.0), figure.frame)
        for figure, each in ((source, source.character), (target, target.character))
    )
    # Either body may stand turned, or leaning, in its idle pose.
    stand = quat.multiply(
        theirs.turns[0, source.pelvis], quat.inverse(ours.turns[0, target.pelvis])
    )
    return {
        link.joint: quat.multiply(
            quat.inverse(link.turn(theirs)[0]), quat.multiply(stand, ours.turns[0, link.joint])
        )
        for link in links
        if link.joint in target.rig.tail
    }


def arm_pairs(source: Figure, target: Figure) -> list[tuple[Arm, Arm]]:
    """The source's and the target's arms of the same side and order."""
    return [
        (other, own)
        for own in target.rig.free_limbs
        for other in source.rig.free_limbs
        if (own.side, own.order) == (other.side, other.order)
    ]


def along(
    source: Figure, base: int, theirs: Sequence[int], target: Figure, ours: Sequence[int]
) -> Iterator[Link]:
    """Spread the bend of the line `theirs`, which grows from `base`, over the line `ours`."""
    line = [base, *theirs]
    stations = _stations(source, theirs)
    for joint, station in zip(ours, _stations(target, ours)[1:], strict=True):
        place = float(np.interp(station, stations, range(len(line))))
        first = min(int(place), max(len(line) - 2, 0))
        yield Link(joint, line[first], line[min(first + 1, len(line) - 1)], place - first)


def _stations(figure: Figure, line: Sequence[int]) -> Array:
    """[len + 1]: 0, then how far along the line each bone ends, up to 1."""
    if not line:
        return np.zeros(1)
    lengths = np.linalg.norm(np.diff(figure.places[list(line)], axis=0), axis=1)
    # The last bone may be a whole head, or have no known end, so it counts as an average one.
    lengths = np.append(lengths, lengths.mean() if len(lengths) else 1.0) + 1e-9
    return np.append(0, np.cumsum(lengths) / lengths.sum())
