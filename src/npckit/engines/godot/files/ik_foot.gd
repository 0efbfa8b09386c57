extends RefCounted
## One foot: its rays, the plane on which it will stand, and how far its sole is from the ground.
##
## Points are in the world. A slope is a vector with no y: the rise for a metre in x and in z.

const Leg := preload("ik_leg.gd")
const Lock := preload("ik_lock.gd")
const Order := preload("ik_order.gd")
const Pose := preload("ik_pose.gd")
const Settings := preload("ik_settings.gd")
## A ray is longer at both ends by this much of its distance from the character.
const SPREAD := 0.7
## Seconds of its own travel, and of the body's, by which a foot looks ahead.
const FOOT_LEAD := 0.05
const BODY_LEAD := 0.1
## A foot may be this many times its lift above its ground, and so lands on time.
const HOVER := 5.0
## Slopes that differ by less than the first agree, and by less than the second are the same.
const AGREES := 0.15
const SAME := 0.001
## In metres at scale 1: the sag of ground that is still even, and the least rise that is an edge.
const EVEN := 0.007
const EDGE := 0.015
## In heights of the hips: a lift that is none, and one from which a foot is about to land; the
## speed at which a foot gets out of a step's way; about half a foot's length; how far a shin can
## drag a soft sole; and the least and the most that a foot is moved aside for an edge.
const DOWN := 0.005
const LANDING := 0.03
const HURRY := 8.0
const SOLE := 0.1
const GIVE := 0.04
const LEAST_NUDGE := 0.01
const MOST_NUDGE := 0.16
const CORNERS: Array[Vector2] = [Vector2(-1, -1), Vector2(1, -1), Vector2(-1, 1), Vector2(1, 1)]
const COMPASS := 8

var leg: Leg
var lock: Lock
## What [method sense] finds. The clip's foot is moved by `placing`, which leaves its middle at
## `middle` and its outline `low` above the character's place. It is then carried to a plane, which
## is `height` above that place at the middle. The ground ahead is higher by `rise`.
var placing := Transform3D.IDENTITY
## The turn in that, and the lock's part of its shift.
var twist := Quaternion.IDENTITY
var held := Vector3.ZERO
var middle := Vector3.ZERO
var low := 0.0
var height := 0.0
var slope := Vector3.ZERO
var rise := 0.0
## Whether it has any ground, and whether the sole must be tried against the ground itself.
var met := false
var uneven := false

var _order: Order
## The ground under each point of the sole, where it last cast.
var _hits := PackedVector3Array()
## Its plane goes through `_at`.
var _at := Vector3.ZERO
var _slope := Vector3.ZERO
## These tell a resting foot that its ground has changed.
var _ground: Order.Ground
var _mark := -INF
var _lag := 0.0
var _slope_lag := Vector3.ZERO
var _reach := 0.0
## A plane above which there is no ground round the foot.
var _ceiling := Vector3.ZERO
var _ceiling_slope := Vector3.ZERO
## The point of the sole that bears it, and the ground's height there.
var _support := 0
var _tread := 0.0
## The point that [method _clearance] found lowest.
var _nearest := 0
## As `low`, for the whole sole where that is skinned.
var _sole_low := 0.0
var _sinks := false
## How far it is moved aside for an edge, and for its leg to reach.
var _nudge := Vector3.ZERO
var _drawn := Vector3.ZERO
## Whether it stays on its tread, and is moved aside to do so; and whether that has failed.
var _keeps := false
var _stuck := false


func _init(own: Leg) -> void:
	leg = own
	lock = Lock.new(leg.team)
	_hits.resize(leg.sole.count)


