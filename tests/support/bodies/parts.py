"""Heads, limbs, wings and tails. A `side` is 1 on the left and -1 on the right."""

import numpy as np

from npckit.core.arrays import unit
from support.bodies.clay import X, Y, Z, frame

SIDES = (1, -1)


def at(x, y, z):
    return np.array([x, y, z], float)


def toward(degrees):
    """Give the direction that is `degrees` above +Z."""
    return at(0, np.sin(np.radians(degrees)), np.cos(np.radians(degrees)))


def outward(side, degrees, ahead=0.0):
    """Give the direction that is `degrees` above level on one `side`, and somewhat `ahead`."""
    return unit(at(side * np.cos(np.radians(degrees)), np.sin(np.radians(degrees)), ahead))


def eyes(clay, centre, radius, *, apart=0.45, size=0.2):
    for side in SIDES:
        clay.ball(
            centre + 0.9 * radius * unit(at(side * apart, 0.25, 0.8)), size * radius, loose=True
        )


def face(clay, centre, radius, *, muzzle=0.0, tip=0.4, droop=10):
    """Add a skull with eyes, and a nose or else a `muzzle` of so many radii, which may gape."""
    clay.ball(centre, radius * at(0.92, 1 if muzzle else 1.1, 1))
    eyes(clay, centre, radius, apart=0.8 if muzzle else 0.4, size=clay.between(0.14, 0.26))
    if not muzzle:
        nose = [centre + radius * at(0, 0.05, 0.88), centre + radius * at(0, -0.22, 1.03)]
        clay.strand(nose, radius * np.array([0.1, 0.15]))
        clay.ball(centre + radius * at(0, -0.6, 0.3), radius * at(0.6, 0.55, 0.6))
        return
    clay.open_mouth = clay.chance(0.4)
    reach, hinge = (0.6 + muzzle) * radius, centre - 0.5 * radius * Y
    snout = centre - 0.1 * radius * Y + reach * toward(-droop)
    clay.strand([centre, snout], [0.65 * radius, tip * radius])
    gape = clay.between(22, 38) if clay.open_mouth else -4
    chin = hinge + 0.95 * reach * toward(-droop - gape)
    clay.strand([hinge, chin], [0.4 * radius, 0.55 * tip * radius])
    if clay.open_mouth:
        clay.joint("jaw", hinge)


def ears(clay, centre, radius, length, rise):
    """Add leaf-shaped ears of `length` radii, `rise` degrees above level. Long ones have joints."""
    width = radius * length * clay.between(0.2, 0.32)
    for side in SIDES:
        along = outward(side, rise, -0.15)
        base = centre + 0.8 * radius * along
        clay.blade(base, base + radius * length * along, width, 0.11 * radius, Z)
        for fraction in (0.08, 0.5)[: int(length > 0.7) + int(length > 1.3)]:
            clay.joint("ear", base + fraction * radius * length * along, side)


def horns(clay, centre, radius):
    length, rise = radius * clay.between(0.9, 2), clay.between(25, 70)
    curl = at(0, 0.4, clay.between(-0.5, 0.4))
    for side in SIDES:
        base = centre + 0.8 * radius * outward(side, 55, 0.2)
        bend = base + 0.55 * length * outward(side, rise)
        path = [base, bend, bend + length * (curl + 0.12 * side * X)]
        clay.strand(path, radius * np.array([0.22, 0.15, 0.03]), loose=True)


def antennae(clay, centre, radius, length):
    rise = clay.between(25, 65)
    for side in SIDES:
        base = centre + 0.85 * radius * unit(at(0.35 * side, 0.7, 0.6))
        bend = base + 0.5 * length * (toward(rise) + 0.3 * side * X)
        path = [base, bend, bend + 0.5 * length * (toward(rise - 35) + 0.5 * side * X)]
        clay.chain("antenna", path, 0.08 * radius, side, loose=True)


