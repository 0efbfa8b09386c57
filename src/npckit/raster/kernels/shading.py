"""The colour of what each sample sees, in linear light."""

import numpy as np

from npckit.core.arrays import Array
from npckit.core.kernels.jit import inline, kernel
from npckit.core.kernels.lanes import WIDTH, if_less, load, splat, store

# A row of the table of materials. EMISSIVE is three columns; a map is a row of `levels`, or -1.
BASE_MAP, EMISSIVE_MAP, ALPHA_MODE, CUTOFF, UNLIT, SHININESS, GLOSS, EMISSIVE = range(8)
OPAQUE, MASK, BLEND = range(3)
# A row of the table of mipmap levels. SMALLER is how many levels follow it.
START, COLUMNS, ROWS, WRAP_U, WRAP_V, NEAREST, SMALLER = range(7)
REPEAT, CLAMP, MIRROR = range(3)
# The rows of `lights`: directions to the lights, the key light's highlight, and their colours.
UP, KEY, FILL, HALFWAY, SKY_COLOR, BOUNCE_COLOR, KEY_COLOR, FILL_COLOR = range(8)

# Light beyond the knee is eased into the headroom, so that a white surface keeps its shape.
_KNEE, _HEADROOM = 0.6, 0.75
# In texels of the shadow map: the lookup's own width, so that no surface shadows itself.
_SHADOW_LIFT = 1.8


@inline
def _wrapped(index: int, count: int, mode: int) -> int:
    if 0 <= index < count:
        return index
    if mode == CLAMP:
        return 0 if index < 0 else count - 1
    index %= 2 * count
    if index < count:
        return index
    return index - count if mode == REPEAT else 2 * count - 1 - index


@inline
def _dot(rows: Array, row: int, x: float, y: float, z: float) -> float:
    total: float = rows[row, 0] * x + rows[row, 1] * y + rows[row, 2] * z
    return total


@inline
def _mix(values: Array, column: int, a: int, b: int, c: int, s: float, t: float) -> float:
    first = values[a, column]
    mixed: float = first + (values[b, column] - first) * s + (values[c, column] - first) * t
    return mixed