## [param points] are the clip's outline.
func sense(pose: Pose, points: PackedVector3Array, order: Order) -> void:
	_order = order
	if order.fresh or not _lands() or lock.step:
		_nudge *= order.keep
		_drawn *= order.keep
	held = lock.shift(order.size) * order.weight
	var shift := held + (_nudge + _drawn) * order.weight
	twist = Quaternion(Vector3.UP, lock.twist * order.weight)
	placing = Transform3D(Basis(twist), lock.middle - twist * lock.middle + shift)

	# The box round the outline, along the character's own axes.
	var axes := Transform3D(Basis(order.left, Vector3.UP, order.forward), order.place)
	points = axes.inverse() * placing * points
	var box := AABB(points[0], Vector3.ZERO)
	for point in points:
		box = box.expand(point)
	var margin := leg.margin * order.scale + (GIVE * order.size if leg.soft else 0.0)
	var centre := Pose.flat(box.get_center())
	var half := box.size / 2.0 + Vector3.ONE * margin
	var stride := Pose.flat(axes * centre - middle)
	_sinks = box.position.y < low
	middle = axes * centre
	low = box.position.y
	_sole_low = low
	var steps := not order.stands or stride.length() > order.creep
	_reach = Settings.values.ray_length * order.size + SPREAD * (centre.length() + half.z)

	# With no ground the foot plays its clip, and goes up and down with its character.
	if not met:
		_at = middle
	var before := _height_at(middle)
	uneven = false
	if order.casts:
		_keeps = not order.fresh and not _stuck
		_look(pose, half, before, steps)
		_look_ahead(half, stride)
	_keeps = _keeps and _lands()
	var lift := _lift()

	# What is new about the ground becomes a lag, which dies away.
	var ground := _height_at(middle)
	_lag = lerpf(clampf(rise, 0.0, HOVER * lift), _lag + before - ground, order.keep)
	_slope_lag *= order.keep
	if steps and met and Settings.values.ray_rate == null:
		# A stepping foot cannot wait: it must clear an edge, and be down when it lands.
		var most := HURRY * order.size * order.elapsed if lift else INF
		_lag = move_toward(_lag, clampf(_lag, -lift, HOVER * lift), most)
	height = (ground + _lag - order.place.y) * order.weight
	slope = (_slope + _slope_lag) * order.weight


## How far to raise the posed outline, so that it is as far over its plane as the clip has it.
func miss_of_plane(pose: Pose) -> Vector3:
	var up := (Vector3.UP - slope).normalized()
	var on := middle + Vector3.UP * height
	var least := INF
	for point in pose.skin(leg.outline):
		least = minf(least, (point - on).dot(up))
	return Vector3.UP * (low - least) / up.y


## How far to move the posed sole, so that it is as far over the ground itself. Where it has
## crossed an edge, that is sideways: back out of a riser, or back onto its tread.
func miss_of_ground(pose: Pose, may_nudge: bool) -> Vector3:
	var points := pose.skin(leg.sole)
	var gap := _clearance(points)
	if gap == INF:
		return Vector3.ZERO
	var lift := _lift()
	var wanted := _sole_low + (maxf(_lag, -lift) if lift else _lag)
	var error := (wanted - gap) * _order.weight
	if absf(error) >= EDGE * _order.scale:
		if lift:
			# A foot in the air need only be clear of the ground, and near enough to land.
			var most := maxf(_sole_low + HOVER * lift, wanted)
			error = (clampf(gap, minf(wanted, 0.0), most) - gap) * _order.weight
		if may_nudge and not _stuck and (error > 0.0 or (error < 0.0 and (_keeps or lift == 0.0))):
			var point := points[_nearest] if error > 0.0 else _last_on_tread(points, wanted)
			var aside := _way_over_edge(point, error)
			if aside and (_nudge + aside).length() < MOST_NUDGE * _order.size:
				if _keeps:
					_nudge += aside
				return aside
			_stuck = true
	_rest_on_nearest()
	return Vector3.UP * error


## Call when its leg has left it [param by] so much from its rays. It is then drawn in as far.
func stray(by: Vector3) -> void:
	_drawn += Pose.flat(by)
	if met and Settings.values.ray_rate == null:
		if not uneven:
			_hits.fill(Vector3.INF)
		uneven = true
		_ceiling.y = INF


func _lift() -> float:
	return maxf(_sole_low - DOWN * _order.size, 0.0)


func _lands() -> bool:
	return _lift() == 0.0 or (_sinks and _lift() < LANDING * _order.size)


func _height_at(point: Vector3) -> float:
	return _at.y + _slope.dot(point - _at)


