"""The gait that clips are derived from: its cycle, its mean pose and its pace."""

from functools import cached_property

import numpy as np
from scipy.constants import g

from npckit.anatomy import landmarks
from npckit.anatomy.contact import Contact
from npckit.anatomy.gait import cyclic_runs
from npckit.core.arrays import Array, smoothstep
from npckit.core.clip import Clip
from npckit.core.sampling import sample
from npckit.core.skeleton import Pose
from npckit.motion.derive.frames import Frames, attached, layered, mean_pose
from npckit.motion.derive.walker import Footwork, Walker
from npckit.storage.tables import Table

# Of a walk's period: the longest of a run that is stepped anew.
_BRISKER = 0.7
# Frames over which a gait's mean pose is taken.
_MEAN_FRAMES = 24


class Gait:
    """A looping walk or run in place, of `walker`. Its phases are counted in strides.

    Attributes:
        period: of one stride, in seconds. The clip may hold several `strides`.
        velocity: [3] over the ground, in body space.
    """

    def __init__(self, walker: Walker, clip: Clip, walk: "Gait | None" = None) -> None:
        """Give a run its `walk`: its new steps are then quicker, even if it bounds slowly."""
        self.walker, self.clip = walker, clip
        self._longest = _BRISKER * walk.period if walk else np.inf
        contact = Contact(walker.neutral, clip)
        x, z = contact.velocity(clip.kind or "walk", True)
        self.velocity: Array = walker.body.rig.frame[:3, :3] @ [x, 0, z]
        self.strides = max(contact.gait.strides, 1) if contact.feet else 1
        self.period: float = clip.duration / self.strides

    def times(self, phases: Array) -> Array:
        """Convert `phases` [F] to seconds into the clip."""
        return np.asarray(phases % self.strides * self.period)

    def poses(self, phases: Array) -> Pose:
        """Sample `attached` poses [F, J, ...]."""
        body = self.walker.body
        return attached(body.rig, sample(body.skeleton, self.clip, self.times(phases)))

    @cached_property
    def mean(self) -> Pose:
        """The mean pose [1, J, ...]."""
        return mean_pose(self.poses(np.arange(_MEAN_FRAMES * self.strides) / _MEAN_FRAMES))

    @cached_property
    def cycle(self) -> Footwork:
        """The feet at even phases over the whole clip, less its closing frame."""
        count = 2 * _MEAN_FRAMES
        poses = self.poses(np.arange(count * self.strides) / count)
        return self.walker.footwork(Frames(self.walker.body, poses))

    @cached_property
    def mid_swing(self) -> float:
        """The phase at which the first foot is half way through a step."""
        aloft = self.cycle.lows[0] > self.walker.body.band
        run = max(cyclic_runs(aloft), key=len, default=np.zeros(1))
        return float(run[0] + len(run) / 2) / len(aloft) * self.strides

    @cached_property
    def rise(self) -> float:
        """How much higher than in Idle it carries its hips, as a spider that rests may; or 0."""
        walker, mean = self.walker, Frames(self.walker.body, self.mean)
        heights = [mean.place(leg.hip)[0, 1] for leg in walker.legs]
        return max(float(np.mean(heights) - walker.hips[:, 1].mean()), 0.0)

    def stepping(self, poses: Pose, lifts: Array) -> Pose:
        """Give `poses` [F, J, ...] the legs of Idle, for new steps with those `lifts` [L, F].

        An animal's leg folds as it does at the top of the gait's own step, at every joint but
        the knee, which is left to reach the foot.
        """
        walker, lows = self.walker, self.cycle.lows
        tops = self.poses(lows.argmax(axis=1) * self.strides / lows.shape[1])
        rig, standing = walker.body.rig, walker.standing
        leaders, weights = np.full(len(rig.parents), -1), np.zeros(poses.scales.shape[:2])
        for index, leg in enumerate(walker.legs):
            leaders[landmarks.subtree(rig, leg.top)] = index
            if leg.hock is not None:
                folds = lifts[index] / max(lows[index].max(), lifts[index].max())
                weights[:, [j for j in leg.bones[1:] if j != leg.knee]] = smoothstep(folds)[:, None]
        tucked = Pose(*(each[leaders, np.arange(len(leaders))] for each in vars(tops).values()))
        return layered(poses, poses, layered(standing, standing, tucked, weights), leaders >= 0)

    def period_for(self, amounts: Table) -> float:
        """Choose the seconds of a new stride: near the gait's, and such as its legs could swing."""
        swing = 2 * np.pi * np.sqrt(self.walker.length / g)
        least, most = swing * np.array(amounts["pendulum"])
        # A gait that is brisker than any pendulum is a cartoon's, and its strafe keeps up.
        own = min(self.period, self._longest)
        return float(np.clip(amounts["period"] * own, min(least, own), most))

    def restyled(self, phases: Array, posture: float, swing: float) -> Pose:
        """Sample the gait at `phases` [F], with so much of its `posture` and its `swing`."""
        base = self.walker.upright(self.mean, posture)
        return layered(base, self.mean, self.poses(phases), swing)