@kernel
def shade(
    owners: Array,
    samples: Array,
    geometry: tuple[Array, Array, Array],
    paint: tuple[Array, Array, Array, Array, Array, Array, Array],
    lighting: tuple[Array, Array, Array, int, float, Array],
    clear: Array,
    out: Array,
) -> None:
    """Add one layer behind what `out` [height, width, 4] holds, with premultiplied alpha.

    `owners` has each sample's triangle, or -1, and `clear` the share of its light that the layers
    in front let through, which this layer lowers. A triangle is shaded once a pixel.

    `geometry` is (points [V, 3], normals [V, 3], triangles [T, 3]); a zero normal means flat.
    `paint` is `Paint.tables`. `lighting` is (lights [8, 3], the [3, 4] matrix into the shadow
    map's space, its sample buffer, its width, the floor's height along `lights[UP]`, and [5] for
    what is under the floor: a colour, how far that stains it, and its opacity).
    """
    points, normals, triangles = geometry
    colors, uvs, material_of, materials, levels, texels, linear = paint
    lights, to_shadow, shadow, shadow_size, floor, buried = lighting
    found = np.empty((2, 4))
    lanes = np.empty(WIDTH, np.float32)
    lift = _SHADOW_LIFT / np.sqrt(_dot(to_shadow, 0, *_row(to_shadow, 0)))
    height, width = out.shape[:2]
    for y in range(height):
        for x in range(width):
            at = (y * width + x) * WIDTH
            done = 0
            for i in range(WIDTH):
                done |= (owners[at + i] < 0) << i
            if done == (1 << WIDTH) - 1:
                continue
            for i in range(WIDTH):
                if done >> i & 1:
                    continue
                triangle = int(owners[at + i])
                m = material_of[triangle]
                # The hard edges of pixel art need every sample's own texel.
                base_map = int(materials[m, BASE_MAP])
                last = i + 1 if base_map >= 0 and levels[base_map, NEAREST] else WIDTH
                mine, count, px, py, share = 0, 0, 0.0, 0.0, 0.0
                for j in range(i, last):
                    if owners[at + j] == owners[at + i]:
                        mine, count, share = mine | 1 << j, count + 1, share + clear[at + j]
                        px, py = px + samples[j], py + samples[WIDTH + j]
                done |= mine
                if share <= 0:
                    continue

                a, b, c = triangles[triangle, 0], triangles[triangle, 1], triangles[triangle, 2]
                ax, ay, az = _row(points, a)
                ux, uy, uz = points[b, 0] - ax, points[b, 1] - ay, points[b, 2] - az
                vx, vy, vz = points[c, 0] - ax, points[c, 1] - ay, points[c, 2] - az
                area = ux * vy - uy * vx
                px, py = x + px / count, y + py / count
                s = min(max(0.0, ((px - ax) * vy - (py - ay) * vx) / area), 1.0)
                t = min(max(0.0, ((py - ay) * ux - (px - ax) * uy) / area), 1.0 - s)
                pz = az + uz * s + vz * t

                for slot in range(2):
                    level = int(materials[m, BASE_MAP + slot])
                    for k in range(4):
                        found[slot, k] = 1.0 if level < 0 else 0.0
                    if level < 0:
                        continue
                    u, v = 2 * slot, 2 * slot + 1
                    spread = (uvs[b, u] - uvs[a, u]) * (uvs[c, v] - uvs[a, v])
                    spread -= (uvs[b, v] - uvs[a, v]) * (uvs[c, u] - uvs[a, u])
                    density = abs(spread / area) * levels[level, COLUMNS] * levels[level, ROWS]
                    while density > 3 and levels[level, SMALLER]:
                        level, density = level + 1, density / 4
                    columns, rows = levels[level, COLUMNS], levels[level, ROWS]
                    tx = _mix(uvs, u, a, b, c, s, t) * columns - 0.5
                    ty = _mix(uvs, v, a, b, c, s, t) * rows - 0.5
                    if levels[level, NEAREST]:
                        tx, ty = np.floor(tx + 0.5), np.floor(ty + 0.5)
                    left, top = np.floor(tx), np.floor(ty)
                    for corner in range(4):
                        dx, dy = corner & 1, corner >> 1
                        weight = abs(1 - dx - (tx - left)) * abs(1 - dy - (ty - top))
                        texel = _wrapped(int(top) + dy, rows, levels[level, WRAP_V]) * columns
                        texel += _wrapped(int(left) + dx, columns, levels[level, WRAP_U])
                        texel += levels[level, START]
                        for k in range(3):
                            found[slot, k] += weight * linear[texels[texel, k]]
                        found[slot, 3] += weight * texels[texel, 3] * (1 / 255)

                alpha = 1.0
                if materials[m, ALPHA_MODE] != OPAQUE:
                    alpha = min(found[0, 3] * _mix(colors, 3, a, b, c, s, t), 1.0)
                    if materials[m, ALPHA_MODE] == MASK:
                        alpha = 1.0 if alpha >= materials[m, CUTOFF] else 0.0
                for j in range(i, last):
                    if mine >> j & 1:
                        clear[at + j] *= 1 - alpha

                nx, ny = _mix(normals, 0, a, b, c, s, t), _mix(normals, 1, a, b, c, s, t)
                nz = _mix(normals, 2, a, b, c, s, t)
                if not 0 < nx * nx + ny * ny + nz * nz < np.inf:
                    nx, ny, nz = uy * vz - uz * vy, uz * vx - ux * vz, area
                scale = (1.0 if area < 0 else -1.0) / np.sqrt(nx * nx + ny * ny + nz * nz)
                nx, ny, nz = nx * scale, ny * scale, nz * scale

                key = max(0.0, _dot(lights, KEY, nx, ny, nz))
                qx, qy, qz = px + nx * lift, py + ny * lift, pz + nz * lift
                sx = _dot(to_shadow, 0, qx, qy, qz) + to_shadow[0, 3] - 0.5
                sy = _dot(to_shadow, 1, qx, qy, qz) + to_shadow[1, 3] - 0.5
                if key > 0 and 0 <= sx < shadow_size - 1 and 0 <= sy < shadow_size - 1:
                    depth = splat(_dot(to_shadow, 2, qx, qy, qz) + to_shadow[2, 3] - 1)
                    lit = splat(0)
                    for corner in range(4):
                        dx, dy = corner & 1, corner >> 1
                        weight = abs(1 - dx - (sx - int(sx))) * abs(1 - dy - (sy - int(sy)))
                        texel = ((int(sy) + dy) * shadow_size + int(sx) + dx) * WIDTH
                        lit += if_less(depth, load(shadow, texel), splat(weight), splat(0))
                    store(lanes, 0, lit)
                    seen = 0.0
                    for j in range(WIDTH):
                        seen += lanes[j]
                    key *= 0.25 + seen * (0.75 / WIDTH)
                fill = max(0.0, _dot(lights, FILL, nx, ny, nz))
                sky = 0.5 + 0.5 * _dot(lights, UP, nx, ny, nz)
                # Schlick's stand-in for a power, squared to shorten its tail.
                facing = min(max(0.0, _dot(lights, HALFWAY, nx, ny, nz)), 1.0)
                shine = facing / (materials[m, SHININESS] * (1 - facing) + facing)
                shine *= shine * key * materials[m, GLOSS]

                sunk = min(max(0.0, floor - _dot(lights, UP, px, py, pz)), 1.0)
                weight = share * alpha * (1 + (buried[4] - 1) * sunk) * (1 / WIDTH)
                for k in range(3):
                    value = found[0, k] * _mix(colors, k, a, b, c, s, t)
                    if not materials[m, UNLIT]:
                        light = lights[SKY_COLOR, k] * sky + lights[BOUNCE_COLOR, k] * (1 - sky)
                        light += lights[KEY_COLOR, k] * key + lights[FILL_COLOR, k] * fill
                        value = value * light + shine
                        over = max(0.0, value - _KNEE)
                        value += over / (1 + over / _HEADROOM) - over
                        value += found[1, k] * materials[m, EMISSIVE + k]
                    value += (buried[k] - value) * buried[3] * sunk
                    out[y, x, k] += weight * min(max(0.0, value), 1.0)
                out[y, x, 3] += weight


@inline
def _row(rows: Array, row: int) -> tuple[float, float, float]:
    return float(rows[row, 0]), float(rows[row, 1]), float(rows[row, 2])
