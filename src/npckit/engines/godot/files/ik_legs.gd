extends RefCounted
## Stands a body on its feet's planes: its height, pitch and roll, and then each leg.

const Foot := preload("ik_foot.gd")
const Leg := preload("ik_leg.gd")
const Lock := preload("ik_lock.gd")
const Order := preload("ik_order.gd")
const Pose := preload("ik_pose.gd")
## How much of what a leg could still stretch it uses before the body comes down, since a knee
## snaps as it straightens. It uses the second where another leg can fold no further.
const STRETCH := 0.5
const STRAIN := 0.95
## A foot that is lower than the other by this much of its leg draws the body over it, this fast.
const DEEP := 0.15
const SWAY := 2.5
## Of its leg: how far aside from its hip that leaves the higher foot.
const ASTRIDE := 0.8
## Of the hips' height: that of the point about which a body pitches, and its crouch for a drop.
const PIVOT := 0.35
const CROUCH := 0.25
## Of a hip's height over its foot: the most that a body comes down for a foot that is held. A
## runner would dive after one that is far behind.
const SINKS := 0.08
## Metres at scale 1 by which a sole may miss before its leg is solved again.
const SLACK := 0.002
## The sine of the slope below which a leg begins to lie level.
const SPRAWLED := 0.5
## The most corrections of a leg, and the most that go sideways.
const ROUNDS := 7
const NUDGES := 4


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
var _locks: Array[Lock] = []
var _spans: Array[Span] = []
## The body's height in the world.
var _level := 0.0
var _pitch := 0.0
var _roll := 0.0


func _init(description: JSON) -> void:
	var limbs: Dictionary = description.data.limbs
	# Kept with the description, so that its characters share them and they go when it does.
	if not description.has_meta(&"_legs"):
		var legs: Array = limbs.legs.map(func(data: Dictionary) -> Leg: return Leg.new(data))
		description.set_meta(&"_legs", legs)
	_trunk = PackedInt32Array(limbs.trunk)
	for leg: Leg in description.get_meta(&"_legs"):
		_feet.append(Foot.new(leg))
		_locks.append(_feet[-1].lock)
		_spans.append(Span.new())


func stand(pose: Pose, order: Order) -> void:
	var count := _feet.size()
	var middle := Vector3.ZERO
	var outlines: Array[PackedVector3Array] = []
	for foot in _feet:
		outlines.append(pose.skin(foot.leg.outline))
	Lock.follow(_locks, outlines, order)
	for n in count:
		_feet[n].sense(pose, outlines[n], order)
		_measure(pose, _feet[n], _spans[n])
		middle += (_spans[n].hip - order.place) / count
	middle = order.place + middle * Vector3(1.0, PIVOT, 1.0)
	var rise := _ease(order, middle)
	var lean := _tilt_to(order.forward * _pitch + order.left * _roll)
	var sway := Vector3.ZERO if count > 2 else _sway()

	var lowest := -INF
	var highest := INF
	for n in count:
		var span := _spans[n]
		span.moved = _carried(lean, middle, span.end) + sway
		var change := span.change - _carried(lean, middle, span.hip) - sway
		var rises := _rises(span, change, span.change - span.moved)
		var held := _feet[n].held
		if held:
			var unheld := _rises(span, change - held, span.change - span.moved - held).y
			rises.y = maxf(rises.y, unheld - SINKS * maxf(span.hip.y - span.end.y, 0.0))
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
		# A held foot twists its whole leg, so that the knee stays over it.
		var whole := lean * (span.end - span.hip)
		span.moved += Vector3.UP * rise + _feet[n].twist * whole - whole
		span.ankle = pose.moved(_feet[n].leg.foot, span.tilt, span.end, span.moved)
	for joint in _trunk:
		pose.put(joint, pose.moved(joint, lean, middle, shift))
	for n in count:
		var foot := _feet[n]
		var hip := foot.leg.hip
		if foot.twist.y:
			pose.put(hip, pose.moved(hip, foot.twist, pose.matrix(hip).origin))
		if foot.leg.ankle:
			pose.put(foot.leg.foot, _spans[n].ankle)
		var miss := foot.leg.bend(pose, _spans[n].change - _spans[n].moved)
		if miss.length() > SLACK * order.scale:
			foot.stray(miss)
		_correct(pose, foot, SLACK * order.scale)


