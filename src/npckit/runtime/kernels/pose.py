"""Sampling, blending and skinning matrices, for eight characters in SIMD lanes.

Spare lanes repeat the last character.

`frames` is the bank, flat [row, 3, J, 4]. A block's local pose is flat [J, 10, 8]: a quaternion
that need not have length 1, then translation and scale as offsets from rest. Its joints are flat
[J + 1, 12, 8]: the rows of 3 by 4 matrices to world space, with the placement in slot 0.

What does not move is skipped, for a whole block at once. Its offsets are exactly 0, so no bit of
a character's result depends on who shares its block.
"""

import numpy as np

from npckit.core.arrays import Array
from npckit.core.kernels.jit import inline, kernel
from npckit.core.kernels.lanes import (
    WIDTH,
    Lanes,
    if_less,
    load,
    load_halves,
    prefetch,
    splat,
    sqrt,
    store,
    store_halves,
    transposed,
)

Four = tuple[Lanes, Lanes, Lanes, Lanes]
Matrix = tuple[Four, Four, Four]
Eight = tuple[int, int, int, int, int, int, int, int]

LOCAL, MATRIX = 10 * WIDTH, 12 * WIDTH
# The bits of a joint's entry in the bank's `moving`.
TRANSLATES, SCALES = 1, 2
# Where each per-lane number lies in the scratch array `numbers`. Blends are kept four times over.
_BLENDS, _WEIGHTS, _ADDS, _FLOORS, _LIFTS, _SCALES = 0, 32, 40, 48, 56, 64
_TWISTS, _LEANS, _NUMBERS = 72, 80, 88
_GROUPS = 32
# As `records` lays out proportions and an override, in floats.
_PROPORTIONS, _GAINS, _TURN, _STATURE, _OVERRIDE, _ROTATES = 20, 8, 16, 3, 8, 4


@inline
def _eight(values: Array, at: int, factor: int) -> Eight:
    v, f = values, factor
    return (
        *(v[at] * f, v[at + 1] * f, v[at + 2] * f, v[at + 3] * f),
        *(v[at + 4] * f, v[at + 5] * f, v[at + 6] * f, v[at + 7] * f),
    )


@inline
def _load4(array: Array, at: int) -> Four:
    w = WIDTH
    return load(array, at), load(array, at + w), load(array, at + 2 * w), load(array, at + 3 * w)


@inline
def _store3(array: Array, at: int, v: Four) -> None:
    store(array, at, v[0])
    store(array, at + WIDTH, v[1])
    store(array, at + 2 * WIDTH, v[2])


@inline
def _store4(array: Array, at: int, v: Four) -> None:
    _store3(array, at, v)
    store(array, at + 3 * WIDTH, v[3])


@inline
def _splat4(array: Array, at: int) -> Four:
    return splat(array[at]), splat(array[at + 1]), splat(array[at + 2]), splat(array[at + 3])


@inline
def _gather(array: Array, starts: Eight, at: int) -> Four:
    s = starts
    return transposed(  # type: ignore[no-any-return]
        load_halves(array, s[0] + at, s[4] + at),
        load_halves(array, s[1] + at, s[5] + at),
        load_halves(array, s[2] + at, s[6] + at),
        load_halves(array, s[3] + at, s[7] + at),
    )


@inline
def _between(frames: Array, low: int, high: int, row: int, blend: Lanes) -> Lanes:
    a = load_halves(frames, low, high)
    return a + blend * (load_halves(frames, low + row, high + row) - a)


@inline
def _sample(frames: Array, starts: Eight, at: int, row: int, blends: Four) -> Four:
    s = starts
    return transposed(  # type: ignore[no-any-return]
        _between(frames, s[0] + at, s[4] + at, row, blends[0]),
        _between(frames, s[1] + at, s[5] + at, row, blends[1]),
        _between(frames, s[2] + at, s[6] + at, row, blends[2]),
        _between(frames, s[3] + at, s[7] + at, row, blends[3]),
    )


@inline
def _dot(a: Four, b: Four) -> Lanes:
    return (a[0] * b[0] + a[1] * b[1]) + (a[2] * b[2] + a[3] * b[3])


@inline
def _times(a: Four, k: Lanes) -> Four:
    return a[0] * k, a[1] * k, a[2] * k, a[3] * k


@inline
def _plus(a: Four, b: Four, k: Lanes) -> Four:
    return a[0] + b[0] * k, a[1] + b[1] * k, a[2] + b[2] * k, a[3] + b[3] * k