func _cast(point: Vector3) -> Vector3:
	return _order.ground.cast(Vector3(point.x, _order.place.y + _reach, point.z), 2.0 * _reach)


## Casts at the middle and the corners, and takes the plane that they or the sole's points give.
func _look(pose: Pose, half: Vector3, before: float, steps: bool) -> void:
	var zone: float = Settings.values.dead_zone * _order.scale
	# Within the dead zone rays stay where they were, so that an edge cannot flicker.
	var rests := not _order.fresh and met and Pose.flat(_at - middle).length() < zone
	var at := _at if rests else middle
	var places := PackedVector3Array([at])
	for corner in CORNERS:
		places.append(at + _order.left * corner.x * half.x + _order.forward * corner.y * half.z)
	var hits := PackedVector3Array()
	var highest := -INF
	for point in places:
		hits.append(_cast(point))
		highest = maxf(highest, hits[-1].y)
	var mark := hits[0].y + Pose.flat(hits[0]).length() * SOLE * _order.size
	var changed := (mark != _mark and not absf(mark - _mark) < zone) or _ground != _order.ground
	_ground = _order.ground
	if rests and changed:
		_keeps = false
	_stuck = false

	# As a hit: the height at `at`, between the slopes.
	var plane := _even_plane(half, hits)
	if plane.y == -INF and highest > -INF:
		if changed or not rests:
			_hits.fill(Vector3.INF)
		plane = _resting_plane(pose, places, hits, before)
	else:
		_tread = plane.y if plane.y > -INF else _order.place.y
	# With a ray rate there are hits in some steps only, which would make a foot twitch.
	uneven = uneven and Settings.values.ray_rate == null
	if rests and not changed and not steps and plane.y > -INF:
		return
	met = plane.y > -INF
	_mark = mark
	_at = Vector3(at.x, plane.y, at.z) if met else middle
	_slope_lag += _slope - Pose.flat(plane)
	_slope = Pose.flat(plane)


## The plane of five [param hits], if they lie in one.
func _even_plane(half: Vector3, hits: PackedVector3Array) -> Vector3:
	var a := hits[1].y - hits[0].y
	var b := hits[2].y - hits[0].y
	var c := hits[3].y - hits[0].y
	var d := hits[4].y - hits[0].y
	var sag := (a + b + c + d) / 4.0
	var plane := _order.left * (b - a + d - c) / (4.0 * half.x)
	plane += _order.forward * (c - a + d - b) / (4.0 * half.z)
	if not is_finite(sag) or maxf(absf(sag), absf(a - b - c + d) / 2.0) >= EVEN * _order.scale:
		return Order.Ground.MISS
	if not _is_gentle(plane) or plane.distance_to(Pose.flat(hits[0])) >= AGREES:
		return Order.Ground.MISS
	# In a hollow the sole rests on its rim, which is about half way to the corners.
	return plane + Vector3.UP * (hits[0].y + maxf(sag, 0.0) / 2.0)


## The plane on which the sole rests on the highest ground under it, sloped as the hits are.
func _resting_plane(
	pose: Pose, places: PackedVector3Array, hits: PackedVector3Array, before: float
) -> Vector3:
	var at := places[0]
	var mean := Vector3.ZERO
	var votes := 0
	for hit in hits:
		if hit.y > -INF and _is_gentle(Pose.flat(hit)):
			mean += Pose.flat(hit)
			votes += 1
	mean /= maxi(votes, 1)
	_ceiling = Vector3(at.x, -INF, at.z)
	_ceiling_slope = mean
	for n in hits.size():
		var terraced := hits[n].y > -INF and Pose.flat(hits[n]).distance_to(mean) < SAME
		_ceiling.y = maxf(_ceiling.y, hits[n].y - mean.dot(places[n] - at) if terraced else INF)
	var points := placing * pose.skin(leg.sole)
	var lowest := INF
	for point in points:
		lowest = minf(lowest, point.y)
	_sole_low = lowest - _order.place.y
	# Sheared onto the slope.
	var shear := Basis(Vector3(1.0, mean.x, 0.0), Vector3.UP, Vector3(0.0, mean.z, 1.0))
	var gap := _clearance(Transform3D(shear, Vector3.DOWN * (lowest + mean.dot(at))) * points)
	if gap == INF:
		return Order.Ground.MISS
	uneven = true
	var edge := EDGE * _order.scale
	var jumps := absf(_hits[_nearest].y - _tread) > edge and absf(gap + before) > edge
	if _keeps and _lands() and met and jumps and Settings.values.ray_rate == null:
		return _slope + Vector3.UP * _height_at(at)
	_rest_on_nearest()
	return mean + Vector3.DOWN * gap