def neck(clay, base, length, rise, radii, skull):
    """Add a neck from `base` and the head's joint. Returns the centre of a `skull` on its end."""
    count = int(np.clip(round(length / (2.5 * radii[1])), 1, 4))
    path = np.linspace(base, base + length * toward(rise), count + 1)
    clay.chain("neck", path, np.linspace(*radii, count + 1))
    clay.joint("head", path[-1])
    return path[-1] + 0.6 * skull * toward(rise)


def tail(clay, base, length, radius, rise, curl=0.0, tip=0.25):
    """Add a tail that starts `rise` degrees above level and turns up by `curl`, off the floor."""
    count = int(np.clip(round(length / (2.5 * radius)), 2, 6))
    steps = [length / count * toward(180 - rise - curl * k / count) for k in range(count)]
    path = base + np.cumsum([0 * X, *steps], axis=0)
    radii = np.linspace(radius, tip * radius, count + 1)
    path[:, 1] = np.maximum(path[:, 1], 1.3 * radii)
    clay.chain("tail", path, radii)


def arms(clay, shoulder, length, radius, drop, *, ahead=0.0, hand=0.36, swing=0.0, collar=True):
    """Add two arms, `length` to the wrist and `drop` degrees down, from a left `shoulder`."""
    bend, upper = clay.between(0.03, 0.3), clay.between(0.5, 0.56)
    spread, curl = clay.between(5, 13), clay.between(0, 0.25)
    for side in SIDES:
        top, lead = shoulder * at(side, 1, 1), ahead - side * swing
        elbow = top + upper * length * outward(side, -drop, lead - bend / 3)
        along = outward(side, -drop, lead + bend)
        wrist = elbow + (1 - upper) * length * along
        if collar:
            clay.chain("collar", [top * at(0.25, 1, 1), top], 1.05 * radius, side)
        clay.chain("arm", [top, elbow, wrist], radius * np.array([1.1, 0.85, 0.6]), side)
        clay.joint("hand", wrist, side)
        axes = frame(along, outward(side, 90 - drop))
        _hand(clay, wrist, axes * [[1], [-side], [1]], hand * length, radius, spread, curl, side)
        clay.limbs["arm"] += 1


def _hand(clay, wrist, axes, length, radius, spread, curl, side):
    """`axes` run along the hand, towards its thumb and out of its back."""
    along, thumbward, back = axes
    if not clay.fingers:
        clay.ball(wrist + 0.7 * radius * along, 1.05 * radius)
        return
    count, half = clay.fingers - 1, 0.25 * length
    thick = half / max(count, 2.6) * 0.82
    knuckles = wrist + 0.5 * length * along
    clay.blade(wrist, knuckles + 0.04 * length * along, 1.1 * half, 0.11 * length, back)

    def finger(name, base, direction, reach, width, bend):
        steps = [
            f * reach * unit(direction - k * bend * back) for k, f in enumerate((0.42, 0.31, 0.27))
        ]
        path = base + np.cumsum([0 * X, *steps], axis=0)
        clay.chain(name, path, width * np.array([1.1, 1, 0.92, 0.8]), side)
        return path

    base = wrist + 0.14 * length * along + 0.5 * half * thumbward
    finger(
        "thumb",
        base,
        0.65 * along + 0.75 * thumbward - 0.25 * back,
        0.52 * length,
        1.1 * thick,
        0.05,
    )
    if count == 1:
        path = finger("mitten", knuckles, along, 0.42 * length, thick, curl)
        clay.blade(path[0] - 0.15 * length * along, path[-1], half, 0.09 * length, back)
        return
    for offset in np.linspace(1, -1, count):
        base = knuckles + offset * (half - thick) * thumbward
        clay.strand([wrist + 0.15 * length * along, base], 1.1 * thick)
        direction = along + offset * np.radians(spread) * (count - 1) / 2 * thumbward
        finger("finger", base, direction, length * (0.48 - 0.08 * offset**2), thick, curl)


