extends RefCounted
## Copies of meshes with the normals of the welded surface, so that no hard edge tears an outline.

const KEPT := &"_npckit_hull"
const TAKEN: Array[int] = [
	Mesh.ARRAY_VERTEX, Mesh.ARRAY_TEX_UV, Mesh.ARRAY_BONES, Mesh.ARRAY_WEIGHTS, Mesh.ARRAY_INDEX
]
## Metres within which vertices are one.
const WELD := Vector3.ONE * 1e-4


## Gives the hull of [param mesh], which is made once and goes with it. Null for lines and points.
static func of(mesh: Mesh) -> ArrayMesh:
	var source := mesh as ArrayMesh
	for surface in source.get_surface_count() if source else 0:
		if source.surface_get_primitive_type(surface) != Mesh.PRIMITIVE_TRIANGLES:
			return null
	if not (source or mesh is PrimitiveMesh):
		return null
	if not mesh.has_meta(KEPT):
		mesh.set_meta(KEPT, _made(mesh))
	return mesh.get_meta(KEPT)


static func _made(mesh: Mesh) -> ArrayMesh:
	var surfaces: Array = range(mesh.get_surface_count()).map(mesh.surface_get_arrays)
	var sums: Dictionary[Vector3, Vector3] = {}
	for arrays: Array in surfaces:
		_add_faces(arrays, sums)
	var hull := ArrayMesh.new()
	var source := mesh as ArrayMesh
	for shape in source.get_blend_shape_count() if source else 0:
		hull.add_blend_shape(source.get_blend_shape_name(shape))
		hull.blend_shape_mode = source.blend_shape_mode
	for surface in surfaces.size():
		var normals := PackedVector3Array()
		for point: Vector3 in surfaces[surface][Mesh.ARRAY_VERTEX]:
			var sum: Vector3 = sums.get(point.snapped(WELD), Vector3.ZERO)
			normals.append(sum.normalized() if not sum.is_zero_approx() else Vector3.UP)
		var shapes: Array[Array] = []
		for shape: Array in mesh.surface_get_blend_shape_arrays(surface):
			shapes.append(_with_normals(shape, normals))
		var flags := source.surface_get_format(surface) & Mesh.ARRAY_FLAG_USE_8_BONE_WEIGHTS if source else 0
		var arrays := _with_normals(surfaces[surface], normals)
		hull.add_surface_from_arrays(Mesh.PRIMITIVE_TRIANGLES, arrays, shapes, {}, flags)
	return hull


## Adds to each corner its face's normal, times its angle. Godot's front faces run clockwise.
static func _add_faces(arrays: Array, sums: Dictionary[Vector3, Vector3]) -> void:
	var points: PackedVector3Array = arrays[Mesh.ARRAY_VERTEX]
	var listed: Variant = arrays[Mesh.ARRAY_INDEX]
	var corners := PackedInt32Array(listed if listed else range(points.size()))
	for first in range(0, corners.size() - 2, 3):
		for corner in 3:
			var point := points[corners[first + corner]]
			var next := points[corners[first + (corner + 1) % 3]] - point
			var last := points[corners[first + (corner + 2) % 3]] - point
			var key := point.snapped(WELD)
			sums[key] = sums.get(key, Vector3.ZERO) + last.cross(next).normalized() * next.angle_to(last)


static func _with_normals(arrays: Array, normals: PackedVector3Array) -> Array:
	var made := []
	made.resize(Mesh.ARRAY_MAX)
	for index in TAKEN:
		made[index] = arrays[index]
	made[Mesh.ARRAY_NORMAL] = normals
	return made
