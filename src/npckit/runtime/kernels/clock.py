"""Playback time: starting and advancing tracks, and the blend weights of each pose.

`tables` is (clips, moves, knots, members). `playing` is (tracks [N, TRACKS], their counts [N],
layers [N, LAYERS], their counts [N]), oldest first. `paces` [N, 2] is as asked for and as eased.
"""

import math
from typing import Any

import numpy as np

from npckit.core.arrays import Array
from npckit.core.kernels.jit import inline, kernel

Arrays = tuple[Array, Array, Array, Array]

# In passes or seconds. Sixty steps of 1/60 s must reach what one step of 1 s does.
SLACK = 1e-9
# Seconds in which a gait gets halfway to a new pace.
_PACE_HALF_LIFE = 0.05


@kernel
def start(
    who: Array,
    requests: Array,
    phases: Array,
    moves: Array,
    playing: Arrays,
    others: tuple[Array, Array, Array],
) -> None:
    """Add a track for each of `who`, all of whom have room for one.

    `others` is (paces, ended, homes).
    """
    tracks, counts = playing[0], playing[1]
    paces, ended, homes = others
    for i, c in enumerate(who):
        request = requests[i]
        count = counts[c] if request.fade > 0 else 0
        in_gait = False
        for k in range(count):
            in_gait |= tracks[c, k].move >= 0 and moves[tracks[c, k].move].knots > 0
        if not in_gait:
            paces[c, 1] = paces[c, 0]
        track = tracks[c, count]
        track.position = track.idling = phases[i]
        track.age, track.fade, track.speed = 0.0, request.fade, request.speed
        track.move, track.name, track.voice = request.move, request.name, -1
        track.loops, track.returns = request.loops, request.returns
        counts[c], ended[c] = count + 1, False
        if request.loops:
            homes[c] = request


@inline
def _gait_at(move: Any, knots: Array, pace: float) -> tuple[int, float, float]:
    """Find the slower of two members that blend at `pace`, the other's weight, and the cadence."""
    at, last = move.first_knot, move.first_knot + move.knots - 1
    for knot in range(at + 1, last + 1):  # no early exit, which would be mispredicted
        at += knots[knot].pace <= pace
    a = knots[at]
    if at == last or pace < a.pace:
        return int(a.level), 0.0, pace / a.length
    b = knots[at + 1]
    u, member = (pace - a.pace) / (b.pace - a.pace), int(a.level)
    # A cycle's length is what blends. The cadence is then whatever keeps pace with the ground.
    length = a.length + u * (b.length - a.length)
    cadence = pace / length if length > 0 else b.pace / b.length
    return member, a.level - member + u * (b.level - a.level), cadence


@inline
def _report(
    clip: Any, phases: Array, span: tuple[float, float, float, float], tag: Any, out: Array, n: int
) -> int:
    """List the events of `clip` from `out[n]`. `span` is two positions, a time and a rate."""
    before, after, time, rate = span
    for event in range(clip.first_event, clip.first_event + clip.events):
        # An event at 0 belongs to the pass that it starts, not to the one that ends there.
        phase = max(phases[event], 3 * SLACK) - SLACK
        first, last = math.floor(before - phase) + 1, math.floor(after - phase)
        if last >= first:
            passing = out[n]
            passing.time, passing.period = time + (first + phase - before) / rate, 1 / rate
            passing.character, passing.fading = tag
            passing.event, passing.count = event, last - first + 1
            n += 1
    return n


@inline
def _run(item: Any, clip: Any, speed: float, dt: float) -> tuple[float, float]:
    """Advance a track or a layer of one clip. Returns where it was, and its passes a second."""
    before = item.position
    rate = speed * item.speed / max(clip.duration, SLACK * SLACK)
    after = before + rate * dt
    item.position = after if item.loops or after < 1 - SLACK else 1.0
    return before, rate


