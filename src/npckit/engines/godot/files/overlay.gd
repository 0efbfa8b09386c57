extends RefCounted
## Shows a player's clip over the pose that an exported character's controller has just made.

## Seconds in which the clip takes over from the controller, and gives way to it again.
var fade := 0.0

var _player: AnimationPlayer
var _skeleton: Skeleton3D
var _share := 0.0
## The clip's last pose, which is what fades out once the player has stopped.
var _held: Array[Array] = []


func _init(player: AnimationPlayer, skeleton: Skeleton3D) -> void:
	_player = player
	_skeleton = skeleton


## [param on] says that the player has a clip to show, be it playing or paused.
func show(on: bool, delta: float) -> void:
	if not on and _share == 0.0:
		return
	var under := _pose()
	if on and _player.is_playing():
		_player.advance(delta)
		_held = _pose()
	_share = move_toward(_share, float(on), delta / fade if fade > 0.0 else 1.0)
	var eased := smoothstep(0.0, 1.0, _share)
	for bone in _held.size():
		var from := under[bone]
		_skeleton.set_bone_pose_position(bone, from[0].lerp(_held[bone][0], eased))
		_skeleton.set_bone_pose_rotation(bone, from[1].slerp(_held[bone][1], eased))
		_skeleton.set_bone_pose_scale(bone, from[2].lerp(_held[bone][2], eased))


## [position, rotation, scale] for each bone. A matrix would lose the rotation at a scale of 0.
func _pose() -> Array[Array]:
	var pose: Array[Array] = []
	for bone in _skeleton.get_bone_count():
		var turn := _skeleton.get_bone_pose_rotation(bone).normalized()
		var place := _skeleton.get_bone_pose_position(bone)
		pose.append([place, turn, _skeleton.get_bone_pose_scale(bone)])
	return pose
