extends RefCounted
## Holds a planted foot at its place in the world. Lengths are in heights of the hips.

const Order := preload("ik_order.gd")
const Pose := preload("ik_pose.gd")
## The lifts up to which a sole is held, and from which it is free.
const GRIPS := 0.015
const FREE := 0.05
## The half-life in seconds of a free foot's hold.
const RELEASE := 0.06
## Of the body's speed: a foot that gains on the body by more only skims the ground.
const SWINGS := 0.5
## A standing foot that is further off than the first steps back, this high, in this many seconds.
const ASTRAY := 0.08
const STEP_HEIGHT := 0.07
const STEP_SECONDS := 0.28

var stepping: bool:
	get:
		return _stepped < 1.0

var _hold := Vector3.ZERO
## The clip's outline in the last step.
var _before := PackedVector3Array()
## How much of a step it has taken.
var _stepped := 1.0


## Returns how far to move the clip's foot, whose outline is [param points].
func follow(points: PackedVector3Array, order: Order, may_step: bool) -> Vector3:
	if order.fresh or order.lock == 0.0:
		_hold = Vector3.ZERO
		_stepped = 1.0
		_before = points
		return _hold
	# The point that bore the foot through the step: the middle of a rolling foot moves.
	var lift := INF
	var slip := Vector3.ZERO
	for n in _before.size():
		var height := (maxf(points[n].y, _before[n].y + order.move.y) - order.place.y) / order.size
		if height < lift:
			lift = height
			slip = Pose.flat(points[n] - _before[n])
	_before = points

	if stepping:
		return _step(order.elapsed, order.size)
	var travel := Pose.flat(order.move)
	var swings := not order.stands and slip.dot(travel) > (1.0 + SWINGS) * travel.length_squared()
	if lift < GRIPS and not swings:
		_hold = (_hold - slip).limit_length(order.lock * order.size)
		if order.stands and may_step and _hold.length() > ASTRAY * order.size:
			_stepped = 0.0
	else:
		var free := 1.0 if swings else clampf((lift - GRIPS) / (FREE - GRIPS), 0.0, 1.0)
		_hold *= pow(0.5, order.elapsed * free / RELEASE)
	return _hold


func _step(elapsed: float, size: float) -> Vector3:
	var left := 1.0 - smoothstep(0.0, 1.0, _stepped)
	_stepped = minf(_stepped + elapsed / STEP_SECONDS, 1.0)
	_hold *= (1.0 - smoothstep(0.0, 1.0, _stepped)) / maxf(left, 1e-12)
	return _hold + Vector3.UP * sin(PI * _stepped) * STEP_HEIGHT * size
