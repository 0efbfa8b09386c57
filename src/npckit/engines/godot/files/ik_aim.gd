extends RefCounted
## A hand that reaches for a target, or a head that looks at one.
##
## It follows in angles about its own rest direction, at a limited rate, so it never jumps or takes
## the short way through the body.

const Pose := preload("ik_pose.gd")
const Settings := preload("ik_settings.gd")
## From forwards and outwards. Beyond lies an arm's own back.
const ARM_CONE := deg_to_rad(135.0)
## Of an arm's length: neither folded flat nor locked.
const NEAREST := 0.15
const FURTHEST := 0.999

var target := Vector3.ZERO
var given := 0.0
var weight := 0.0

var _data: Dictionary
## Two angles, and for an arm the fraction of its length.
var _at := Vector3.ZERO
var _most := 0.0


func _init(data: Dictionary) -> void:
	_data = data


func step(pose: Pose, elapsed: float, granted: bool) -> void:
	var fade: float = Settings.values.fade
	# A limb that is only now fading in starts on its target.
	_most = deg_to_rad(Settings.values.turn_rate) * elapsed if weight > 0.0 else INF
	weight = move_toward(weight, given if granted else 0.0, elapsed / fade if fade else 1.0)
	var z := pose.direction(_data.base, Pose.vector(_data.forward))
	var x := pose.direction(_data.base, Pose.vector(_data.up)).cross(z).normalized()
	if weight == 0.0 or x == Vector3.ZERO:
		return
	var frame := Basis(x, z.cross(x), z).get_rotation_quaternion()
	if "elbow" in _data:
		_reach(pose, frame)
	else:
		_look(pose, frame)


func _reach(pose: Pose, frame: Quaternion) -> void:
	var top := pose.matrix(_data.shoulder).origin
	var middle := pose.matrix(_data.elbow).origin
	var upper := middle - top
	var lower := pose.matrix(_data.tip) * Pose.vector(_data.end) - middle
	var length := upper.length() + lower.length()
	if length == 0.0:
		return
	var wanted := frame.inverse() * (target - top)
	var aside := Vector3(wanted.x, wanted.y, 0.0)
	var goal := aside.normalized() * minf(atan2(aside.length(), wanted.z), ARM_CONE)
	goal.z = clampf(wanted.length() / length, NEAREST, FURTHEST)
	_at = _at.move_toward(goal, _most)
	var swing := frame * Pose.rotation(Vector3(-_at.y, _at.x, 0.0))
	var bend := pose.direction(_data.shoulder, Pose.vector(_data.pole))
	# The elbow hangs down when the arm is forwards, and swings with it from there.
	var turns := Pose.solve_two_bones(
		upper, lower, swing * Vector3.BACK * _at.z * length, bend, swing * Vector3.DOWN
	)
	var flex := Pose.rotation(Pose.axis_of(turns[0].inverse() * turns[1]) * weight)
	var raise := Pose.rotation(Pose.axis_of(turns[0]) * weight)
	pose.put(_data.elbow, pose.moved(_data.elbow, flex, middle))
	pose.put(_data.shoulder, pose.moved(_data.shoulder, raise, top))


## The neck's joints and the head divide a turn evenly.
func _look(pose: Pose, frame: Quaternion) -> void:
	var joints: Array = _data.joints
	var pivots := PackedVector3Array()
	for joint: int in joints:
		pivots.append(pose.matrix(joint).origin)
	var gaze := frame.inverse() * pose.direction(joints[-1], Pose.vector(_data.gaze))
	var now := _facing(_bearing(gaze)).inverse()
	var limits := Vector3(Settings.values.look_yaw, Settings.values.look_pitch, 0.0) * PI / 180.0
	var goal := _bearing(frame.inverse() * (target - pivots[-1])).clamp(-limits, limits)
	# A neck carries the head aside as it turns, which changes the way to the target.
	for again in 2 if joints.size() > 1 else 0:
		var share := Pose.rotation(frame * Pose.axis_of(_facing(goal) * now) / joints.size())
		var eye := pivots[-1]
		for n in range(joints.size() - 2, -1, -1):
			eye = pivots[n] + share * (eye - pivots[n])
		goal = _bearing(frame.inverse() * (target - eye)).clamp(-limits, limits)
	_at = _at.move_toward(goal, _most)
	var turn := Pose.rotation(frame * Pose.axis_of(_facing(_at) * now) * weight / joints.size())
	for n in range(joints.size() - 1, -1, -1):
		pose.put(joints[n], pose.moved(joints[n], turn, pivots[n]))


## Yaw, pitch and 0, in radians.
static func _bearing(way: Vector3) -> Vector3:
	return Vector3(atan2(way.x, way.z), atan2(way.y, Pose.flat(way).length()), 0.0)


static func _facing(bearing: Vector3) -> Quaternion:
	return Quaternion(Vector3.UP, bearing.x) * Quaternion(Vector3.LEFT, bearing.y)
