"""The gates on one clip."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np

from npckit.anatomy.contact import Body, Contact, Worst
from npckit.anatomy.kinds import understand
from npckit.checks.limits import Limits
from npckit.checks.results import ClipFacts, Gate, Status
from npckit.checks.upright import upright
from npckit.core import affine
from npckit.core.arrays import Array
from npckit.core.character import Character
from npckit.core.clip import Clip, Kind

_FAULTS = {
    "seam": "the loop jumps from its last frame to its first",
    "sink": "the surface goes below the ground",
    "float": "the body hangs above the ground",
    "slide": "a vertex slides over the ground that it touches",
    "contact": "a foot is down for too little of the cycle",
}
# Linear keys change velocity at every key, so a seam stands out only well above the others.
_HITCH_RATIO = 2.5
_LEAST_HITCH = 0.1  # metres a second


class ClipChecker:
    """Runs the gates on clips of one character."""

    def __init__(self, character: Character, body: Body, up: Array | None, limits: Limits) -> None:
        self._character, self._body, self._up, self._limits = character, body, up, limits
        skeleton, surface = character.skeleton, body.surface
        weighted = set(np.unique(surface.joints[surface.weights != 0]).tolist()) - {len(skeleton)}
        self._drivers = {skeleton.names[j] for joint in weighted for j in skeleton.lineage(joint)}
        self._morphing = {mesh.name for mesh in character.meshes if mesh.morphs}

    def check(self, clip: Clip, *, strict: bool) -> tuple[list[Gate], ClipFacts]:
        """The gates that apply to `clip`, and how it was understood."""
        contact = Contact(self._body, clip)
        kind, loop = understand(contact)
        miss: Status = "fail" if strict or clip.origin != "authored" else "warn"
        judge = partial(self._judge, clip, miss)
        gates = [self._motion(clip, kind)]
        if kind in ("idle", "walk", "run"):
            gates.append(upright(self._body.surface, self._up, clip))
        if loop:
            gates += [judge("seam", contact.seam()), *self._hitch(contact)]
        ground = np.zeros(2)
        if kind != "free":
            slide, ground = contact.slide(kind, loop)
            gates += [judge("sink", contact.sink()), judge("float", contact.hover(kind))]
            gates.append(judge("slide", slide))
        if kind == "walk":
            gates.append(judge("contact", contact.support()))
        return gates, _facts(contact, kind, loop, ground)

    def _judge(self, clip: Clip, miss: Status, id: str, worst: Worst | None) -> Gate:
        if worst is None:
            limit, message = self._limits.of(id), "fewer than two feet were found"
            return Gate(id, clip.name, "not_measured", None, limit, "share", message=message)
        message = _FAULTS[id] + (": `npckit fix` mends that" if clip.origin == "authored" else "")
        place = self._place(clip, worst)
        return self._limits.judge(id, clip.name, worst.value, miss=miss, message=message, **place)

    def _place(self, clip: Clip, worst: Worst) -> dict[str, Any]:
        surface, names = self._body.surface, self._character.skeleton.names
        owner = surface.owners[worst.vertex]
        mesh = self._character.meshes[surface.meshes[worst.vertex]]
        position = surface.subset(np.array([worst.vertex])).vertices(clip, worst.time)[0, 0]
        where = names[owner] if owner < len(names) else mesh.name
        return {"time": worst.time, "where": where, "position": tuple(position.tolist())}

    def _motion(self, clip: Clip, kind: Kind) -> Gate:
        """A held pose is a clip too, but not one that keys only what moves no vertex."""
        driving = [
            channel
            for channel in clip.channels
            if channel.target in (self._morphing if channel.path == "weights" else self._drivers)
        ]
        sound = any(channel.varies for channel in driving) or (
            bool(driving)
            and kind not in ("walk", "run")
            and not any(c.varies for c in clip.channels)
        )
        count = len({channel.target for channel in driving}) if sound else 0
        message = (
            "" if sound else "it moves no joint that this mesh follows: is it for another rig?"
        )
        return Gate(
            "motion", clip.name, "pass" if sound else "fail", count, 1, "count", message=message
        )

    def _hitch(self, contact: Contact) -> Iterator[Gate]:
        """The jump in velocity at the seam, against the largest inside the clip. Never an error."""
        clip, sparse = contact.clip, self._body.surface.sparse
        if clip.duration == 0:
            return
        velocities = np.diff(sparse.vertices(clip, contact.times), axis=0) / contact.times[1]
        first = velocities[0]
        if contact.travel:
            first = affine.directions(contact.travel.matrix, first)
        jump = float(np.linalg.norm(velocities[-1] - first, axis=-1).max())
        inside = float(np.linalg.norm(np.diff(velocities, axis=0), axis=-1).max())
        limit = max(_HITCH_RATIO * inside, _LEAST_HITCH * self._body.growth)
        message = "" if jump <= limit else "the motion jerks at the seam: `npckit fix` mends that"
        status: Status = "warn" if message else "pass"
        yield Gate("hitch", clip.name, status, jump, limit, "m/s", clip.duration, message=message)


def _facts(contact: Contact, kind: Kind, loop: bool, ground: Array) -> ClipFacts:
    clip, scan = contact.clip, contact.scan
    speed = direction = None
    feet = [] if kind == "free" else contact.body.supports
    if kind in ("walk", "run") and clip.duration > 0:
        feet = contact.feet
        velocity = contact.travel.offset[::2] / clip.duration if contact.travel else -ground
        speed = float(np.hypot(*velocity))
        direction = (float(velocity[0] / speed), float(velocity[1] / speed)) if speed else None
    return ClipFacts(
        name=clip.name,
        duration=clip.duration,
        kind=kind,
        loop=loop,
        guessed=tuple(field for field in ("kind", "loop") if getattr(clip, field) is None),
        speed=speed,
        direction=direction,
        ground=(float(ground[0]), float(ground[1])),
        bounds=(tuple(scan.low.min(axis=0).tolist()), tuple(scan.high.max(axis=0).tolist())),
        times=contact.times,
        lowest=contact.lowest,
        soles={foot.name: contact.sole_heights(foot).low[:, 1] for foot in feet},
    )
