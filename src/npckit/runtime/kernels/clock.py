"""Playback time: starting and advancing tracks, and the blend weights of each pose.

`tables` is (clips, moves, bands, knots, members). `playing` is (tracks [N, TRACKS], their counts
[N], layers [N, LAYERS], their counts [N], inertias [N]), oldest first. `paces` [N, 2] is as asked
for and as eased. `steering` [N, 2] is the direction and the rate of turn, in radians.
"""

import math
from typing import Any

import numpy as np
from scipy.constants import g as _GRAVITY

from npckit.core.arrays import Array
from npckit.core.kernels.jit import inline, kernel

Arrays = tuple[Array, ...]

# In passes or seconds. Sixty steps of 1/60 s must reach what one step of 1 s does.
SLACK = 1e-9
# Seconds in which a gait gets halfway to a new pace.
_PACE_HALF_LIFE = 0.05
# A band is kept this factor beyond its paces, and so many radians beyond its directions.
_PACE_MARGIN, _DIRECTION_MARGIN = 1.08, math.radians(5)
# Seconds of the fade from one band to another. None starts while so many tracks are playing.
_BAND_FADE, _BUSY = 0.2, 3
# Seconds in which the hips get halfway to a new direction, and the trunk to a new lean.
_YAW_HALF_LIFE, _LEAN_HALF_LIFE = 0.05, 0.1
# Of the angle at which it would be in balance, a body leans by this much, up to a limit.
_LEAN, _MOST_LEAN = 0.7, math.radians(20)
# The `voice` of a gait that has yet to choose one, and of a band that another has replaced.
_UNCHOSEN, _SILENT = -1, -2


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
        if count == 0:
            playing[4][c].duration = 0.0
        in_gait = False
        for k in range(count):
            in_gait |= tracks[c, k].move >= 0 and moves[tracks[c, k].move].bands > 0
        if not in_gait:
            paces[c, 1] = paces[c, 0]
        track = tracks[c, count]
        track.position = track.idling = phases[i]
        track.age, track.fade, track.speed = 0.0, request.fade, request.speed
        track.move, track.name, track.voice = request.move, request.name, _UNCHOSEN
        track.band, track.yaw, track.lean = 0, 0.0, 0.0
        track.loops, track.returns = request.loops, request.returns
        counts[c], ended[c] = count + 1, False
        if request.loops:
            homes[c] = request


@inline
def _wrapped(angle: float) -> float:
    return angle - math.tau * math.floor(angle / math.tau + 0.5)


@inline
def _covers(band: Any, pace: float, direction: float, kept: bool) -> bool:
    slack, spare = (_PACE_MARGIN, _DIRECTION_MARGIN) if kept else (1.0, SLACK)
    in_pace = band.low / slack < pace <= band.high * slack
    return bool(in_pace and abs(_wrapped(direction - band.middle)) <= band.reach + spare)


@inline
def _choose(track: Any, move: Any, bands: Array, asked: tuple[float, float, float]) -> int:
    """Choose the band, counted from 1, for the pace, direction and turn that are `asked`."""
    pace, direction, turn = asked
    chosen, first = 1, move.first_band - 1
    if pace > 0 and track.band and _covers(bands[first + track.band], pace, direction, True):
        chosen = track.band
    else:
        for number in range(move.bands, 0, -1):
            band = bands[first + number]
            if _covers(band, pace, direction, False) if pace > 0 else band.turn * turn > 0:
                chosen = number
    return chosen


@inline
def _steer(track: Any, band: Any, going: tuple[float, float, float], dt: float) -> None:
    """Ease the hips towards the travel, and the trunk into the curve. `going` is as `asked`."""
    pace, direction, turn = going
    yaw = lean = 0.0
    if band.steers:
        yaw = _wrapped(direction - band.direction)
    if turn != 0 and band.high > 0:
        lean = _LEAN * math.atan(pace * turn * math.cos(direction) / _GRAVITY)
        lean = min(max(lean, -_MOST_LEAN), _MOST_LEAN)
    if np.float32(yaw) != track.yaw:
        most = band.reach + abs(_wrapped(band.middle - band.direction)) + _DIRECTION_MARGIN
        yaw = min(max(yaw, -most), most)
        track.yaw = yaw + (track.yaw - yaw) * 0.5 ** (dt / _YAW_HALF_LIFE)
    if np.float32(lean) != track.lean:
        track.lean = lean + (track.lean - lean) * 0.5 ** (dt / _LEAN_HALF_LIFE)