@inline
def _run_gait(
    track: Any,
    tables: Arrays,
    phases: Array,
    moving: tuple[float, float, float, float],
    tag: Any,
    out: Array,
    n: int,
) -> int:
    """Advance a gait's track. `moving` is the pace, the idle's speed, the time and the step."""
    clips, moves, knots, members = tables
    pace, speed, time, dt = moving
    member, fraction, cadence = _gait_at(moves[track.move], knots, pace)
    heaviest = member + (fraction >= 0.5)
    before, after = track.position, track.position + cadence * dt
    track.position = after
    move = moves[track.move]
    slowest = int(knots[move.first_knot].level)
    fastest = int(knots[move.first_knot + move.knots - 1].level)
    idle = members[slowest]
    if idle.fraction == 0:
        clip, idled = clips[idle.clip], track.idling
        rate = speed * track.speed / clip.duration if clip.duration > 0 else 0.0
        track.idling += rate * dt
        if members[heaviest].fraction == 0:
            track.voice = -1
            return _report(clip, phases, (idled, track.idling, time, rate), tag, out, n)
    if track.voice < 0:
        track.voice = heaviest - slowest
    # The voice changes only between cycles, in mid stance, so no footstep is doubled or lost.
    turn = min(after, math.floor(before) + 1)
    for begin, end in ((before, turn), (turn, after)):
        if end > begin:
            voice = members[min(slowest + track.voice, fastest)]
            first, last = voice.offset + begin * voice.fraction, voice.offset + end * voice.fraction
            span = first, last, time + (begin - before) / cadence, cadence * voice.fraction
            n = _report(clips[voice.clip], phases, span, tag, out, n)
        if end >= math.floor(before) + 1:
            track.voice = heaviest - slowest
    return n


@inline
def _fade_layer(layer: Any, dt: float) -> float:
    """Move the weight towards its goal. Returns for how much of `dt` the layer lasted."""
    gap = layer.goal - layer.weight
    needed = abs(gap) / layer.rate if gap else 0.0
    if needed > dt + SLACK:
        layer.weight += math.copysign(layer.rate * dt, gap)
        return dt
    layer.weight = layer.goal
    return dt if layer.goal > 0 else min(needed, dt)


@kernel
def advance(
    who: Array,
    until: Array,
    tables: Arrays,
    phases: Array,
    playing: Arrays,
    timing: tuple[Array, Array, Array, Array, Array],
    out: Array,
    room: int,
) -> tuple[int, int]:
    """Bring each of `who` to the time `until` ([1], or one each), and list events in `out`.

    `timing` is (clocks, speeds, paces, scales, ended). It stops early unless `room` entries of
    `out` are free. Returns how many of `who` are done, and how many entries it wrote.
    """
    clips, moves = tables[0], tables[1]
    tracks, track_counts, layers, layer_counts = playing
    clocks, speeds, paces, scales, ended = timing
    n = 0
    for i, c in enumerate(who):
        if len(out) - n < room:
            return i, n
        time, speed = clocks[c], float(speeds[c])
        clocks[c] = until[min(i, len(until) - 1)]
        dt = clocks[c] - time
        if paces[c, 1] != paces[c, 0]:
            gap = (paces[c, 1] - paces[c, 0]) * 0.5 ** (dt / _PACE_HALF_LIFE)
            paces[c, 1] = paces[c, 0] + (gap if abs(gap) > 1e-4 else 0.0)

        # From the newest: a track lasts until one above it has faded in.
        count, lasts, oldest = track_counts[c], dt, 0
        for k in range(count - 1, -1, -1):
            track, tag = tracks[c, k], (c, k < count - 1)
            before = track.position
            if track.move < 0:
                pass
            elif moves[track.move].knots:
                moving = paces[c, 1] / scales[c], speed, time, lasts
                n = _run_gait(track, tables, phases, moving, tag, out, n)
            else:
                clip = clips[moves[track.move].clip]
                rate = _run(track, clip, speed, lasts)[1]
                n = _report(clip, phases, (before, track.position, time, rate), tag, out, n)
            if k == count - 1:
                passes = math.floor(track.position + SLACK)
                ended[c] = passes > (math.floor(before + SLACK) if track.loops else 0)
            to_go = track.fade - track.age
            track.age += dt
            if to_go <= dt + SLACK:
                lasts, oldest = min(lasts, max(to_go, 0.0)), max(oldest, k)
        if oldest:
            for k in range(oldest, count):
                tracks[c, k - oldest] = tracks[c, k]
            track_counts[c] = count - oldest

        if layer_counts[c]:
            kept = 0
            for k in range(layer_counts[c]):
                layer = layers[c, k]
                clip, tag = clips[moves[layer.move].clip], (c, layer.goal == 0)
                before, rate = _run(layer, clip, speed, dt)
                if layer.goal > 0 and layer.returns and layer.position == 1:
                    playing_for = min(dt, (1 - before) / rate) if before < 1 else 0.0
                    _fade_layer(layer, playing_for)
                    layer.goal = 0
                    _fade_layer(layer, dt - playing_for)
                else:
                    lasts = _fade_layer(layer, dt)
                    if lasts < dt:
                        layer.position = min(layer.position, before + rate * lasts)
                n = _report(clip, phases, (before, layer.position, time, rate), tag, out, n)
                if layer.goal > 0 or layer.weight > 0:
                    layers[c, kept] = layer
                    kept += 1
            layer_counts[c] = kept
    return len(who), n


