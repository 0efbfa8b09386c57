"""Nodes that follow crowds: one instanced draw for each mesh, skinned from `crowd.matrices`."""

from functools import cache
from importlib.resources import files

import numpy as np
from panda3d import core as p3d

from npckit.core.arrays import Array
from npckit.core.errors import NpckitError
from npckit.engines.panda3d.meshes import mesh_node
from npckit.mesh.tint.retint import has_mask
from npckit.runtime import Crowd, World
from npckit.runtime.world.draw_items import DrawItem, draw_items


class CrowdView:
    """Draws a crowd, or all the crowds of a world, under `parent`.

    Attributes:
        node: its space is npckit's, with +Y up, whichever way up the game is. It holds the shader
            inputs for the light, and `remove_node` on it takes the view out of the scene.
    """

    def __init__(self, source: Crowd | World, parent: p3d.NodePath) -> None:
        if not isinstance(source, Crowd | World):
            cause = f"a view shows a crowd or a world, and this is a {type(source).__name__}"
            raise NpckitError(cause, hint="give it `npckit.Crowd(character, count=1)`")
        self._source = source
        self._shown: dict[Crowd, _Shown] = {}
        self.node = parent.attach_new_node("npckit")
        self.node.set_mat(p3d.LMatrix4.convert_mat(p3d.CS_yup_right, p3d.CS_default))
        self._root = self.node.attach_new_node("crowds")
        self._root.set_shader(_shader())
        self.node.set_shader_inputs(
            sun_direction=p3d.LVector3(0.45, 0.75, 0.5),
            sun_color=p3d.LVector3(0.8, 0.76, 0.68),
            sky_color=p3d.LVector3(0.46, 0.48, 0.54),
            outline_width=0.004,
            encode_srgb=int(not p3d.ConfigVariableBool("framebuffer-srgb").value),
            outlining=0,
        )
        self.update()

    def update(self) -> None:
        """Show what the last step left. Call it once a frame."""
        source = self._source
        crowds = [c for c in (source.crowds if isinstance(source, World) else [source]) if len(c)]
        for crowd in [crowd for crowd in self._shown if crowd not in crowds]:
            self._shown.pop(crowd).node.remove_node()
        for crowd in crowds:
            if crowd not in self._shown:
                self._shown[crowd] = _Shown(self._root, crowd)
            self._shown[crowd].update(crowd)


class _Shown:
    """One crowd: its table of characters, which crowd.vert describes, and a draw for each part."""

    def __init__(self, root: p3d.NodePath, crowd: Crowd) -> None:
        self.node = root.attach_new_node(crowd.appearances[0].name)
        self._joints = len(crowd.skeleton)
        self._stride = 3 * (self._joints + 1) + 3
        self._table = _Buffer(self.node, "characters", np.float32, 4)
        self.node.set_shader_input("stride", self._stride)
        self._draws: dict[DrawItem, _Draw] = {}

    def update(self, crowd: Crowd) -> None:
        display, count, end = crowd.display, len(crowd.alive), 3 * self._joints
        rows = self._table.rows(count * self._stride).reshape(count, self._stride, 4)
        rows[:, :end] = crowd.matrices.reshape(count, end, 4)
        rows[crowd.alive, end:-3] = crowd.placements()
        rows[:, -3], rows[:, -2] = display.tint, display.outline
        rows[:, -1, 0], rows[:, -1, 1] = display.alpha, display.highlight

        wanted = draw_items(crowd)
        for part in [part for part in self._draws if part not in wanted]:
            self._draws.pop(part).node.remove_node()
        for part, who in wanted.items():
            if part not in self._draws:
                self._draws[part] = _Draw(self.node, part, self._joints)
            seen = who[display.visible[who] & (display.alpha[who] > 0)]
            self._draws[part].show(seen, seen[display.outline[seen, 3] > 0])


class _Draw:
    """A part's meshes, and the same meshes again as outlines."""

    def __init__(self, parent: p3d.NodePath, part: DrawItem, joints: int) -> None:
        self.node = parent.attach_new_node(part.model.name)
        bodies, outlines = map(self.node.attach_new_node, ("bodies", "outlines"))
        outlines.set_shader_input("outlining", 1)
        outlines.set_attrib(p3d.CullFaceAttrib.make_reverse(), 1)
        meshes, self._uploads = part.meshes(), []
        tint_all = part.socket is None and not has_mask(meshes)
        for mesh in meshes:
            path, uploads = mesh_node(mesh, joints, tint_all=tint_all)
            self._uploads += uploads
            path.reparent_to(bodies)
            path.instance_to(outlines)
        self._passes = [(at, _Buffer(at, "instances", np.int32, 1)) for at in (bodies, outlines)]

    def show(self, *chosen: Array) -> None:
        for (node, instances), who in zip(self._passes, chosen, strict=True):
            # To Panda3D, no instances means one draw without instancing.
            if len(who):
                instances.rows(len(who))[:, 0] = who
                node.set_instance_count(len(who))
                node.show()
            else:
                node.hide()


class _Buffer:
    """A buffer texture that is the shader input `name` of `node`, and grows as needed."""

    def __init__(self, node: p3d.NodePath, name: str, dtype: type, width: int) -> None:
        self._node, self._name, self._dtype, self._width = node, name, dtype, width
        self._allocate(1)

    def rows(self, count: int) -> Array:
        """Its first texels, [count, width], to be written anew before the next frame."""
        if count > self._texture.get_x_size():
            self._allocate(count + count // 4)
        # Another thread may still draw an earlier frame from the old memory. New costs far more.
        alone = p3d.GraphicsEngine.get_global_ptr().threading_model.is_single_threaded()
        memory = self._texture.modify_ram_image() if alone else self._texture.make_ram_image()
        texels: Array = np.frombuffer(memory, self._dtype)
        return texels.reshape(-1, self._width)[:count]

    def _allocate(self, count: int) -> None:
        kinds = p3d.Texture
        form = (kinds.T_float, kinds.F_rgba32) if self._width == 4 else (kinds.T_int, kinds.F_r32i)
        self._texture = p3d.Texture(self._name)
        self._texture.setup_buffer_texture(count, *form, p3d.Geom.UH_dynamic)
        self._node.set_shader_input(self._name, self._texture)


@cache
def _shader() -> p3d.Shader:
    folder = files(__package__)
    stages = (folder.joinpath(f"crowd.{end}").read_text("utf-8") for end in ("vert", "frag"))
    return p3d.Shader.make(p3d.Shader.SL_GLSL, *stages)
