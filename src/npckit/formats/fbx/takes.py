"""FBX takes as clips: linear keys that start at 0."""

import math
from collections.abc import Callable, Container, Iterator, Mapping
from typing import Any

import numpy as np
import ufbx

from npckit.core import quat
from npckit.core.arrays import Array
from npckit.core.character import Note
from npckit.core.clip import Channel, Clip, Property, constant
from npckit.core.limits import clip_fits
from npckit.core.names import listed, unique
from npckit.core.sampling import properties
from npckit.core.skeleton import Skeleton
from npckit.formats.fbx.binding import pin
from npckit.formats.fbx.cycles import Cycles
from npckit.formats.fbx.meshes import blend_channels, shape_weights
from npckit.formats.fbx.properties import custom
from npckit.formats.isolation import expect


def read_clips(
    file: ufbx.Scene,
    nodes: Skeleton,
    moving: Mapping[int, int],
    body: Container[str],
    meshes: Mapping[str, ufbx.Mesh],
    notes: list[Note],
) -> list[Clip]:
    """Read each take that moves a morph, or a node named in `body`.

    `moving` has the nodes whose keys are wanted, by ufbx's index.
    """
    # Curves are sampled on the file's own frames, and between them if those are far apart.
    rate = file.settings.frames_per_second if 1 <= file.settings.frames_per_second <= 240 else 30
    rate *= math.ceil(29 / rate)
    clips = []
    names = unique(stack.name or f"take_{stack.typed_id}" for stack in file.anim_stacks)
    for name, stack in zip(names, file.anim_stacks, strict=True):
        span = stack.time_begin, stack.time_end
        clip_fits(name, span[1] - span[0])
        # A few keys far apart become one on every frame.
        curves = sum(len(layer.anim_values) for layer in stack.layers)
        expect(max(0, span[1] - span[0]) * rate * curves / 5)
        bake = pin(ufbx.bake_anim(file, stack.anim, resample_rate=rate, max_keyframe_segments=512))
        if span[1] <= span[0]:
            span = bake.key_time_min, max(bake.key_time_min, bake.key_time_max)
            clip_fits(name, span[1] - span[0])
        cycles = Cycles(file, stack, span, rate)
        channels = [*_joint_channels(bake, span, cycles, nodes, moving)]
        channels += _morph_channels(bake, span, cycles, meshes)
        if any(channel.path == "weights" or channel.target in body for channel in channels):
            clips.append(Clip(name, tuple(channels), passthrough=custom(stack)))
        elif channels:
            moved = listed(channel.target for channel in channels)
            notes.append(Note("dropped", f'dropped the take "{name}", which moves only {moved}'))
        else:
            notes.append(Note("dropped", f'dropped the take "{name}", which moves nothing', "info"))
    return clips


def _keys(
    keys: Any, span: tuple[float, float], evaluate: Callable[[Any, float], Any]
) -> tuple[Array, Array]:
    """Times [K] from 0 and values [K, n] within `span`, with a key at each end of it."""
    start, end = span
    expect(100 + len(keys))
    inner = np.array([(key.time, *key.value) for key in keys])
    inner = inner[(inner[:, 0] > start + 1e-5) & (inner[:, 0] < end - 1e-5)]
    rows = np.vstack([(start, *evaluate(keys, start)), inner, (end, *evaluate(keys, end))])
    # Times must still rise as the 32-bit floats of a GLB.
    rising = np.unique((rows[:, 0] - start).astype(np.float32), return_index=True)[1]
    return rows[rising, 0] - start, rows[rising, 1:]


def _joint_channels(
    bake: ufbx.BakedAnim,
    span: tuple[float, float],
    cycles: Cycles,
    nodes: Skeleton,
    moving: Mapping[int, int],
) -> Iterator[Channel]:
    rests = properties(nodes.rest)
    for baked in bake.nodes:
        if (node := moving.get(baked.typed_id, 0)) == 0:
            continue
        curves: dict[Property, tuple[Array, Array]] = {
            "translation": _keys(baked.translation_keys, span, ufbx.evaluate_baked_vec3),
            "rotation": _keys(baked.rotation_keys, span, ufbx.evaluate_baked_quat),
            "scale": _keys(baked.scale_keys, span, ufbx.evaluate_baked_vec3),
        }
        for path, (times, values) in (curves | cycles.of_node(baked.typed_id)).items():
            rest = rests[path][node]
            if path == "rotation":
                values = quat.continuous(np.vstack([rest, values]))[1:]
            noise = 2e-6 * max(1.0, np.abs(rest).max())
            # Exporters key everything. A plain node that stays at rest need not become a joint.
            if (nodes.helpers[node] or path == "scale") and np.abs(values - rest).max() < 5 * noise:
                continue
            if np.abs(values - values[0]).max() < noise:
                yield constant(nodes.names[node], path, values[0], times[-1])
            else:
                yield Channel(nodes.names[node], path, times, values)


def _morph_channels(
    bake: ufbx.BakedAnim, span: tuple[float, float], cycles: Cycles, meshes: Mapping[str, ufbx.Mesh]
) -> Iterator[Channel]:
    keyed = {
        element.element_id: _keys(prop.keys, span, ufbx.evaluate_baked_vec3)
        for element in bake.elements
        for prop in element.props
        if prop.name == "DeformPercent"
    }
    for name, mesh in meshes.items():
        sliders = blend_channels(mesh)
        if not any(slider.element_id in keyed for slider in sliders):
            continue
        curves, moments = [], []
        for slider in sliders:
            at_rest = np.zeros(1), np.array([[100 * slider.weight]])
            times, percents = cycles.of_slider(slider) or keyed.get(slider.element_id, at_rest)
            amounts = percents[:, 0] / 100
            curves.append((times, amounts))
            moments.append(times)
            # Where a slider passes an in-between, one shape takes over from another.
            stops = [key.target_weight for key in slider.keyframes]
            for stop in [0, *stops[:-1]] if len(stops) > 1 else ():
                share = (stop - amounts[:-1]) / np.diff(amounts)
                moments.append((times[:-1] + share * np.diff(times))[(share > 0) & (share < 1)])
        times = np.unique(np.concatenate(moments).astype(np.float32))
        weights = [
            shape_weights(slider, np.interp(times, *curve))
            for slider, curve in zip(sliders, curves, strict=True)
        ]
        yield Channel(name, "weights", times, np.hstack(weights))
