"""What a mesh shows at points on its surface: its textures, its colour and its normal."""

from dataclasses import dataclass, field

import numpy as np

from npckit.core import pixels
from npckit.core.arrays import Array, unit
from npckit.core.material import BASE_COLOR, GL_NEAREST, Image, Texture
from npckit.core.mesh import Mesh, face_normals
from npckit.mesh.scatter import blend
from npckit.mesh.simplify.vertices import across, tangents_of
from npckit.mesh.texels import look_up

NORMAL = "normalTexture"


@dataclass(frozen=True, eq=False)
class Spots:
    """N points on `mesh`: a triangle `faces` [N] and barycentric `shares` [N, 3] for each."""

    mesh: Mesh
    faces: Array
    shares: Array

    def of(self, values: Array) -> Array:
        """[N, K]: the vertices' `values` [V, K] at the points."""
        return blend(values, self.mesh.triangles, self.faces, self.shares)

    def normals(self) -> Array:
        """Unit [N, 3], before any normal map."""
        if self.mesh.normals is None:
            return face_normals(self.mesh.positions, self.mesh.triangles[self.faces])
        return unit(self.of(self.mesh.normals))

    def frames(self, tangents: Array) -> Array:
        """[N, 3, 3]: the rows are the directions of a normal map's red, green and blue."""
        normals, blended = self.normals(), self.of(tangents)
        right = across(normals, blended[:, :3])
        up = np.cross(normals, right) * np.where(blended[:, 3:] < 0, -1, 1)
        return np.stack([right, up, normals], axis=1)


@dataclass
class Looks:
    """Reads textures, decoding each image once."""

    _decoded: dict[Image, Array] = field(default_factory=dict)

    def texels(self, spots: Spots, slot: str) -> Array:
        """[N, 4], 0 to 1 as the image stores them. White where the mesh has no such texture."""
        texture = shown(spots.mesh, slot)
        if texture is None:
            return np.ones((len(spots.faces), 4))
        if texture.image not in self._decoded:
            self._decoded[texture.image] = pixels.decode(texture.image)
        image = self._decoded[texture.image]
        uvs = np.nan_to_num(spots.of(spots.mesh.uvs[texture.uv_set]), posinf=0, neginf=0)
        uvs = pixels.texture_uvs(texture, uvs)
        if texture.mag_filter == GL_NEAREST:
            return look_up(image, texture, uvs) / 255
        size = np.array(image.shape[1::-1])
        corner, part = np.divmod(uvs * size - 0.5, 1)
        found = np.zeros((len(uvs), 4))
        for step in np.array([(0, 0), (0, 1), (1, 0), (1, 1)]):
            weights = np.prod(np.abs(1 - step - part), axis=1, keepdims=True)
            found += weights * look_up(image, texture, (corner + step + 0.5) / size)
        return found / 255

    def colors(self, spots: Spots) -> Array:
        """sRGB and alpha [N, 4]: the base texture times the vertex colours, without the factor."""
        found = self.texels(spots, BASE_COLOR)
        if spots.mesh.colors:
            tint = spots.of(spots.mesh.colors[0])
            found[:, :3] = pixels.to_srgb(pixels.to_linear(found[:, :3]) * tint[:, :3])
            found[:, 3] *= tint[:, 3] if tint.shape[1] == 4 else 1
        return found

    def normals(self, spots: Spots) -> Array:
        """Unit [N, 3] in the mesh's space, with its normal map applied."""
        mesh, texture = spots.mesh, shown(spots.mesh, NORMAL)
        if texture is None or mesh.normals is None:
            return spots.normals()
        tangents = mesh.tangents
        if tangents is None:
            uvs = pixels.texture_uvs(texture, mesh.uvs[texture.uv_set])
            tangents = tangents_of(mesh.positions, mesh.triangles, mesh.normals, uvs)
        stored = self.texels(spots, NORMAL)[:, :3] * 2 - 1
        bent = stored * [texture.strength, texture.strength, 1]
        return unit(np.einsum("nk,nkj->nj", bent, spots.frames(tangents)))


def shown(mesh: Mesh, slot: str) -> Texture | None:
    """The texture in `slot`, if `mesh` has the UVs for it and its image can be decoded."""
    texture = mesh.material.textures.get(slot)
    if texture is None or texture.uv_set >= len(mesh.uvs) or texture.image.mime_type == pixels.KTX2:
        return None
    return texture