@inline
def _signed(weight: Lanes, sign: Lanes) -> Lanes:
    return if_less(sign, splat(0), splat(0) - weight, weight)


@inline
def _product(a: Four, b: Four) -> Four:
    return (
        a[3] * b[0] + a[0] * b[3] + a[1] * b[2] - a[2] * b[1],
        a[3] * b[1] - a[0] * b[2] + a[1] * b[3] + a[2] * b[0],
        a[3] * b[2] + a[0] * b[1] - a[1] * b[0] + a[2] * b[3],
        a[3] * b[3] - a[0] * b[0] - a[1] * b[1] - a[2] * b[2],
    )


@inline
def _add_track(
    frames: Array, rows: Array, numbers: Array, moves: Array, first: bool, local: Array, count: int
) -> None:
    row = 12 * count
    starts, blends, weight = _eight(rows, 0, row), _load4(numbers, _BLENDS), load(numbers, _WEIGHTS)
    for j in range(count):
        q = _sample(frames, starts, 4 * j, row, blends)
        if first:
            _store4(local, j * LOCAL, _times(q, weight))
        else:
            total = _load4(local, j * LOCAL)
            _store4(local, j * LOCAL, _plus(total, q, _signed(weight, _dot(total, q))))
        for part in (TRANSLATES, SCALES):
            if moves[j] & part:
                v = _sample(frames, starts, 4 * (part * count + j), row, blends)
                at = j * LOCAL + (1 + 3 * part) * WIDTH
                _store3(
                    local, at, _times(v, weight) if first else _plus(_load4(local, at), v, weight)
                )


@inline
def _add_layer(
    frames: Array, masks: Array, rows: Array, numbers: Array, moves: Array, local: Array, count: int
) -> None:
    row, zero, one = 12 * count, splat(0), splat(1)
    starts, blends, weight = _eight(rows, 0, row), _load4(numbers, _BLENDS), load(numbers, _WEIGHTS)
    mask_starts, adds = _eight(rows, WIDTH, 4 * count), load(numbers, _ADDS)
    for j in range(count):
        amounts = _times(_gather(masks, mask_starts, 4 * j), weight)
        under, q = _load4(local, j * LOCAL), _sample(frames, starts, 4 * j, row, blends)
        turn = _times(q, _signed(amounts[0] * adds, q[3]))
        under = _product(under, (turn[0], turn[1], turn[2], turn[3] + (one - amounts[0] * adds)))
        over = amounts[0] * (one - adds)
        length = sqrt(_dot(under, under) / _dot(q, q))
        mixed = _plus(_times(under, one - over), q, _signed(over * length, _dot(under, q)))
        _store4(local, j * LOCAL, mixed)
        for part, amount in ((TRANSLATES, amounts[1]), (SCALES, amounts[2])):
            if moves[j] & part:
                v = _sample(frames, starts, 4 * (part * count + j), row, blends)
                at = j * LOCAL + (1 + 3 * part) * WIDTH
                below = _load4(local, at)
                _store3(
                    local, at, _plus(_plus(below, v, amount), below, zero - amount * (one - adds))
                )


@inline
def _bend_waist(waist: tuple[Array, Array], numbers: Array, local: Array) -> None:
    """Twist and lean each joint of the `waist`, about its own axes."""
    joints, axes = waist
    twist, lean = load(numbers, _TWISTS), load(numbers, _LEANS)
    for i, j in enumerate(joints):
        turn = _plus(_times(_splat4(axes, 8 * i), twist), _splat4(axes, 8 * i + 4), lean)
        bent = _product(_load4(local, j * LOCAL), (turn[0], turn[1], turn[2], splat(1)))
        _store4(local, j * LOCAL, bent)


@inline
def _row_times(a: Four, b: Matrix) -> Four:
    return (
        a[0] * b[0][0] + a[1] * b[1][0] + a[2] * b[2][0],
        a[0] * b[0][1] + a[1] * b[1][1] + a[2] * b[2][1],
        a[0] * b[0][2] + a[1] * b[1][2] + a[2] * b[2][2],
        a[3] + a[0] * b[0][3] + a[1] * b[1][3] + a[2] * b[2][3],
    )


@inline
def _offset(rest: Array, local: Array, j: int, part: int, moves: Array) -> Four:
    v = _splat4(rest, 8 * j + 4 * (part - 1))
    if moves[j] & part:
        moved = _load4(local, j * LOCAL + (1 + 3 * part) * WIDTH)
        return v[0] + moved[0], v[1] + moved[1], v[2] + moved[2], v[3]
    return v


