"""The rules of the game. Nothing here draws, so a server could run it as it is."""

from pathlib import Path

import level
import numpy as np

import npckit
from npckit.runtime import Behavior, GroundMesh

# Each guard walks to and fro between two points (x, z).
BEATS = np.array(
    [
        [(2.3, 2.0), (2.3, -4.0)],
        [(3.7, -4.2), (3.7, 1.5)],
        [(-6.0, 0.5), (-1.0, -3.0)],
        [(-3.5, -4.5), (-3.5, 1.5)],
        [(-4.0, 4.5), (0.5, 3.0)],
        [(6.5, -2.0), (6.0, 3.0)],
    ]
)
# Where the thief goes when nobody steers her.
ROUTE = np.array([(0.0, 7.5), (1.5, 3.5), (-1.0, 1.0), (-6.0, 3.0), (-4.0, 7.5)])
SIGHT, ESCAPE, REACH = 3.0, 4.5, 1.1  # metres
PATROL, CHASE, SNEAK = 0.7, 1.5, 0.8  # metres a second
CLIMB = 0.35  # nobody steps onto what is higher, or off what is lower


def make_models(folder):
    """Write the models that models.json names. The character is built once, by `npckit.demo`."""
    person = folder / "townsperson" / "townsperson.glb"
    if not person.exists():
        npckit.demo(folder)
    if not (folder / "guard.glb").exists():
        npckit.generate(person, folder / "guard.glb", clips=["Run", "Attack", "Death"])
    npckit.save(level.level(), folder / "level.glb")
    npckit.save(level.spear(), folder / "spear.glb")
    (folder / "models.json").write_bytes(Path(__file__).with_name("models.json").read_bytes())


class Game:
    """Guards patrol, and chase and strike a thief whom they see."""

    def __init__(self, folder):
        self.world = world = npckit.World(folder / "models.json")
        world.spawn("level")
        self.guards, self.thief = world.crowd("guard"), world.crowd("thief")
        self.guards.spawn(len(BEATS), position=_on_ground(BEATS[:, 0]))
        self.guards.set_display(tint="#2f55b5")
        self.thief.spawn(position=_on_ground(ROUTE[0][None]), heading=np.pi)
        self.thief.set_display(tint="#d9a514")
        ground = _ground(world.registry.load("level"))
        for crowd in (self.guards, self.thief):
            crowd.ik.set_ground(ground)

        self.minds = Behavior("guard", self.guards)
        self.minds.on_enter(
            "chase", lambda who: self.guards.set_display(outline="#ff3b30", who=who)
        )
        self.minds.on_enter("idle", lambda who: self.guards.set_display(outline=False, who=who))
        self.minds.on_enter("dead", self._fall)
        self.blows = 0
        self._ends = np.ones(len(BEATS), int)
        self._stop = 1

    def step(self, dt, steering=None):
        """`steering` is the thief's direction (x, z); with None she follows her route."""
        self._move_thief(dt, steering)
        thief, places = self.thief.positions[0], self.guards.positions
        distances = np.linalg.norm(places - thief, axis=1)
        idle, chasing, striking = (self._in(state) for state in ("idle", "chase", "attack"))
        self.minds.send("see_enemy", who=idle & (distances < SIGHT))
        self.minds.send("reach_target", who=chasing & (distances < REACH))
        self.minds.send("lose_enemy", who=chasing & (distances > ESCAPE))
        self.minds.send("lose_enemy", who=striking & (distances > 1.5 * REACH))

        posts = BEATS[np.arange(len(BEATS)), self._ends]
        self._ends ^= np.linalg.norm(posts - places[:, ::2], axis=1) < 0.3
        goals = np.where((chasing | striking)[:, None], thief[::2], posts)
        _walk(self.guards, goals, idle * PATROL + chasing * CHASE, dt, turning=~self._in("dead"))

        self.minds.step(dt)
        self.world.step(dt)
        hits = len(self.guards.events.characters("OnEnemyAttackImpact"))
        self.blows += hits
        flash = 1 if hits else max(0, self.thief.display.highlight[0] - 3 * dt)
        self.thief.set_display(highlight=flash)

    def strike_back(self):
        """The thief fells the guards within her reach."""
        self.thief.controller.trigger("Attack")
        distances = np.linalg.norm(self.guards.positions - self.thief.positions[0], axis=1)
        self.minds.send("die", who=distances < 1.5 * REACH)

    def _fall(self, who):
        self.guards.detach("hand", who=who)
        self.guards.set_display(outline=False, alpha=0.5, who=who)

    def _in(self, state):
        return self.minds.state == self.minds.states.index(state)

    def _move_thief(self, dt, steering):
        here = self.thief.positions[:, ::2]
        if steering is None:
            self._stop = (self._stop + int(np.linalg.norm(ROUTE[self._stop] - here) < 0.3)) % len(
                ROUTE
            )
            _walk(self.thief, ROUTE[self._stop][None], np.array([SNEAK]), dt)
        else:
            moving = any(steering)
            _walk(self.thief, here + steering, np.array([1.2 * CHASE * moving]), dt, turning=moving)


def _walk(crowd, goals, speeds, dt, turning=True):
    """Turn towards `goals` [n, 2], and go forwards. The game places; foot IK does the rest."""
    here, headings = crowd.positions, crowd.headings
    away = goals - here[:, ::2]
    turn = (np.arctan2(*away.T) - headings + np.pi) % (2 * np.pi) - np.pi
    headings = headings + np.clip(turn, -6 * dt, 6 * dt) * turning
    ahead = np.column_stack([np.sin(headings), np.cos(headings)])
    there = _on_ground(np.clip(here[:, ::2] + ahead * (speeds * dt)[:, None], -8.5, 8.5))
    free = np.abs(there[:, 1] - level.height(here[:, 0], here[:, 2])) < CLIMB
    # The body glides up a flight of stairs, while its feet find the steps.
    there[:, 1] += (here[:, 1] - there[:, 1]) * 0.5 ** (dt / 0.08)
    crowd.place(np.where(free[:, None], there, here), heading=headings)
    crowd.set_pace(speeds * free)


def _on_ground(places):
    x, z = places.T
    return np.column_stack([x, level.height(x, z), z])


def _ground(model):
    starts = np.cumsum([0, *(len(mesh.positions) for mesh in model.meshes)])
    triangles = [mesh.triangles + start for mesh, start in zip(model.meshes, starts, strict=False)]
    return GroundMesh(np.vstack([mesh.positions for mesh in model.meshes]), np.vstack(triangles))
