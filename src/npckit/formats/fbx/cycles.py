"""Curves that repeat, or run on, beyond their keys. ufbx evaluates that, but does not bake it."""

import numpy as np
import ufbx

from npckit.core.arrays import Array
from npckit.core.clip import Property

Keys = tuple[Array, Array]
"""Times [K] from the start of the take, and values [K, n]."""


class Cycles:
    """Samples what such curves drive in a take, `rate` times a second over its `span`."""

    def __init__(
        self, file: ufbx.Scene, stack: ufbx.AnimStack, span: tuple[float, float], rate: float
    ) -> None:
        self._file, self._anim, (self._start, end) = file, stack.anim, span
        self._times = np.append(np.arange(self._start, end - 1e-3, 1 / rate), end)
        self._driven = {
            prop.element.element_id
            for layer in stack.layers
            for prop in layer.anim_props
            if any(curve is not None and _goes_on(curve, span) for curve in prop.anim_value.curves)
        }

    def of_node(self, index: int) -> dict[Property, Keys]:
        """All keys of the node with ufbx's `index`; none if its baked ones are right."""
        node = self._file.nodes[index]
        # A scale that is not inherited is worked into the children's transforms.
        parent = node.parent or node
        sources = {each.element_id for each in (node, parent, parent.scale_helper or node)}
        if not sources & self._driven:
            return {}
        poses = [node.evaluate_transform(self._anim, time) for time in self._times.tolist()]
        paths: tuple[Property, ...] = ("translation", "rotation", "scale")
        return {
            path: (self._times - self._start, np.array([getattr(pose, path) for pose in poses]))
            for path in paths
        }

    def of_slider(self, slider: ufbx.BlendChannel) -> Keys | None:
        """The slider's keys in percent; None if its baked ones are right."""
        if slider.element_id not in self._driven:
            return None
        amounts = [slider.evaluate_blend_weight(self._anim, time) for time in self._times.tolist()]
        return self._times - self._start, 100 * np.array(amounts)[:, None]


def _goes_on(curve: ufbx.AnimCurve, span: tuple[float, float]) -> bool:
    held = ufbx.ExtrapolationMode.CONSTANT
    early = curve.pre_extrapolation.mode != held and curve.min_time > span[0]
    return bool(early or (curve.post_extrapolation.mode != held and curve.max_time < span[1]))