@inline
def _local_to_world(
    rig: tuple[Array, Array],
    local: Array,
    moves: Array,
    joints: Array,
    base: int,
    ids: Array,
    out: Array,
) -> None:
    parents, rest = rig
    for j in range(len(parents)):
        # This loop waits for no memory, so it fetches the lines that `_write` will fill.
        for lane in range(WIDTH):
            prefetch(out, 12 * (ids[lane] * len(parents) + j))
        x, y, z, w = _load4(local, j * LOCAL)
        t, s = _offset(rest, local, j, TRANSLATES, moves), _offset(rest, local, j, SCALES, moves)
        k, one = splat(2) / _dot((x, y, z, w), (x, y, z, w)), splat(1)
        kx, ky, kz = k * x, k * y, k * z
        xx, yy, zz, xw, yw, zw = kx * x, ky * y, kz * z, kx * w, ky * w, kz * w
        matrix = (
            (s[0] * (one - yy - zz), s[1] * (kx * y - zw), s[2] * (kx * z + yw), t[0]),
            (s[0] * (kx * y + zw), s[1] * (one - xx - zz), s[2] * (ky * z - xw), t[1]),
            (s[0] * (kx * z - yw), s[1] * (ky * z + xw), s[2] * (one - xx - yy), t[2]),
        )
        above, here = base + (parents[j] + 1) * MATRIX, base + (j + 1) * MATRIX
        for at in (0, 4 * WIDTH, 8 * WIDTH):
            _store4(joints, here + at, _row_times(_load4(joints, above + at), matrix))


@inline
def _pick(chosen: Lanes, a: Four, b: Four) -> Four:
    """Select `a` in the lanes where `chosen` is 1, and `b` where it is 0."""
    half = splat(0.5)
    return (
        if_less(half, chosen, a[0], b[0]),
        if_less(half, chosen, a[1], b[1]),
        if_less(half, chosen, a[2], b[2]),
        if_less(half, chosen, a[3], b[3]),
    )


@inline
def _bit(flags: Lanes, bit: int) -> tuple[Lanes, Lanes]:
    """Split `flags` into their highest `bit`, as 1 or 0, and the lower bits."""
    has = if_less(flags, splat(bit), splat(0), splat(1))
    return has, flags - has * splat(bit)


@inline
def _apply_proportions(
    shaping: tuple[Array, Array, Array], count: int, ids: Array, local: Array, moves: Array
) -> None:
    """Give the local pose each character's overrides, and then its proportions."""
    proportion_sets, overrides, _ = shaping
    own, told = _eight(ids, WIDTH, _PROPORTIONS * count), _eight(ids, 0, _OVERRIDE * count)
    zero = splat(0)
    nothing = zero, zero, zero, zero
    for j in range(count):
        here, row = j * LOCAL, j * _PROPORTIONS
        offset = _gather(overrides, told, j * _OVERRIDE + 4)
        turned, flags = _bit(offset[3], _ROTATES)
        unscaled, moved = _bit(flags, SCALES)
        q = _pick(turned, _gather(overrides, told, j * _OVERRIDE), _load4(local, here))
        _store4(local, here, _product(_gather(proportion_sets, own, row + _TURN), q))
        for part, held, value in ((TRANSLATES, moved, offset), (SCALES, unscaled, nothing)):
            at, v = here + (1 + 3 * part) * WIDTH, nothing
            if moves[j] & part:
                v, k = (
                    _load4(local, at),
                    _gather(proportion_sets, own, row + _GAINS + 4 * (part - 1)),
                )
                v = v[0] * k[0], v[1] * k[1], v[2] * k[2], zero
            rest = _gather(proportion_sets, own, row + 4 * (part - 1))
            _store3(local, at, _plus(rest, _pick(held, value, v), splat(1)))
        moves[j] = TRANSLATES | SCALES


@inline
def _apply_outer(outers: Array, ids: Array, joints: Array, base: int) -> None:
    """Put each character's outer transform inside its placement."""
    s = _eight(ids, 0, 12)
    outer = _gather(outers, s, 0), _gather(outers, s, 4), _gather(outers, s, 8)
    for at in (0, 4 * WIDTH, 8 * WIDTH):
        _store4(joints, base + at, _row_times(_load4(joints, base + at), outer))


