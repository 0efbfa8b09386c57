"""Going backwards: the gait in reverse, which is how legs do it, but upright and in short steps."""

import numpy as np

from npckit.anatomy import landmarks
from npckit.core import affine, quat
from npckit.core.arrays import unit
from npckit.core.clip import Kind
from npckit.motion.derive.draft import Draft, Effort, even_phases
from npckit.motion.derive.frames import Frames, layered
from npckit.motion.derive.gait import Gait
from npckit.motion.derive.steps import scaled_lows, stepping
from npckit.motion.derive.walker import Footwork, Y, Z


def backwards(gait: Gait, effort: Effort) -> Draft:
    """Draft `gait` going backwards."""
    walker, runs = gait.walker, gait.clip.kind == "run"
    kind: Kind = "run" if runs else "walk"
    if runs and len(walker.legs) > 2:
        return stepping(gait, walker.amounts("trot_back"), -Z, effort, kind)
    amounts = walker.amounts(f"{kind}_back")
    seconds = amounts["period"] * gait.clip.duration
    share = even_phases(seconds, gait.strides, kind, effort)
    phases = -share * gait.strides
    poses = gait.poses(phases)
    source = walker.footwork(Frames(walker.body, poses))
    along = unit(gait.velocity)
    stroke = np.ptp(source.ankles @ along, axis=1).max() / walker.length
    stride = effort.size * min(amounts["stride"], amounts["longest"] / max(stroke, 1e-9))
    lift = amounts["lift"] * np.sqrt(effort.size)

    swing, standing = amounts["swing"] * effort.size, walker.standing
    styled = gait.restyled(phases, amounts["posture"], swing)
    # Toes bend by as much as the heel rises, to stay flat.
    toes = landmarks.subtree(walker.body.rig, *(toe for leg in walker.legs for toe in leg.toes))
    frames = Frames(
        walker.body, layered(styled, styled, layered(standing, standing, poses, swing), toes)
    )
    # A runner's feet trail its hips. Going backwards, they must come down under them.
    middles = source.ankles[:, :-1].mean(axis=1, keepdims=True)
    homes = np.array(
        [
            walker.square.carried(leg.foot, ankle)
            for leg, ankle in zip(walker.legs, walker.ankles, strict=True)
        ]
    )
    ankles = homes + (source.ankles - middles) * stride
    ankles[..., 0] += (middles - homes)[..., 0] * stride
    lows = scaled_lows(source.lows, lift, walker.body.band)
    ankles[..., 1] = walker.ankles[:, None, 1] + lows
    turns = quat.slerp(quat.IDENTITY, source.turns, swing)
    path = affine.compose(np.outer(phases * gait.period * stride, gait.velocity * (1 - Y)))
    return Draft(
        frames, Footwork(ankles, turns, lows), path, seconds, kind, True, phases, 1 + 0 * share
    )
