extends RefCounted
## Shows a player's clip over the pose that an exported character's controller has just made.

const Pose := preload("pose.gd")

## Seconds in which the clip takes over from the controller, and gives way to it again.
var fade := 0.0

var _player: AnimationPlayer
var _skeleton: Skeleton3D
var _share := 0.0
## The clip's last pose, which is what fades out once the player has stopped.
var _held: Pose


func _init(player: AnimationPlayer, skeleton: Skeleton3D) -> void:
	_player = player
	_skeleton = skeleton


## [param on] says that the player has a clip to show, be it playing or paused.
func show(on: bool, delta: float) -> void:
	if not on and _share == 0.0:
		return
	var under := Pose.of(_skeleton)
	if on and _player.is_playing():
		_player.advance(delta)
		_held = Pose.of(_skeleton)
	_share = move_toward(_share, float(on), delta / fade if fade > 0.0 else 1.0)
	if _held:
		under.blend(_held, smoothstep(0.0, 1.0, _share))
		under.show(_skeleton)
