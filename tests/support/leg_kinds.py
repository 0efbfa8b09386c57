"""Bodies with each kind of leg that IK solves."""

from support import rigs


def on_legs(*rows):
    """A biped with these legs, and an Idle in which it stands at rest."""
    trunk = [
        ("hips", None, (0, 0.9, 0), (0, 1.1, 0)),
        ("spine", "hips", (0, 1.1, 0), (0, 1.5, 0)),
        ("head", "spine", (0, 1.5, 0), (0, 1.8, 0.03)),
    ]
    return rigs.rig([*trunk, *rows], thickness=0.05)


def leg(names, *heights_and_depths):
    return rigs.chain("hips", names, [(0.15, y, z) for y, z in heights_and_depths])


BODIES = {
    "detached feet": lambda: rigs.human(detached=True),
    "turned joint axes": lambda: rigs.with_other_axes(rigs.human()),
    "six legs": lambda: rigs.beast(pairs=3),
    "one bone": lambda: on_legs(*leg("leg.L", (0.9, 0), (0, 0))),
    "no foot": lambda: on_legs(*leg("thigh.L shin.L", (0.9, 0), (0.45, 0.05), (0, 0))),
    "three bones": lambda: on_legs(
        *leg(
            "thigh.L shin.L hock.L foot.L",
            *((0.9, 0), (0.6, 0.15), (0.35, -0.1), (0.08, 0), (0, 0.12)),
        )
    ),
}
