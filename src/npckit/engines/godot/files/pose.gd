extends RefCounted
## A pose that is being mixed: each bone's local rotation, position and scale, and the morphs.
##
## A matrix would lose the rotation at a scale of 0, which is how clips hide a part. Rotations are
## summed and then normalised, as in npckit's runtime.

const Pose := preload("pose.gd")

## For rotations, positions and scales, the bones that are not the same in all poses of the model.
var live: Array[PackedInt32Array]
var turns: Array[Quaternion] = []
var places := PackedVector3Array()
var sizes := PackedVector3Array()
var morphs := PackedFloat32Array()
## Radians by which the whole body is turned towards its travel, and its waist leans to the left.
var yaw := 0.0
var lean := 0.0
## Metres: how low the soles of its clips are. A blend is lifted no higher than that.
var ground := 0.0
## The weight of the clip that counts most.
var heaviest := 0.0


static func of(skeleton: Skeleton3D) -> Pose:
	var pose := Pose.new()
	for bone in skeleton.get_bone_count():
		pose.turns.append(skeleton.get_bone_pose_rotation(bone).normalized())
		pose.places.append(skeleton.get_bone_pose_position(bone))
		pose.sizes.append(skeleton.get_bone_pose_scale(bone))
	var all := PackedInt32Array(range(pose.turns.size()))
	pose.live = [all, all, all]
	return pose


## A copy of its bones and morphs.
func copy() -> Pose:
	var pose := Pose.new()
	pose.live = live
	pose.turns = turns.duplicate()
	pose.places = places.duplicate()
	pose.sizes = sizes.duplicate()
	pose.morphs = morphs.duplicate()
	return pose


## Its rotations, positions, scales or morphs, for a [param kind] from 0 to 3.
func values(kind: int) -> Variant:
	return [turns, places, sizes, morphs][kind]


## Writes its [member live] bones.
func show(skeleton: Skeleton3D) -> void:
	for bone in live[0]:
		skeleton.set_bone_pose_rotation(bone, turns[bone].normalized())
	for bone in live[1]:
		skeleton.set_bone_pose_position(bone, places[bone])
	for bone in live[2]:
		skeleton.set_bone_pose_scale(bone, sizes[bone])


func show_all(skeleton: Skeleton3D) -> void:
	for bone in turns.size():
		skeleton.set_bone_pose_rotation(bone, turns[bone].normalized())
		skeleton.set_bone_pose_position(bone, places[bone])
		skeleton.set_bone_pose_scale(bone, sizes[bone])


## Goes [param share] of the way to [param other].
func blend(other: Pose, share: float) -> void:
	var to := other.turns
	var keep := 1.0 - share
	for bone in live[0]:
		var own := turns[bone]
		turns[bone] = own * keep + to[bone] * (share if own.dot(to[bone]) >= 0.0 else -share)
	for bone in live[1]:
		places[bone] = places[bone].lerp(other.places[bone], share)
	for bone in live[2]:
		sizes[bone] = sizes[bone].lerp(other.sizes[bone], share)
	for morph in morphs.size():
		morphs[morph] = lerpf(morphs[morph], other.morphs[morph], share)


## What [method add] must give [param base] to make this pose.
func minus(base: Pose) -> Pose:
	var gap := copy()
	for bone in live[0]:
		var turn := (base.turns[bone].normalized().inverse() * turns[bone]).normalized()
		gap.turns[bone] = -turn if turn.w < 0.0 else turn
	for bone in live[1]:
		gap.places[bone] -= base.places[bone]
	for bone in live[2]:
		gap.sizes[bone] -= base.sizes[bone]
	for morph in morphs.size():
		gap.morphs[morph] -= base.morphs[morph]
	return gap


## Adds [param share] of a difference that [method minus] gave.
func add(gap: Pose, share: float) -> void:
	var none := Quaternion.IDENTITY * (1.0 - share)
	for bone in live[0]:
		turns[bone] *= gap.turns[bone] * share + none
	for bone in live[1]:
		places[bone] += gap.places[bone] * share
	for bone in live[2]:
		sizes[bone] += gap.sizes[bone] * share
	for morph in morphs.size():
		morphs[morph] += gap.morphs[morph] * share