func _rest_on_nearest() -> void:
	_support = _nearest
	_tread = _hits[_nearest].y


## The least height of the sole's [param points] over the ground.
func _clearance(points: PackedVector3Array) -> float:
	var zone: float = Settings.values.dead_zone * _order.scale
	var count := points.size()
	var gap := INF
	var up := Vector3.UP - _ceiling_slope
	var ceiling := _ceiling.y - _ceiling_slope.dot(Pose.flat(_ceiling))
	# From the last support, since a point that cannot beat the best so far needs no ray.
	for turn in count:
		var n := (_support + turn) % count
		var point := points[n]
		if point.dot(up) - ceiling >= gap:
			continue
		var hit := _hits[n]
		if not Vector2(hit.x - point.x, hit.z - point.z).length() <= zone:
			hit = Vector3(point.x, _cast(point).y, point.z)
			_hits[n] = hit
		if point.y - hit.y < gap:
			gap = point.y - hit.y
			_nearest = n
	return gap


## Of the [param points] that the tread would bear, the nearest to the one that it bore.
func _last_on_tread(points: PackedVector3Array, wanted: float) -> Vector3:
	var top := _tread + wanted + EDGE * _order.scale / 2.0
	var found := points[_support]
	var least := INF
	for point in points:
		if point.y < top and point.distance_to(points[_support]) < least:
			least = point.distance_to(points[_support])
			found = point
	return found


## The shortest way over an edge for a point that is too low by [param error], if it is the shorter.
func _way_over_edge(point: Vector3, error: float) -> Vector3:
	var bottom := _order.place.y - _reach
	var here := maxf(_cast(point).y, bottom)
	var is_over := func(way: Vector3) -> bool:
		var step := here + slope.dot(way) - maxf(_cast(point + way).y, bottom)
		return signf(error) * step > EDGE * _order.scale
	var most := minf(absf(error), MOST_NUDGE * _order.size)
	var tried := LEAST_NUDGE * _order.size
	while tried < 2.0 * most:
		var far := minf(tried, most)
		var ways: Array[Vector3] = []
		var sum := Vector3.ZERO
		for n in COMPASS:
			var each := Vector3.RIGHT.rotated(Vector3.UP, n * TAU / COMPASS)
			if is_over.call(each * far):
				ways.append(each)
				sum += each
		if ways:
			var way := sum.normalized() if is_over.call(sum.normalized() * far) else ways[0]
			var near := 0.0
			while far - near > LEAST_NUDGE * _order.size / 3.0:
				if is_over.call(way * (near + far) / 2.0):
					far = (near + far) / 2.0
				else:
					near = (near + far) / 2.0
			# Beyond the dead zone, within which the point would not cast again.
			return way * (far + Settings.values.dead_zone * _order.scale)
		tried *= 2.0
	return Vector3.ZERO


func _look_ahead(half: Vector3, stride: Vector3) -> void:
	var lead := stride * FOOT_LEAD + Pose.flat(_order.move) * BODY_LEAD
	rise = 0.0
	if _order.fresh or _order.elapsed == 0.0 or not met or lead == Vector3.ZERO:
		return
	# From the foot's leading edge.
	var way := lead.normalized()
	var edge := half.x * absf(way.dot(_order.left)) + half.z * absf(way.dot(_order.forward))
	var ahead := middle + way * (edge + lead.length() / _order.elapsed)
	var hit := _cast(ahead)
	if hit.y > -INF:
		rise = hit.y - _height_at(ahead)


static func _is_gentle(rises: Vector3) -> bool:
	return rises.length() <= tan(deg_to_rad(Settings.values.max_tilt))