def _planted(hip, foot, stride):
    """Move `foot` by `stride` times the hip's height. One that trails is also lifted."""
    return foot + hip[1] * at(0, 0.2 * max(-stride, 0), stride)


def flat_legs(clay, hip, radius, foot, stride):
    """Add a person's two legs from a left `hip`, with feet that are `foot` long."""
    stance, bend = hip[0] * clay.between(1.05, 1.6), hip[1] * clay.between(0.01, 0.06)
    sole = 0.5 * radius
    for side in SIDES:
        top = hip * at(side, 1, 1)
        ankle = _planted(top, at(side * stance, 1.9 * sole, hip[2] - 0.01), side * stride)
        knee = (top + ankle) / 2 + (bend + 0.15 * abs(stride) * hip[1]) * Z
        toes = ankle + at(0.06 * side * foot, -1.1 * sole, 0.52 * foot)
        clay.chain("leg", [top, knee, ankle], radius * np.array([1, 0.7, 0.48]), side)
        clay.chain(
            "foot", [ankle, toes, toes + 0.18 * foot * Z], sole * np.array([1, 0.8, 0.7]), side
        )
        clay.ball(ankle + at(0, -sole, 0.22 * foot), (1.15 * sole, 0.9 * sole, 0.48 * foot))
        clay.limbs["leg"] += 1


def beast_legs(clay, hip, radius, *, hind, stride=0.0, slim=0.42, foot="paw", crouch=0.13):
    """Add two legs that stand on their toes: with stifle and hock, or with elbow and wrist."""
    height, low = hip[1], slim * radius
    bends = (crouch, -crouch) if hind else (-0.5 * crouch, 0.0)
    levels = (clay.between(0.6, 0.68), clay.between(0.26, 0.36))
    for side in SIDES:
        top = hip * at(side, 1, 1)
        ball = _planted(top, top * at(1.1, 0, 1) + 1.2 * low * Y, side * stride)
        knee, hock = (
            ball + level * (top - ball) + bend * height * Z
            for level, bend in zip(levels, bends, strict=True)
        )
        radii = [radius, (radius + low) / 2 * 0.9, low, low]
        clay.chain("leg", [top, knee, hock, ball], radii, side)
        clay.joint("foot", ball, side)
        if foot == "claws":
            for angle in (-0.55, 0, 0.55):
                tip = ball + max(0.2 * height, 3 * low) * at(np.sin(angle), 0, np.cos(angle))
                clay.strand([ball - 0.3 * low * Y, tip - 0.7 * low * Y], [0.9 * low, 0.5 * low])
        else:
            length = 1.9 if foot == "paw" else 1.35
            clay.ball(ball + low * at(0, -0.35, length - 1), low * at(1.25, 0.85, length))
        clay.limbs["leg"] += 1


def sprawling_legs(clay, hip, radius, reach, *, hind, stride=0.0):
    """Add two legs that go out sideways and then down, to flat feet with toes."""
    for side in SIDES:
        top = hip * at(side, 1, 1)
        knee = top + reach * at(side, -0.1, (0.35 if hind else -0.3) + side * stride)
        ankle = at(knee[0] + 0.2 * side * reach, 0.7 * radius, top[2] + 2 * side * stride * reach)
        toes = ankle + radius * at(0.4 * side, -0.3, 1.3)
        clay.chain("leg", [top, knee, ankle, toes], radius * np.array([1, 0.8, 0.6, 0.4]), side)
        for angle in (-0.5, 0.2, 0.9):
            tip = toes + 1.3 * radius * at(side * np.sin(angle), 0, np.cos(angle))
            clay.strand([toes, tip], [0.4 * radius, 0.28 * radius])
        clay.limbs["leg"] += 1


