"""The `balance` gate: a body stands over legs that could bear it, and a dead one lies down."""

import numpy as np

from npckit.anatomy import landmarks
from npckit.anatomy.body import Body
from npckit.anatomy.bulk import AROUND, Bulk
from npckit.anatomy.solid import Solid, flesh_triangles
from npckit.checks.limits import Limits
from npckit.checks.results import Gate
from npckit.core.arrays import Array, unit
from npckit.core.clip import Clip
from npckit.core.mesh import face_vectors
from npckit.core.rig import Leg

# Four legs may sprawl like a lizard's. Two that slope further out than this would do the splits,
# and a body that is longer than it is high needs them right under it.
_MOST_SPLAY, _MOST_LEVEL_SPLAY = np.radians([40, 25])
# Of a limb's skin, the fraction that faces along one axis: a half on a round limb. With this much
# it is some five times as broad as it is thick, as a wing or a fin is, and would buckle.
_BLADE = 0.9
_REMEDY = "state its `profile` and its `up`, or correct its legs with markers or `roles`"


class Balance:
    """Judges how one body bears its weight. Lengths are fractions of it, less its arms and tail."""

    def __init__(self, solid: Solid, limits: Limits) -> None:
        self._solid, self._body, self._limits = solid, solid.body, limits
        self._bulk = Bulk(solid)
        self.size = self._bulk.size

    def standing(self, *, strict: bool) -> Gate | None:
        """Judge the neutral pose. A body with no legs has no such gate."""
        body, solid = self._body, self._solid
        if not (feet := landmarks.standing_feet(body)):
            return None
        faults = {leg: fault for leg in feet if (fault := self._unfit(leg, len(feet)))}
        if len(feet) - len(faults) < 2:
            leg, fault = next(iter(faults.items()))
            name = body.skeleton.names[leg.hip]
            message = f'it stands on "{name}", which {fault} to bear it: {_REMEDY}'
            place = feet[leg].middle @ body.rig.frame[:3, :3]
            return self._judge(None, self.size, message, place, strict=strict, where=name)
        # A leg that was modelled in a stride or in flight can be put down under its hip.
        sound = [leg for leg in feet if leg not in faults]
        base = [body.vertices[feet[leg].sole] for leg in sound]
        base.append(body.places[[leg.hip for leg in sound]])
        centre = solid.masses @ solid.places
        beyond = ((centre - np.concatenate(base))[:, ::2] @ AROUND.T).min(axis=0).max()
        message = f"its centre of mass is not over its feet: {_REMEDY}"
        return self._judge(None, beyond, message, centre @ body.rig.frame[:3, :3], strict=strict)

    def lying(self, clip: Clip, *, strict: bool) -> Gate:
        """Judge the last pose of a death: how far the trunk and head have yet to fall."""
        points = self._bulk.surface.vertices(clip, clip.duration)[0]
        lowest = self._body.surface.scan(clip, clip.duration).lowest[0]
        names = (*self._body.skeleton.names, None)
        message = "it ends propped up, and does not lie on the ground: "
        message += "try another `fall`" if clip.origin == "generated" else "lower its last pose"
        where = names[self._body.surface.owners[lowest]]
        found = {"strict": strict, "time": clip.duration, "where": where}
        return self._judge(
            clip.name, self._bulk.fall(points), message, points.mean(axis=0), **found
        )

    def _unfit(self, leg: Leg, legs: int) -> str:
        """Say what keeps `leg`, one of so many `legs`, from bearing weight, if anything does."""
        body, solid = self._body, self._solid
        level = np.ptp(solid.places[:, 2]) > 1.5 * body.height
        if legs == 2 and _splay(body, leg) > (_MOST_LEVEL_SPLAY if level else _MOST_SPLAY):
            return "sticks out too far"
        triangles = flesh_triangles(body)
        own = landmarks.subtree(body.rig, leg.hip)[body.surface.owners[triangles]]
        # Any corner counts: the sides of a leg of one box reach from its sole into the trunk.
        faces = face_vectors(body.vertices, triangles[own.any(axis=1)])
        facing = np.linalg.eigvalsh(faces.T @ unit(faces))
        return "is too flat" if facing[-1] > _BLADE * facing.sum() else ""

    def _judge(
        self, clip: str | None, length: float, message: str, place: Array, **found: object
    ) -> Gate:
        value, position = max(float(length), 0) / self.size, tuple(place.tolist())
        return self._limits.judge("balance", clip, value, message, position=position, **found)


def _splay(body: Body, leg: Leg) -> float:
    """Measure how far `leg` slopes out to the side, in radians.

    That is from hip to sole, or from the knee if that is less: a thigh may reach round a belly.
    """
    tops = body.places[[leg.hip, leg.hip if leg.knee is None else leg.knee]]
    out, up, ahead = ((body.foot_of(leg).middle - tops) * [leg.sign, 1, 1]).T
    return float(np.arctan2(out, np.hypot(up, ahead)).min())
