extends RefCounted
## Stands a body on its feet's planes: its height, pitch and roll, and then each leg.

const Foot := preload("ik_foot.gd")
const Leg := preload("ik_leg.gd")
const Order := preload("ik_order.gd")
const Pose := preload("ik_pose.gd")
## How much of what a leg could still stretch it uses before the body comes down, since a knee
## snaps as it straightens. It uses the second where another leg can fold no further.
const STRETCH := 0.5
const STRAIN := 0.95
## A foot that is lower than the other by this much of its leg draws the body over it, this fast.
const DEEP := 0.15
const SWAY := 2.5
## Of the hips' height: that of the point about which a body pitches, and its crouch for a drop.
const PIVOT := 0.35
const CROUCH := 0.25
## Metres at scale 1 by which a sole may miss before its leg is solved again.
const SLACK := 0.002
const ROUNDS := 4


## A leg as the clip has it, with the `change` of its end and the `tilt` that put it on its plane.
class Span:
	var hip: Vector3
	var end: Vector3
	var upper: float
	var lower: float
	var tilt: Quaternion
	var change: Vector3
	## How far the body carries the end, and where that leaves the foot.
	var moved: Vector3
	var ankle: Transform3D


var _trunk: PackedInt32Array
var _feet: Array[Foot] = []
var _spans: Array[Span] = []
## The body's height in the world.
var _level := 0.0
var _pitch := 0.0
var _roll := 0.0


func _init(description: JSON) -> void:
	var limbs: Dictionary = description.data.limbs
	# Kept with the description, so that its characters share them and they go when it does.
	if not description.has_meta(&"_legs"):
		description.set_meta(&"_legs", limbs.legs.map(func(data: Dictionary) -> Leg: return Leg.new(data)))
	_trunk = PackedInt32Array(limbs.trunk)
	for leg: Leg in description.get_meta(&"_legs"):
		_feet.append(Foot.new(leg))
		_spans.append(Span.new())


func stand(pose: Pose, order: Order) -> void:
	var count := _feet.size()
	var middle := Vector3.ZERO
	for n in count:
		var stepping := 0
		for foot in _feet:
			stepping += int(foot.lock.stepping)
		_feet[n].sense(pose, order, stepping < maxi(floori(count / 3.0), 1))
		_measure(pose, _feet[n], _spans[n])
		middle += (_spans[n].hip - order.place) / count
	middle = order.place + middle * Vector3(1.0, PIVOT, 1.0)
	var rise := _ease(order)
	var lean := _tilt_to(order.forward * _pitch + order.left * _roll)
	var sway := Vector3.ZERO if count > 2 else _sway()

	var lowest := -INF
	var highest := INF
	for n in count:
		var span := _spans[n]
		var rises := _rises(span, span.change - _carried(lean, middle, span.hip) - sway)
		rise = minf(rise, rises.y)
		highest = minf(highest, rises.z)
		if _feet[n].leg.knee >= 0:
			lowest = maxf(lowest, rises.x)
	rise = maxf(rise, minf(lowest, highest))
	_level = order.place.y + rise

	# A foot may hang from the trunk or not, so it is placed after it and by itself.
	var shift := sway + Vector3.UP * rise
	for n in count:
		var span := _spans[n]
		span.moved = _carried(lean, middle, span.end) + shift
		span.ankle = pose.moved(_feet[n].leg.foot, span.tilt, span.end, span.moved)
	for joint in _trunk:
		pose.put(joint, pose.moved(joint, lean, middle, shift))
	for n in count:
		var foot := _feet[n]
		if foot.leg.ankle:
			pose.put(foot.leg.foot, _spans[n].ankle)
		foot.leg.bend(pose, _spans[n].change - _spans[n].moved)
		# A sole that the shin bends or carries has not moved as the end of its leg did.
		if foot.leg.soft:
			_correct(pose, foot.leg, 1 if foot.leg.ankle else ROUNDS, foot.miss_of_plane, order)
		if foot.uneven:
			_correct(pose, foot.leg, ROUNDS, foot.miss_of_ground, order)


## Follows the feet's planes, and returns the body's rise. It eases in the world, so that it does
## not jump with a place that climbs stairs.
func _ease(order: Order) -> float:
	var mean := 0.0
	var pitch := 0.0
	var roll := 0.0
	var supported := false
	for foot in _feet:
		var crouch := clampf(foot.rise, -CROUCH * order.size, 0.0) * order.weight
		mean += (foot.height + crouch) / _feet.size()
		pitch += foot.height * foot.leg.pitch / order.scale
		roll += foot.height * foot.leg.roll / order.scale
		supported = supported or foot.met
	_pitch = lerpf(pitch, _pitch, order.keep)
	_roll = lerpf(roll, _roll, order.keep)
	if not supported:
		_level += order.move.y
	return lerpf(mean, _level - order.place.y, order.keep * order.weight)


## A short leg could not otherwise get down to a step while the other stays on the next.
func _sway() -> Vector3:
	var depth := (_feet[0].height - _feet[-1].height) / 2.0
	var length := maxf(_spans[0].upper + _spans[0].lower, 1e-9)
	var fraction := clampf((absf(depth) / length - DEEP) * SWAY, 0.0, 1.0)
	return (_feet[-1].middle - _feet[0].middle) * signf(depth) * fraction / 2.0


static func _measure(pose: Pose, foot: Foot, span: Span) -> void:
	var leg := foot.leg
	span.hip = pose.matrix(leg.hip).origin
	span.end = pose.matrix(leg.foot) * leg.end
	var knee := span.hip if leg.knee < 0 else pose.matrix(leg.knee).origin
	span.upper = knee.distance_to(span.hip)
	span.lower = knee.distance_to(span.end)
	span.tilt = _tilt_to(foot.slope)
	span.change = foot.shift + Vector3.UP * foot.height
	if leg.ankle:
		span.change += _carried(span.tilt, foot.middle, span.end + foot.shift)


## How far a hip must rise, should at most, and can, to move its leg's end by [param change].
static func _rises(span: Span, change: Vector3) -> Vector3:
	var length := span.end.distance_to(span.hip)
	var target := span.end - span.hip + change
	var out := Pose.flat(target).length_squared()
	var aside := Pose.flat(change).length()
	# A leg that is folded flat holds its end as far from the hip as its bones differ in length.
	var room := (span.upper - span.lower) ** 2.0 - out
	var rises := Vector3(minf(target.y + signf(room) * sqrt(absf(room)), change.y + aside), 0, 0)
	for n in 2:
		var stretched := lerpf(length, span.upper + span.lower, STRAIN if n else STRETCH)
		# Lowering the hip is no help to a leg that lies level.
		var level := change.y - 2.0 * aside
		rises[1 + n] = maxf(target.y + sqrt(maxf(stretched * stretched - out, 0.0)), level)
	return rises


static func _correct(pose: Pose, leg: Leg, rounds: int, miss_of: Callable, order: Order) -> void:
	var slack := SLACK * order.scale
	for again in rounds:
		var miss: Vector3 = miss_of.call(pose)
		# Less the slack, so that a foot does not start to move with a jump.
		miss.y -= clampf(miss.y, -slack, slack)
		if miss.is_zero_approx():
			return
		leg.bend(pose, miss)


static func _tilt_to(slope: Vector3) -> Quaternion:
	return Pose.between(Vector3.UP, Vector3.UP - slope)


## How far a [param turn] about [param pivot] moves [param point].
static func _carried(turn: Quaternion, pivot: Vector3, point: Vector3) -> Vector3:
	return turn * (point - pivot) - (point - pivot)
