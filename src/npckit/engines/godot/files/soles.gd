extends RefCounted
## The vertices that can be a foot's lowest, and the bones that carry them.

## The distinct bones.
var _bones := PackedInt32Array()
## For each of them, the vertices that it alone carries, in its space.
var _own: Array[PackedVector3Array] = []
## For each other vertex and each of its bones: the point in that space times its weight, and the
## weight; and the index into `_bones`.
var _shares: Array[Array] = []
var _holders: Array[PackedInt32Array] = []


## [param bones] has the bone of each joint.
func _init(vertices: Array, bones: PackedInt32Array) -> void:
	for vertex: Array in vertices:
		var shares: Array[Vector4] = []
		var holders := PackedInt32Array()
		for link: Dictionary in vertex:
			if bones[link.joint] not in _bones:
				_bones.append(bones[link.joint])
				_own.append(PackedVector3Array())
			holders.append(_bones.find(bones[link.joint]))
			shares.append(Vector4(link.point[0], link.point[1], link.point[2], 1.0) * link.weight)
		if vertex.size() == 1:
			_own[holders[0]].append(Vector3(shares[0].x, shares[0].y, shares[0].z))
		else:
			_shares.append(shares)
			_holders.append(holders)


## The height of the lowest, in metres in the skeleton's space. Infinite if there are none.
func lowest(skeleton: Skeleton3D) -> float:
	var found := INF
	var ups: Array[Vector4] = []
	for index in _bones.size():
		var placed := skeleton.get_bone_global_pose(_bones[index])
		ups.append(Vector4(placed.basis.x.y, placed.basis.y.y, placed.basis.z.y, placed.origin.y))
		for point in placed * _own[index]:
			found = minf(found, point.y)
	for vertex in _shares.size():
		var height := 0.0
		var holders := _holders[vertex]
		for link in holders.size():
			height += ups[holders[link]].dot(_shares[vertex][link])
		found = minf(found, height)
	return found