@inline
def _lift(soles: tuple[Array, Array, float], numbers: Array, joints: Array, base: int) -> Lanes:
    """Find how far to raise each character, so that its blend pushes no sole into the ground."""
    links, points, most = soles
    lowest, height, zero = splat(np.inf), splat(0), splat(0)
    for i in range(len(links)):
        up = _load4(joints, base + (links[i, 0] + 1) * MATRIX + 4 * WIDTH)
        height += _dot(up, _splat4(points, 4 * i))
        if links[i, 1]:
            lowest, height = if_less(height, lowest, height, lowest), zero
    scale, floor = load(numbers, _SCALES), load(numbers, _FLOORS)
    needed = load(joints, base + 7 * WIDTH) + if_less(floor, zero, floor, zero) * scale - lowest
    limit = load(numbers, _LIFTS) * scale * splat(most)
    return if_less(needed, zero, zero, if_less(limit, needed, limit, needed))


@inline
def _write(
    joints: Array, base: int, count: int, ids: Array, binds: Array, lift: Lanes, out: Array
) -> None:
    """Write skinning matrices. `ids` has the block's characters, then their sets of binds."""
    s, bind_starts = _eight(ids, 0, 12 * count), _eight(ids, WIDTH, 12 * count)
    alike = True
    for lane in range(1, WIDTH):
        alike &= ids[WIDTH + lane] == ids[WIDTH]
    for j in range(count):
        if alike:
            at = bind_starts[0] + 12 * j
            bind = _splat4(binds, at), _splat4(binds, at + 4), _splat4(binds, at + 8)
        else:
            at, b = 12 * j, bind_starts
            bind = _gather(binds, b, at), _gather(binds, b, at + 4), _gather(binds, b, at + 8)
        for row in (0, 1, 2):
            m = _load4(joints, base + (j + 1) * MATRIX + 4 * row * WIDTH)
            m = _row_times((m[0], m[1], m[2], m[3] + lift if row == 1 else m[3]), bind)
            rows, at = transposed(m[0], m[1], m[2], m[3]), 12 * j + 4 * row
            store_halves(out, s[0] + at, s[4] + at, rows[0])
            store_halves(out, s[1] + at, s[5] + at, rows[1])
            store_halves(out, s[2] + at, s[6] + at, rows[2])
            store_halves(out, s[3] + at, s[7] + at, rows[3])


@inline
def _fill_lanes(who: Array, block: int, bind_sets: Array, ids: Array) -> None:
    for lane in range(WIDTH):
        ids[lane] = who[min(block * WIDTH + lane, len(who) - 1)]
        ids[WIDTH + lane] = bind_sets[ids[lane]]


@inline
def _group(mix: np.record) -> int:
    group: int = min(mix.tracks + 8 * mix.layers, _GROUPS - 1)
    return group


