"""Animation layers: clips that play over the others, through a joint mask or additively."""

from collections.abc import Mapping, Sequence
from typing import TypeAlias

import numpy as np

from npckit.anatomy.masks import mask_weights
from npckit.core.arrays import Array
from npckit.core.errors import NpckitError, located
from npckit.runtime.arguments import number
from npckit.runtime.playback import Playback
from npckit.runtime.records import LAYER, LAYERS

# Parts of the body, or joints with all below them; or a weight for each.
Mask: TypeAlias = str | Sequence[str] | Mapping[str, float] | None

_PATHS = ("rotation", "translation", "scale")
# Weight a second, for a fade of no time.
_AT_ONCE = 1e30
_MOST_MASKS = 4096


class Layers:
    """Starts and stops layers. `masks` is float32 [mask, J, 4]: a weight for each of `_PATHS`."""

    def __init__(self, playback: Playback) -> None:
        self._playback, self._state = playback, playback.state
        self._skeleton = playback.registry.cast.skeleton
        self.masks = np.zeros((1, len(self._skeleton), 4), np.float32)

    @property
    def masks(self) -> Array:
        """All that `table` has after its first mask, which is of the whole body."""
        return self.table[1:]

    @masks.setter
    def masks(self, masks: Array) -> None:
        self.table: Array = np.concatenate([np.ones_like(masks[:1]), masks], dtype=np.float32)

    def play(self, who: Array, requests: Array, weights: Array, mask: Mask, additive: bool) -> None:
        """Fade `requests` in. A loop or a held clip that plays already only changes its weight."""
        if not len(who):
            return
        new = np.zeros(len(who), LAYER)
        for field in ("speed", "move", "name", "loops", "returns"):
            new[field] = requests[field]
        new["goal"], new["additive"] = weights, additive
        joints = self._joint_weights(mask)
        for move in np.unique(requests["move"]).tolist():
            new["mask"][requests["move"] == move] = self._mask(joints, move)
        layers, counts = self._state["layers"][who], self._state["layer_count"][who]
        used = np.arange(LAYERS) < counts[:, None]
        named = used & (layers["name"] == new["name"][:, None])
        kept = named & ~layers["returns"]
        for field in ("move", "mask", "loops", "returns"):
            kept &= layers[field] == new[field][:, None]
        kept &= layers["loops"] | (layers["goal"] > 0)
        fade = float(requests["fade"][0])
        _fade(layers, named, np.where(kept, weights[:, None], 0), fade)
        layers["speed"] = np.where(kept, new["speed"][:, None], layers["speed"])

        adds = ~kept.any(axis=1) & (weights > 0)
        full = np.flatnonzero(adds & (counts == LAYERS))
        leaving = np.where(layers["goal"][full] == 0, layers["weight"][full], np.inf)
        if len(stuck := full[np.isinf(leaving.min(axis=1))]):
            raise NpckitError(
                f"character {who[stuck[0]]} plays {LAYERS} layers already",
                hint="end one with `stop_layer`",
            )
        after = np.arange(LAYERS - 1) >= leaving.argmin(axis=1)[:, None]
        layers[full, :-1] = np.where(after, layers[full, 1:], layers[full, :-1])
        counts[full] -= 1
        new["rate"] = weights / fade if fade else _AT_ONCE
        layers[adds, counts[adds]] = new[adds]
        self._state["layers"][who], self._state["layer_count"][who] = layers, counts + adds

    def stop(self, who: Array, name: int | None, fade: float) -> None:
        """Fade out the layers of the name of that index, or all."""
        layers = self._state["layers"][who]
        chosen = np.ones(layers.shape, np.bool_) if name is None else layers["name"] == name
        _fade(layers, chosen, np.zeros(layers.shape), fade)
        self._state["layers"][who] = layers

    def playing(self, who: Array, name: int) -> Array:
        """Tell, bool [n], whether each has a layer of that name which is not on its way out."""
        layers = self._state["layers"][who]
        used = np.arange(LAYERS) < self._state["layer_count"][who, None]
        found: Array = np.any(used & (layers["name"] == name) & (layers["goal"] > 0), axis=1)
        return found

    def _joint_weights(self, mask: Mask) -> Array:
        skeleton = self._skeleton
        if mask is None:
            return np.ones(len(skeleton))
        names = [mask] if isinstance(mask, str) else mask
        if not isinstance(names, Mapping | Sequence) or not all(isinstance(n, str) for n in names):
            hint = 'give names, such as "spine", ["arm.l", "arm.r"] or {"spine": 0.5, "chest": 1}'
            raise NpckitError("these are not joints", place="mask", hint=hint)
        given = names if isinstance(names, Mapping) else dict.fromkeys(names, 1.0)
        weights = {name: number("mask", weight, most=1) for name, weight in given.items()}
        with located(None, "mask"):
            return mask_weights(self._playback.registry.cast.body.rig, weights)

    def _mask(self, joints: Array, move: int) -> int:
        """Find or add the mask with the weights `joints` [J], less what a sparse clip leaves."""
        registry = self._playback.registry
        if registry.keys[move][0] == "gait":
            raise NpckitError("a gait cannot be a layer", hint="give one of its clips")
        clip = registry.clip_of(registry.keys[move])
        mask = np.zeros(self.masks.shape[1:], np.float32)
        mask[:, :3] = 0 if clip.layer else joints[:, None]
        for channel in clip.channels if clip.layer else ():
            joint = self._skeleton.indices.get(channel.target)
            if joint is not None and channel.path in _PATHS:
                mask[joint, _PATHS.index(channel.path)] = joints[joint]
        same = np.flatnonzero((self.masks == mask).all(axis=(1, 2)))
        if not len(same):
            if len(self.masks) == _MOST_MASKS:
                cause = f"a crowd has {_MOST_MASKS:,} different masks at most"
                raise NpckitError(cause, place="mask", hint="vary the layer's `weight` instead")
            self.masks = np.concatenate([self.masks, mask[None]])
        return int(same[0]) if len(same) else len(self.masks) - 1


def _fade(layers: Array, chosen: Array, goals: Array, fade: float) -> None:
    """Send the `chosen` of `layers` to `goals` in `fade` seconds, unless they are on their way."""
    chosen = chosen & ((layers["goal"] != goals.astype(np.float32)) | (fade == 0))
    reach = np.maximum(np.maximum(goals, layers["weight"]), 1e-6)
    layers["rate"][chosen] = reach[chosen] / fade if fade else _AT_ONCE
    layers["goal"][chosen] = goals[chosen]
