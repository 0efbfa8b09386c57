"""One export for each engine, of bodies with every kind of leg."""

from dataclasses import replace

import numpy as np
import pytest

import npckit
from npckit.pipeline.exporting import plan_export
from support import crowds, figures, rigs
from support.engine_ik import ENGINES, Export
from support.leg_kinds import BODIES


def booted():
    """The biped, with heels that its shins drag."""
    figure, meshes = figures.biped(), []
    for mesh in figure.meshes:
        if mesh.name.startswith("Foot"):
            foot, soft = mesh.joints[:, 0], 0.5 * (mesh.positions[:, 2] < 0)
            joints = np.column_stack([foot, figure.skeleton.parents[foot]])
            mesh = replace(mesh, joints=joints, weights=np.column_stack([1 - soft, soft]))
        meshes.append(mesh)
    return replace(figure, meshes=tuple(meshes))


@pytest.fixture(scope="package")
def plans():
    beast = npckit.generate(rigs.beast(), clips=["Idle", "Walk"])
    cast = {"biped": crowds.actor(), "booted": booted(), "quadruped": beast, "human": rigs.human()}
    cast |= {name.replace(" ", "_"): make() for name, make in BODIES.items()}
    return {name: plan_export(replace(each, name=name)) for name, each in cast.items()}


@pytest.fixture(scope="package")
def exports(plans, tmp_path_factory):
    made = {}

    def export(engine):
        if engine not in made:
            made[engine] = Export.of(engine, plans.values(), tmp_path_factory.mktemp(engine))
        return made[engine]

    return export


@pytest.fixture(scope="package", params=ENGINES)
def export(request, exports):
    return exports(request.param)