@inline
def _locate(sample: Any, clip: Any, position: float, loops: bool, weight: float) -> None:
    frame = (position - np.floor(position + SLACK) if loops else min(position, 1.0)) * clip.frames
    # A key's time is a float32, so it may lie a little before the frame on which it steps.
    whole = int(frame + 1e-4)
    sample.row = clip.first + max(min(whole, clip.frames), 0) * clip.stride
    sample.blend = max(frame - whole, 0.0) if whole < clip.frames else 0.0
    sample.weight = weight


@inline
def _faded_in(track: Any) -> float:
    u = min(track.age / track.fade, 1.0) if track.fade > 0 else 1.0
    return float(u * u * (3 - 2 * u))


@kernel
def blend_weights(
    who: Array,
    depth: int,
    tables: Arrays,
    floors: Array,
    playing: Arrays,
    paces: Array,
    scales: Array,
    out: tuple[Array, Array, Array],
) -> None:
    """Fill `out`, (mixes, samples of tracks, of layers), from the oldest `depth` tracks."""
    clips, moves, knots, members = tables
    tracks, track_counts, layers, layer_counts = playing
    mixes, samples, overlays = out
    for c in who:
        count, n, heaviest = min(track_counts[c], depth), 0, 0.0
        for k in range(count):
            track = tracks[c, k]
            weight = _faded_in(track) if k else 1.0
            for above in range(k + 1, count):
                weight *= 1 - _faded_in(tracks[c, above])
            if weight <= 0:
                continue
            if track.move < 0:
                sample = samples[c, n]
                sample.row, sample.blend, sample.weight = -1 - track.move, 0.0, weight
                n += 1
            elif moves[track.move].knots:
                first, fraction, _ = _gait_at(moves[track.move], knots, paces[c, 1] / scales[c])
                for index, part in (
                    (first, weight * (1 - fraction)),
                    (first + 1, weight * fraction),
                ):
                    if part > 0:
                        member = members[index]
                        position = member.offset + track.position * member.fraction
                        position = position if member.fraction else track.idling
                        _locate(samples[c, n], clips[member.clip], position, True, part)
                        heaviest, n = max(heaviest, part), n + 1
            else:
                clip = clips[moves[track.move].clip]
                _locate(samples[c, n], clip, track.position, track.loops, weight)
                heaviest, n = max(heaviest, weight), n + 1
        floor = 0.0
        for k in range(n):
            sample = samples[c, k]
            low = floors[sample.row]
            floor += sample.weight * (low + sample.blend * (floors[sample.row + 1] - low))
        mix = mixes[c]
        mix.floor, mix.lift, mix.tracks, mix.layers = floor, 1 - heaviest, n, layer_counts[c]
        for k in range(layer_counts[c]):
            layer, sample = layers[c, k], overlays[c, k]
            _locate(
                sample, clips[moves[layer.move].clip], layer.position, layer.loops, layer.weight
            )
            sample.mask, sample.additive = layer.mask, layer.additive