def jointed_legs(clay, hips, headings, reach, radius, arch, stride):
    """Add an arthropod's legs from left `hips`, each heading so many degrees ahead of sideways."""
    for order, (hip, heading) in enumerate(zip(hips, headings, strict=True)):
        length = reach * clay.between(0.9, 1.15)
        for side in SIDES:
            angle = np.radians(heading + 30 * stride * side * (-1) ** order)
            out, top = length * at(side * np.cos(angle), 0, np.sin(angle)), hip * at(side, 1, 1)
            knee = top + 0.42 * out + arch * length * Y
            ankle = (top + 0.8 * out) * at(1, 0, 1) + 0.5 * knee[1] * Y
            tip = (top + out) * at(1, 0, 1) + 0.5 * radius * Y
            clay.chain("leg", [top, knee, ankle, tip], radius * np.array([1.1, 1, 0.8, 0.5]), side)
            clay.limbs["leg"] += 1


def bat_wings(clay, root, span, rise, trailing):
    """Add two wings of skin on an arm and fingers, whose chords run towards `trailing`."""
    count, chord, bone = clay.pick(2, 3, 3, 4), span * clay.between(0.4, 0.58), 0.028 * span
    for side in SIDES:
        top, out = root * at(side, 1, 1), outward(side, rise, -0.35 * abs(trailing[1]))
        elbow = top + 0.22 * span * out + 0.04 * span * trailing
        wrist = top + 0.5 * span * out - 0.12 * span * trailing
        clay.chain("wing", [top, elbow, wrist], bone * np.array([1.6, 1.15, 1]), side)
        clay.joint("wing", wrist, side)
        rim = []
        for angle in np.radians(np.linspace(8, 92, count)):
            ray = 0.5 * span * np.cos(angle) * out + chord * np.sin(angle) * trailing
            path = [wrist + 0.1 * ray, wrist + 0.55 * ray, wrist + ray]
            clay.chain("wing finger", path, bone * np.array([0.7, 0.5, 0.25]), side, loose=True)
            rim += [wrist + 0.42 * (rim[-1] - wrist + ray)] if rim else []
            rim.append(path[-1])
        clay.membrane([wrist, *rim, top + 0.55 * chord * trailing, top, elbow], 0.004 * span)
        clay.limbs["wing"] += 1


def feathered_wings(clay, root, span, rise, trailing):
    """Add two spread wings with a thick leading edge and a row of long feathers."""
    chord = span * clay.between(0.28, 0.42)
    for side in SIDES:
        top, out = root * at(side, 1, 1), outward(side, rise, -0.35 * abs(trailing[1]))
        flat = np.cross(out, trailing)
        stations = [(0, 0), (0.25, 0.03), (0.55, -0.06), (0.8, 0)]
        path = np.array([top + span * (far * out + back * trailing) for far, back in stations])
        clay.chain("wing", path, span * np.array([0.05, 0.04, 0.03, 0.018]), side)
        inset = 0.22 * chord * trailing
        clay.blade(path[0] + inset, path[-1] + inset, 0.4 * chord, 0.022 * span, flat)
        for far in np.linspace(0.08, 1, 11):
            base, angle = top + 0.72 * far * span * out, 1.4 * far**2.5
            tip = base + chord * (np.cos(angle) * trailing + np.sin(angle) * out)
            clay.blade(base, tip, 0.055 * span, 0.007 * span, flat, loose=True)
        clay.limbs["wing"] += 1


def insect_wings(clay, root, span, rise, lobes):
    """Add two thin wings. Each of their `lobes` has a sweep ahead, a length and a half width."""
    for side in SIDES:
        top = root * at(side, 1, 1)
        for ahead, length, width in lobes:
            tip = top + length * span * outward(side, rise, ahead)
            clay.blade(top, tip, width * span, 0.008 * span, outward(side, rise + 90), loose=True)
            clay.joint("wing", top, side)
            clay.joint("wing", (top + tip) / 2, side)
        clay.limbs["wing"] += 1
