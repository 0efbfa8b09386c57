"""The nodes of a file that are no joints, or that hold more than a transform, as `Node`s."""

from collections.abc import Collection, Mapping

import numpy as np

from npckit.core.arrays import Array
from npckit.core.passthrough import Node, Properties
from npckit.core.skeleton import Skeleton


def passthrough_nodes(
    nodes: Skeleton,
    holders: Array,
    matrices: Array,
    *,
    properties: Mapping[int, Properties],
    meshes: Mapping[int, str],
    skinned: Collection[int],
    ignored: Collection[int],
) -> tuple[Node, ...]:
    """Choose the nodes that are kept beside the skeleton. Mere wrappers of the model are not.

    Args:
        nodes: all N of the file, with their scales as it states them.
        holders: int [N], the node at or above each that became a joint, or -1.
        matrices: [N, 4, 4] from each node to that joint, or to model space.
        properties: those of each node that has any, or that an extension refers to.
        meshes, skinned: the mesh of each node that shows one; the nodes of skinned meshes.
        ignored: the nodes that are kept only for their properties.
    """
    count = len(nodes)
    index = np.arange(count)
    is_joint = holders[:count] == index
    is_mesh, is_skinned = (np.isin(index, list(each)) for each in (meshes, skinned))
    meshes_below = nodes.totals(is_mesh.astype(int))
    wraps = nodes.totals(is_joint | is_skinned)
    wraps |= (meshes_below == max(1, len(meshes))) & (holders[:count] < 0)
    stated = np.isin(index, list(properties))
    empty = ~(is_joint | is_mesh | wraps | np.isin(index, list(ignored)))
    # Engines read an empty's scale as the size of a volume.
    sized = ~np.isclose(np.median(np.abs(nodes.rest.scales), axis=1), 1, atol=1e-4)
    childless = nodes.totals(np.ones(count, int)) == 1
    kept = stated | empty | (is_joint & nodes.helpers & sized & childless & ~is_mesh)
    free = kept & ~is_joint
    kept |= is_mesh & ~is_joint & ~is_skinned & nodes.subtrees(free & ~wraps)
    kept |= is_mesh & ~is_joint & nodes.totals(free)

    above = np.full(count + 1, -1)
    found = []
    for node, parent in enumerate(nodes.parents.tolist()):
        above[node] = -1 if is_joint[node] else node if kept[node] else above[parent]
        if kept[node]:
            found.append(
                Node(
                    nodes.names[node],
                    nodes.names[holders[node]] if holders[node] >= 0 else None,
                    matrices[node],
                    properties.get(node, {}),
                    nodes.names[above[parent]]
                    if above[parent] >= 0 and not is_joint[node]
                    else None,
                    None if is_joint[node] else meshes.get(node),
                )
            )
    return tuple(found)