@inline
def _take(sample: np.record, used: bool, lane: int, rows: Array, numbers: Array) -> None:
    rows[lane] = sample.row
    numbers[_WEIGHTS + lane] = sample.weight if used else 0
    for part in range(4):
        numbers[_BLENDS + lane % 4 * WIDTH + lane // 4 * 4 + part] = sample.blend


@kernel
def group_by_cost(who: Array, mixes: Array) -> Array:
    """Sort `who` by how many samples they blend, since a block costs what its dearest does."""
    starts, out = np.zeros(_GROUPS + 1, np.int64), np.empty_like(who)
    for c in who:
        starts[_group(mixes[c]) + 1] += 1
    for group in range(_GROUPS):
        starts[group + 1] += starts[group]
    for c in who:
        group = _group(mixes[c])
        out[starts[group]] = c
        starts[group] += 1
    return out


@kernel
def pose(
    who: Array,
    rig: tuple[Array, Array],
    waist: tuple[Array, Array],
    soles: tuple[Array, Array, float],
    bank: tuple[Array, Array, Array],
    mixing: tuple[Array, Array, Array],
    placing: tuple[Array, Array, Array],
    binding: tuple[Array, Array],
    shaping: tuple[Array, Array, Array],
    local: Array,
    joints: Array,
    out: Array,
) -> None:
    """Write the skinning matrices of `who` into `out`, flat [N, J, 3, 4].

    If `out` is empty, each block's joints are left one after another in `joints`, for
    `apply_inverse_binds`.
    `rig` is (parents, flat [J, 2, 4] translations and scales at rest). `soles` is `Soles.table`.
    `waist` is the joints of `anatomy.masks.Waist`, and flat [n, 2, 4] their axes.
    `bank` is (frames, `moving` as uint64 [row, words], flat masks [mask, J, 4]). `mixing` is what
    `clock.blend_weights` wrote, `placing` is (positions, sines and cosines of headings, scales),
    and `binding` is (flat inverse binds [set, J, 3, 4], each character's set). `shaping` is empty,
    or else (each set's proportions, and the columns of `Overrides`), all flat.
    """
    frames, moving, masks = bank
    (mixes, samples, overlays), (positions, facings, scales) = mixing, placing
    count = len(rig[0])
    ids, rows = np.zeros(2 * WIDTH, np.int64), np.zeros(2 * WIDTH, np.int64)
    numbers, words = np.zeros(_NUMBERS, np.float32), np.zeros(moving.shape[1], np.uint64)
    moves = words.view(np.uint8)
    for block in range(-(-len(who) // WIDTH)):
        base = 0 if len(out) else block * (count + 1) * MATRIX
        _fill_lanes(who, block, binding[1], ids)
        words[:] = 0
        tracks = layers = 0
        blended = bent = False
        for lane in range(WIDTH):
            c = ids[lane]
            mix, scale = mixes[c], scales[c]
            tracks, layers = max(tracks, mix.tracks), max(layers, mix.layers)
            blended |= mix.lift > 0
            numbers[_FLOORS + lane], numbers[_LIFTS + lane] = mix.floor, mix.lift
            numbers[_SCALES + lane] = scale
            for k in range(mix.tracks + mix.layers):
                row = samples[c, k].row if k < mix.tracks else overlays[c, k - mix.tracks].row
                for word in range(len(words)):
                    words[word] |= moving[row, word]
            sine, cosine, zero = scale * facings[c, 0], scale * facings[c, 1], np.float32(0)
            numbers[_TWISTS + lane] = numbers[_LEANS + lane] = 0
            if mix.yaw != 0 or mix.lean != 0:
                bent, share = True, 0.5 / max(len(waist[0]), 1)
                numbers[_TWISTS + lane] = np.tan(-mix.yaw * share)
                numbers[_LEANS + lane] = np.tan(mix.lean * share)
                s, k = np.sin(mix.yaw), np.cos(mix.yaw)
                sine, cosine = sine * k + cosine * s, cosine * k - sine * s
            x, y, z = positions[c, 0], positions[c, 1], positions[c, 2]
            placement = cosine, zero, sine, x, zero, scale, zero, y, -sine, zero, cosine, z
            for entry, value in enumerate(placement):
                joints[base + entry * WIDTH + lane] = value
        for k in range(tracks):
            for lane in range(WIDTH):
                used = k < mixes[ids[lane]].tracks
                _take(samples[ids[lane], k if used else 0], used, lane, rows, numbers)
            _add_track(frames, rows, numbers, moves, k == 0, local, count)
        for k in range(layers):
            for lane in range(WIDTH):
                used = k < mixes[ids[lane]].layers
                sample = overlays[ids[lane], k] if used else samples[ids[lane], 0]
                _take(sample, used, lane, rows, numbers)
                rows[WIDTH + lane], numbers[_ADDS + lane] = sample.mask, sample.additive
            _add_layer(frames, masks, rows, numbers, moves, local, count)
        if bent:
            _bend_waist(waist, numbers, local)
        # The soles are those of the crowd's own proportions, so the lift is measured first.
        shaped, lift = len(shaping[0]) > 0, splat(0)
        for turn in range(int(shaped and not blended), 1 + int(shaped)):
            if turn:
                _apply_proportions(shaping, count, ids, local, moves)
                _apply_outer(shaping[2], ids, joints, base)
                lift *= _gather(shaping[0], _eight(ids, WIDTH, _PROPORTIONS * count), 0)[_STATURE]
            _local_to_world(rig, local, moves, joints, base, ids, out)
            if blended and not turn:
                lift = _lift(soles, numbers, joints, base)
        if len(out):
            _write(joints, base, count, ids, binding[0], lift, out)
        elif blended:
            for j in range(1, count + 1):
                at = base + j * MATRIX + 7 * WIDTH
                store(joints, at, load(joints, at) + lift)


@kernel
def apply_inverse_binds(
    who: Array, count: int, joints: Array, binding: tuple[Array, Array], out: Array
) -> None:
    """Finish what `pose` left in `joints`, for a skeleton of `count` joints."""
    ids = np.zeros(2 * WIDTH, np.int64)
    for block in range(-(-len(who) // WIDTH)):
        _fill_lanes(who, block, binding[1], ids)
        _write(joints, block * (count + 1) * MATRIX, count, ids, binding[0], splat(0), out)
