extends RefCounted
## An inertialized transition: what the old pose differed by, and its velocity, dying away.

const Pose := preload("pose.gd")
## Seconds over which a pose's velocity is measured.
const MOMENT := 1.0 / 60.0
## The greatest value of u (1 - u)², the Hermite curve that leaves 0 with a slope of 1.
const SWING := 4.0 / 27.0

var duration: float

var _offset: Pose
## The furthest that the offset's velocity carries it.
var _swing: Pose


## [param old] and [param new] each have the pose now, and a [constant MOMENT] on.
func _init(old: Array[Pose], new: Array[Pose], seconds: float) -> void:
	duration = seconds
	_offset = old[0].minus(new[0])
	_offset.yaw = old[0].yaw - new[0].yaw
	_offset.lean = old[0].lean - new[0].lean
	_swing = old[1].minus(new[1]).minus(_offset)
	var reach := SWING * seconds / MOMENT
	for bone in _swing.live[0]:
		var turn := _swing.turns[bone]
		var axis := Vector3(turn.x, turn.y, turn.z)
		# A key that steps has no velocity to speak of, and must not spin a joint.
		var half := minf(atan2(axis.length(), turn.w) * reach, 0.5)
		axis = axis.normalized() * sin(half)
		_swing.turns[bone] = Quaternion(axis.x, axis.y, axis.z, cos(half))
	for bone in _swing.live[1]:
		_swing.places[bone] *= reach
	for bone in _swing.live[2]:
		_swing.sizes[bone] *= reach
	_swing.morphs.fill(0.0)  # a morph must not overshoot


## Adds to [param pose] what is left after [param age] seconds.
func cover(pose: Pose, age: float) -> void:
	var u := age / duration
	var left := 1.0 - smoothstep(0.0, 1.0, u)
	pose.add(_offset, left)
	pose.add(_swing, u * (1.0 - u) * (1.0 - u) / SWING)
	pose.yaw += left * _offset.yaw
	pose.lean += left * _offset.lean
	pose.heaviest = minf(pose.heaviest, 1.0 - left / 2.0)