@inline
def _follow(
    own: Array,
    count: int,
    tables: Arrays,
    moving: tuple[float, float, float, float, float],
    dt: float,
) -> int:
    """Have the newest of `own` tracks follow the velocity. Returns how many there then are.

    `moving` is the pace as asked for and as eased, the scale, the direction and the turn.
    """
    pace, eased, scale, direction, turn = moving
    track, bands = own[count - 1], tables[2]
    move, going = tables[1][track.move], (eased, direction, turn)
    wanted = _choose(track, move, bands, (pace / scale, direction, turn))
    band = bands[move.first_band + wanted - 1]
    if wanted == track.band:
        _steer(track, band, going, dt)
    elif track.band == 0:
        track.band = wanted
        _steer(track, band, going, np.inf)
    elif count < _BUSY:
        own[count] = track
        new, in_step = (
            own[count],
            band.high > 0 and bands[move.first_band + track.band - 1].high > 0,
        )
        new.band, new.age, new.fade = wanted, 0.0, _BAND_FADE
        new.voice, track.voice = track.voice if in_step else _UNCHOSEN, _SILENT
        if band.turn:
            new.position = 0.0
        _steer(new, band, going, np.inf)
        count += 1
    return count


@inline
def _band_at(band: Any, knots: Array, pace: float, turn: float) -> tuple[int, float, float]:
    """Find the slower of two members that blend at `pace`, the other's weight, and the cadence."""
    at, last = band.first_knot, band.first_knot + band.knots - 1
    if band.turn:
        pace = max(band.turn * turn, 0.0)
    for knot in range(at + 1, last + 1):  # no early exit, which would be mispredicted
        at += knots[knot].pace <= pace
    a = knots[at]
    if at == last or pace < a.pace:
        return int(a.level), 0.0, pace / a.length if a.length > 0 else 0.0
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
    moving: tuple[float, float, float, float, float],
    tag: Any,
    out: Array,
    n: int,
) -> int:
    """Advance a gait's track. `moving` is the pace and turn, the idle's speed, time and step."""
    clips, moves, bands, knots, members = tables
    pace, turning, speed, time, dt = moving
    move = moves[track.move]
    band = bands[move.first_band + max(track.band, 1) - 1]
    member, fraction, cadence = _band_at(band, knots, pace, turning)
    heaviest = member + (fraction >= 0.5)
    before, after = track.position, track.position + cadence * dt
    track.position = after
    last = bands[move.first_band + move.bands - 1]
    slowest = int(knots[bands[move.first_band].first_knot].level)
    fastest = int(knots[last.first_knot + last.knots - 1].level)
    idle = members[slowest]
    if idle.fraction == 0:
        clip, idled = clips[idle.clip], track.idling
        rate = speed * track.speed / clip.duration if clip.duration > 0 else 0.0
        track.idling += rate * dt
        if members[heaviest].fraction == 0 and track.voice != _SILENT:
            track.voice = _UNCHOSEN
            return _report(clip, phases, (idled, track.idling, time, rate), tag, out, n)
    if track.voice == _SILENT:
        return n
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
    timing: Arrays,
    out: Array,
    room: int,
) -> tuple[int, int]:
    """Bring each of `who` to the time `until` ([1], or one each), and list events in `out`.

    `timing` is (clocks, speeds, paces, steering, scales, ended). It stops early unless `room`
    entries of `out` are free. Returns how many of `who` are done, and how many entries it wrote.
    """
    clips, moves, bands = tables[0], tables[1], tables[2]
    tracks, track_counts, layers, layer_counts, inertias = playing
    clocks, speeds, paces, steering, scales, ended = timing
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

        if inertias[c].duration > 0:
            inertias[c].age += dt
            if inertias[c].age >= inertias[c].duration - SLACK:
                inertias[c].duration = 0.0
        count, lasts, oldest = int(track_counts[c]), dt, 0
        if moves[tracks[c, count - 1].move].bands:
            going = paces[c, 0], paces[c, 1], float(scales[c]), steering[c, 0], steering[c, 1]
            track_counts[c] = count = _follow(tracks[c], count, tables, going, dt)

        # From the newest: a track lasts until one above it has faded in.
        for k in range(count - 1, -1, -1):
            track, tag = tracks[c, k], (c, k < count - 1)
            before = track.position
            if track.move < 0:
                pass
            elif moves[track.move].bands:
                moving = paces[c, 1] / scales[c], steering[c, 1], speed, time, lasts
                n = _run_gait(track, tables, phases, moving, tag, out, n)
                if track.voice == _SILENT and tracks[c, k + 1].move == track.move:
                    above, first = tracks[c, k + 1], moves[track.move].first_band - 1
                    if min(bands[first + track.band].high, bands[first + above.band].high) > 0:
                        track.position = above.position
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
    moving: tuple[Array, Array, Array],
    out: tuple[Array, Array, Array],
) -> None:
    """Fill `out`, (mixes, samples of tracks, of layers), from the oldest `depth` tracks.

    `moving` is (paces, steering, scales). A layer's sample has its mask's index plus 1.
    """
    clips, moves, bands, knots, members = tables
    tracks, track_counts, layers, layer_counts, inertias = playing
    paces, steering, scales = moving
    mixes, samples, overlays = out
    for c in who:
        count, n, heaviest = min(track_counts[c], depth), 0, 0.0
        yaw = lean = 0.0
        for k in range(count):
            track = tracks[c, k]
            weight = _faded_in(track) if k else 1.0
            for above in range(k + 1, count):
                weight *= 1 - _faded_in(tracks[c, above])
            if weight <= 0:
                continue
            yaw, lean = yaw + weight * track.yaw, lean + weight * track.lean
            if track.move < 0:
                sample = samples[c, n]
                sample.row, sample.blend, sample.weight = -1 - track.move, 0.0, weight
                n += 1
            elif moves[track.move].bands:
                move, turn = moves[track.move], steering[c, 1]
                number = int(track.band)
                if number == 0:
                    number = _choose(
                        track, move, bands, (paces[c, 0] / scales[c], steering[c, 0], turn)
                    )
                band = bands[move.first_band + number - 1]
                first, fraction, _ = _band_at(band, knots, paces[c, 1] / scales[c], turn)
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
        mix, inertia, under = mixes[c], inertias[c], 0
        if inertia.duration > 0 and depth >= track_counts[c]:
            # The two Hermite curves that end at rest: from a value of 1, and from a slope.
            u, under = inertia.age / inertia.duration, 2
            left, swing = 1 - u * u * (3 - 2 * u), 27 / 4 * u * (1 - u) ** 2
            for k, (row, amount) in enumerate(((inertia.offset, left), (inertia.swing, swing))):
                sample = overlays[c, k]
                sample.row, sample.blend, sample.weight = row, 0.0, amount
                sample.mask, sample.additive = 0, True
            yaw, lean = yaw + left * inertia.yaw, lean + left * inertia.lean
            heaviest = min(heaviest, 1 - left / 2)
        mix.floor, mix.lift, mix.yaw, mix.lean = floor, 1 - heaviest, yaw, lean
        mix.tracks, mix.layers = n, under + layer_counts[c]
        for k in range(layer_counts[c]):
            layer, sample = layers[c, k], overlays[c, under + k]
            _locate(
                sample, clips[moves[layer.move].clip], layer.position, layer.loops, layer.weight
            )
            sample.mask, sample.additive = layer.mask + 1, layer.additive
