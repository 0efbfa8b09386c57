import numpy as np

from npckit.core.mesh import Mesh
from npckit.core.topology import Topology, by_mesh, join, weld
from support.figures import box


def faceted(mesh):
    corners = mesh.positions[mesh.triangles].reshape(-1, 3)
    return Mesh(mesh.name, corners, np.arange(len(corners)).reshape(-1, 3))


def test_split_vertices_become_one_and_lead_back_to_their_meshes():
    meshes = [faceted(box("small", (3, 0, 0), (3.1, 0.1, 0.1))), box("big", (0, 0, 0), (1, 1, 1))]
    topology = Topology.of(meshes)
    assert (len(topology.positions), len(topology.triangles), len(topology.edges)) == (16, 24, 36)
    assert np.array_equal(topology.positions[topology.vertices], join(meshes)[0])
    small, big = by_mesh(meshes, topology.islands[topology.vertices])
    assert (set(big), set(small)) == ({0}, {1})


def test_near_points_weld_even_across_a_round_number():
    numbers = weld(np.array([[0.5 - 1e-7, 0, 0], [0.5 + 1e-7, 0, 0], [0.501, 0, 0]]), 1e-5)
    assert numbers[0] == numbers[1] != numbers[2]


def test_repeated_and_collapsed_triangles_and_unused_vertices_go():
    cube = box("cube", (0, 0, 0), (1, 1, 1))
    positions = np.vstack([cube.positions, [[1.2, 1, 1]]])
    triangles = np.vstack([[[0, 0, 8]], cube.triangles, cube.triangles[:, ::-1]])
    topology = Topology.of([Mesh("cube", positions, triangles)])
    assert topology.faces.tolist() == list(range(1, 13))
    assert topology.areas.sum() == 6
    assert topology.positions[topology.vertices[8]].tolist() == [1, 1, 1]
