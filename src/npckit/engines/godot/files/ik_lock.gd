extends RefCounted
## Holds a planted foot at its place in the world, by a shift and a twist about its middle.
##
## Lengths are in heights of the hips.

const Lock := preload("ik_lock.gd")
const Order := preload("ik_order.gd")
const Pose := preload("ik_pose.gd")
## The lifts up to which a swinging sole is held, and any other; and that from which a sole is free.
const TOUCHES := 0.008
const GRIPS := 0.015
const FREE := 0.05
## The half-life in seconds of a free foot's hold.
const RELEASE := 0.06
## Of the body's speed: a foot that gains on the body by more is swinging.
const SWINGS := 0.5
## A contact of less than about this radius may pivot.
const POINT := 0.005
## The most that a foot is twisted, and the twist at which a standing foot steps back.
const MOST_TWIST := deg_to_rad(50.0)
const TWISTED := deg_to_rad(20.0)
## A standing foot steps back from this far off, this high, in this many seconds.
const ASTRAY := 0.08
const STEP_HEIGHT := 0.07
const STEP_SECONDS := 0.28
## Of the most hold: where the foot of a moving body steps, before it is dragged.
const SPENT := 0.8
## A step is this many times as quick while another foot is at the end of its hold.
const HASTE := 3.0
## Of feet whose needs are this close, the first steps, whatever the rounding.
const TIE := 0.001

var twist := 0.0
## Of the clip's outline.
var middle := Vector3.ZERO
## How much of a step back it has yet to take.
var step := 0.0

var _team: int
var _hold := Vector3.ZERO
## The outline in the last step, about its middle and over the character's place.
var _before := PackedVector3Array()


func _init(team: int) -> void:
	_team = team


## Brings the [param locks] of one body up to the clip's [param outlines]. Unless a foot is
## stepping, the team of that which strays furthest then steps back.
static func follow(locks: Array[Lock], outlines: Array[PackedVector3Array], order: Order) -> void:
	var haste := 1.0
	for lock in locks:
		if order.fresh or order.lock == 0.0:
			lock._fade(0.0)
			lock.step = 0.0
			lock._before.clear()
		elif lock.step == 0.0:
			haste = maxf(haste, HASTE * lock._strain(order.lock * order.size))
	if order.lock == 0.0:
		return
	var strays: Array[float] = []
	var stepping := false
	for n in locks.size():
		strays.append(locks[n]._follow(outlines[n], order, haste))
		stepping = stepping or locks[n].step > 0.0
	if strays.max() > 1.0 and not stepping:
		var is_worst := func(stray: float) -> bool: return stray > strays.max() - TIE
		var team := locks[strays.find_custom(is_worst)]._team
		for n in locks.size():
			if locks[n]._team == team and strays[n] > 0.5:
				locks[n].step = 1.0


func shift(size: float) -> Vector3:
	return _hold + Vector3.UP * sin(PI * step) * STEP_HEIGHT * size


## The greater of two fractions: of [param far] metres, and of [param angle] radians.
func _strain(far: float, angle := MOST_TWIST) -> float:
	return maxf(_hold.length() / far, absf(twist) / angle)


## Returns its need of a step, which is due at 1.
func _follow(points: PackedVector3Array, order: Order, haste: float) -> float:
	var sum := Vector3.ZERO
	for point in points:
		sum += point - order.place
	var moved := -middle
	middle = order.place + Pose.flat(sum) / points.size()
	var before := _before
	_before = Transform3D(Basis.IDENTITY, -middle) * points
	if step == 0.0:
		return _grip(before, Pose.flat(moved + middle), order) if before else 0.0
	var left := maxf(step - order.elapsed * haste / STEP_SECONDS, 0.0)
	_fade(smoothstep(0.0, 1.0, left) / smoothstep(0.0, 1.0, step) if left else 0.0)
	step = left
	return 0.0


func _grip(before: PackedVector3Array, moved: Vector3, order: Order) -> float:
	var now := _before
	var lift := INF
	for n in now.size():
		lift = minf(lift, maxf(before[n].y, now[n].y) / order.size)
	# Fit a rigid motion to the points that bore it through the step, the lowest counting most.
	var from := Vector3.ZERO
	var to := Vector3.ZERO
	var turn := Vector2.ZERO
	var total := 0.0
	for n in now.size():
		var share := 1.0 - (maxf(before[n].y, now[n].y) / order.size - lift) / GRIPS
		if share > 0.0:
			share *= share
			total += share
			from += before[n] * share
			to += now[n] * share
			turn += _turn_between(before[n], now[n]) * share
	from = Pose.flat(from) / total
	to = Pose.flat(to) / total
	turn = turn / total - _turn_between(from, to) + Vector2((POINT * order.size) ** 2.0, 0.0)

	var travel := Pose.flat(order.move)
	var gains := (to - from + moved).dot(travel) > (1.0 + SWINGS) * travel.length_squared()
	var swings := gains and not order.stands
	if lift >= (TOUCHES if swings else GRIPS):
		var free := 1.0 if swings else minf((lift - GRIPS) / (FREE - GRIPS), 1.0)
		_fade(pow(0.5, order.elapsed * free / RELEASE))
		return 0.0
	var most := order.lock * order.size
	var was := _hold + from.rotated(Vector3.UP, twist)
	twist = clampf(twist - turn.angle(), -MOST_TWIST, MOST_TWIST)
	_hold = (was - moved - to.rotated(Vector3.UP, twist)).limit_length(most)
	if order.stands:
		return _strain(minf(ASTRAY * order.size, most / 2.0), TWISTED)
	# A clip that shuffles never lifts its foot, which would be left behind for good.
	return _strain(most / 2.0, INF) if swings else _strain(most) / SPENT


func _fade(keep: float) -> void:
	_hold *= keep
	twist *= keep


## The cosine and the sine of the turn about y, times the lengths of both in x and z.
static func _turn_between(a: Vector3, b: Vector3) -> Vector2:
	return Vector2(a.x * b.x + a.z * b.z, a.z * b.x - a.x * b.z)
