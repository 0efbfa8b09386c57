extends RefCounted
## A skeleton's pose, as [position, rotation, scale] for each bone.
##
## A matrix would lose the rotation at a scale of 0, which is how clips hide a part.


static func of(skeleton: Skeleton3D) -> Array[Array]:
	var pose: Array[Array] = []
	for bone in skeleton.get_bone_count():
		var turn := skeleton.get_bone_pose_rotation(bone).normalized()
		var place := skeleton.get_bone_pose_position(bone)
		pose.append([place, turn, skeleton.get_bone_pose_scale(bone)])
	return pose


## Poses [param skeleton] at [param share] of the way between two poses.
static func blend(skeleton: Skeleton3D, from: Array[Array], to: Array[Array], share: float) -> void:
	for bone in to.size():
		skeleton.set_bone_pose_position(bone, from[bone][0].lerp(to[bone][0], share))
		skeleton.set_bone_pose_rotation(bone, from[bone][1].slerp(to[bone][1], share))
		skeleton.set_bone_pose_scale(bone, from[bone][2].lerp(to[bone][2], share))