## Follows the feet's planes, and returns the body's rise. It eases in the world, so that it does
## not jump with a place that climbs stairs.
func _ease(order: Order, pivot: Vector3) -> float:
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
	# The feet's mean height is that at their own middle, which need not be under the hips.
	for foot in _feet:
		mean += (order.forward * pitch + order.left * roll).dot(pivot - foot.middle) / _feet.size()
	_pitch = lerpf(pitch, _pitch, order.keep)
	_roll = lerpf(roll, _roll, order.keep)
	if not supported:
		_level += order.move.y
	return lerpf(mean, _level - order.place.y, order.keep * order.weight)


## A short leg could not otherwise get down to a step while the other stays on the next.
func _sway() -> Vector3:
	var high := -1 if _feet[0].height < _feet[-1].height else 0
	var length := maxf(_spans[0].upper + _spans[0].lower, 1e-9)
	var fraction := (absf(_feet[0].height - _feet[-1].height) / (2.0 * length) - DEEP) * SWAY
	# It stops before the higher foot is out of its own leg's reach.
	var way := (_feet[-1 - high].middle - _feet[high].middle) / 2.0
	var out := Pose.flat(_spans[high].end - _spans[high].hip + _spans[high].change)
	var square := maxf(way.length_squared(), 1e-18)
	var room := out.dot(way) ** 2.0 + square * ((ASTRIDE * length) ** 2.0 - out.length_squared())
	return way * clampf(minf(fraction, (out.dot(way) + sqrt(maxf(room, 0.0))) / square), 0.0, 1.0)


static func _measure(pose: Pose, foot: Foot, span: Span) -> void:
	var leg := foot.leg
	span.hip = pose.matrix(leg.hip).origin
	span.end = pose.matrix(leg.foot) * leg.end
	var knee := span.hip if leg.knee < 0 else pose.matrix(leg.knee).origin
	span.upper = knee.distance_to(span.hip)
	span.lower = knee.distance_to(span.end)
	span.tilt = _tilt_to(foot.slope)
	var placed := foot.placing * span.end
	span.change = placed - span.end + Vector3.UP * foot.height
	if leg.ankle:
		span.change += _carried(span.tilt, foot.middle, placed)
	span.tilt *= foot.twist


## How far a hip must rise, should at most, and can, to move its leg's end by [param change]. A leg
## that leaned with the body would have only [param rest] to go.
static func _rises(span: Span, change: Vector3, rest: Vector3) -> Vector3:
	var length := span.end.distance_to(span.hip)
	var target := span.end - span.hip + change
	var out := Pose.flat(target).length_squared()
	var aside := Pose.flat(rest).length()
	# A leg that is folded flat holds its end as far from the hip as its bones differ in length.
	var room := (span.upper - span.lower) ** 2.0 - out
	var rises := Vector3(minf(target.y + signf(room) * sqrt(absf(room)), rest.y + aside), 0, 0)
	# Lowering the hip is no help to a leg that lies level.
	var upright := clampf((span.hip.y - span.end.y) / maxf(SPRAWLED * length, 1e-9), 0.0, 1.0)
	var level := rest.y - 2.0 * aside * upright
	for n in 2:
		var stretched := lerpf(length, span.upper + span.lower, STRAIN if n else STRETCH)
		rises[1 + n] = maxf(target.y + sqrt(maxf(stretched * stretched - out, 0.0)), level)
	return rises


## A sole that the shin bends or carries has not moved as the end of its leg did.
static func _correct(pose: Pose, foot: Foot, slack: float) -> void:
	for again in 0 if not foot.leg.soft else 1 if foot.leg.ankle else ROUNDS:
		if not _mend(pose, foot.leg, foot.miss_of_plane(pose), slack):
			break
	for again in ROUNDS if foot.uneven else 0:
		if not _mend(pose, foot.leg, foot.miss_of_ground(pose, again < NUDGES), slack):
			break


## Bends a leg by a [param miss], if that is more than the slack.
static func _mend(pose: Pose, leg: Leg, miss: Vector3, slack: float) -> bool:
	# Less the slack, so that a foot does not start to move with a jump.
	miss.y -= clampf(miss.y, -slack, slack)
	if miss:
		leg.bend(pose, miss)
	return miss != Vector3.ZERO


static func _tilt_to(slope: Vector3) -> Quaternion:
	return Pose.between(Vector3.UP, Vector3.UP - slope)


## How far a [param turn] about [param pivot] moves [param point].
static func _carried(turn: Quaternion, pivot: Vector3, point: Vector3) -> Vector3:
	return turn * (point - pivot) - (point - pivot)
