extends RefCounted
## Puts back at rest what a reaction moved and the clip after it has no track for.
##
## Godot's importer drops tracks that stay at rest, so nothing else would.

const PARTS := {
	Animation.TYPE_POSITION_3D: "position",
	Animation.TYPE_ROTATION_3D: "rotation",
	Animation.TYPE_SCALE_3D: "scale",
}

var _skeleton: Skeleton3D
var _bones: Array[int]
## Each as [bone, part, its value at rest].
var _left: Array[Array] = []


func _init(skeleton: Skeleton3D, bones: Array[int]) -> void:
	_skeleton = skeleton
	_bones = bones


func find(next: Animation) -> void:
	var keyed := {}
	for track in next.get_track_count():
		var bone := _skeleton.find_bone(next.track_get_path(track).get_concatenated_subnames())
		keyed[[bone, PARTS.get(next.track_get_type(track))]] = true
	for bone in _bones:
		var rest := _skeleton.get_bone_rest(bone)
		var values := {
			"position": rest.origin,
			"rotation": rest.basis.get_rotation_quaternion(),
			"scale": rest.basis.get_scale(),
		}
		for part: String in values:
			if [bone, part] not in keyed:
				_left.append([bone, part, values[part]])


func forget() -> void:
	_left.clear()


## Returns whether any of them had moved.
func reset() -> bool:
	var moved := false
	for each in _left:
		moved = moved or _skeleton.call("get_bone_pose_" + each[1], each[0]) != each[2]
		_skeleton.call("set_bone_pose_" + each[1], each[0], each[2])
	return moved
