extends CharacterBody3D
## A character that takes itself to a point: it turns, paces its clips and plants its feet.

## It stands where [method move_to] sent it.
signal arrived
## It has given up: something is in its way, or the navigation mesh leads no nearer.
signal blocked

const Character := preload("character.gd")
const Footing := preload("body_footing.gd")
const Route := preload("body_route.gd")
const Steering := preload("body_steering.gd")
const MEDIA: Array[String] = ["ground", "air", "water"]
const FOOT_LOCK := 0.35
## In lengths of its capsule: how near is there, and how far a goal that it keeps its distance from
## must draw away before it follows.
const THERE := 0.01
const LEEWAY := 0.1
## It gives up after this many seconds at under this share of the speed that it tried for.
const PATIENCE := 1.0
const STUCK := 0.2
## The share of its velocity that it must miss by for something to have been in its way.
const HINDERED := 0.01
## Metres a second at which a blend takes steps on the spot.
const SHUFFLE := 0.001
## Aside and backwards it goes at no more than this many times the pace of its fastest clip.
const HURRY := 1.6
## Seconds between looks for neighbours, and of travel for which it makes way for one.
const LOOK_EVERY := 0.25
const FORESIGHT := 1.0
## In its own radii: the room that it leaves in passing.
const ROOM := 0.5
const MOST_PITCH := deg_to_rad(50.0)

static var _all: Array[CharacterBody3D] = []

## Metres a second, at a scale of 1. At first it is [member walk_speed].
@export var top_speed := 1.0
## Metres a second squared, at a scale of 1.
@export var acceleration := 5.0
## Degrees a second, at a scale of 1. A smaller body turns faster.
@export var turn_rate := 200.0
## The highest ledge that it walks up or down, in metres at a scale of 1.
@export var step_height := 0.3
## In the air or in water it goes straight to its point, with no gravity and no foot IK.
@export_enum("ground", "air", "water") var medium := "ground":
	set(value):
		if value in MEDIA:
			medium = value
		else:
			push_error('%s has no medium "%s"; there are %s' % [name, value, MEDIA])
@export var foot_ik := true
## Whether it steers round other bodies. It collides with them in any case.
@export var avoids := true
## With none, it always goes straight.
@export_flags_3d_navigation var navigation_layers := 1

var character: Character:
	get:
		return $Character
## The paces of its slowest and its fastest gait.
var walk_speed: float:
	get:
		return _plan.walk
var run_speed: float:
	get:
		return _plan.run
## Whether it is on its way to a point.
var has_goal: bool:
	get:
		return _route != null
var airborne: bool:
	get:
		return _footing.airborne
## The way that it looks in the world, whichever way its model faces.
var forward: Vector3:
	get:
		return global_basis.orthonormalized() * Vector3.BACK.rotated(Vector3.UP, _plan.heading)

var _plan: Dictionary:
	get:
		if _plan.is_empty():
			_plan = character.description.data.body
		return _plan
var _footing := Footing.new(self)
var _steering := Steering.new()
var _route: Route
var _within := 0.0
var _faced: Variant
var _stuck := 0.0
## Whether it has a way to go, and neither goes nor turns.
var _stalled := false
var _neighbours: Array[CharacterBody3D] = []
var _unlooked := 0.0
## What it has made of the controller's present state.
var _state := {}
var _free := true
var _clip_pace := 0.0
var _bands: Array = []
var _fade_left := 0.0
## The collision layers that it left when it died, and those that its feet meet.
var _left_layers := 0
var _ik_mask := 0
var _size := 1.0

@onready var _level: Transform3D = $Shape.transform


func _enter_tree() -> void:
	_all.append(self)


func _exit_tree() -> void:
	_all.erase(self)


func _ready() -> void:
	character.stepping = Character.Stepping.MANUAL
	set_physics_process(Character.Version.is_supported())


func _physics_process(delta: float) -> void:
	if delta <= 0.0:
		return
	_size = global_basis.y.length()
	_stalled = false
	_read_state()
	var aloft: bool = medium == "water" or (medium == "air" and not _state.get("final"))
	var heading := atan2(forward.x, forward.z)
	if airborne and not aloft:
		_steering.spin = 0.0
	elif _free or (aloft and _state.get("loop") and not _state.final):
		_steer(heading, aloft, delta)
	else:
		_steering.halt(_fade_left, delta)
	_fade_left -= delta
	_move(aloft, delta)
	_feel(aloft, delta)
	_show(aloft, delta)
	_tell(heading + _steering.spin * delta, aloft)
	character.step(delta)
	_check_progress(aloft)


## Sends it to [param point] in the world, or to [param within] metres of it. Call it as often as
## the point moves.
func move_to(point: Vector3, within := 0.0) -> void:
	if not (point.is_finite() and within >= 0.0):
		push_error("%s cannot move to within %s metres of %s" % [name, within, point])
		return
	_within = within
	if _route:
		_route.goal = point
	else:
		_route = Route.new(point)
		_stuck = 0.0


## Has it give up its point, and brake.
func stop() -> void:
	_route = null


## Has it look at [param point] as it goes, if it has clips to strafe with, and when it stands.
## With null it faces its travel again.
func face(point: Variant) -> void:
	if point == null or (point is Vector3 and point.is_finite()):
		_faced = point
	else:
		push_error("%s can face a finite Vector3 or null, not %s" % [name, point])


## Works out whether the controller's state lets it travel, and in what clips.
func _read_state() -> void:
	var state := character.state_info
	if is_same(state, _state) or not state:
		return
	_state = state
	_fade_left = state.fade
	var controller := character.controller
	var beneath := state
	_bands = []
	for each: Dictionary in controller.states:
		beneath = each if each.name == state.over else beneath
		if each.gait != null and not _bands:
			_bands = each.gait.bands
	_bands = beneath.gait.bands if state.blend else _bands
	var data: Dictionary = character.description.data
	var clip: Dictionary = data.clips.get(beneath.clip, data.copies.get(beneath.clip, {}))
	_clip_pace = clip.speed if clip and beneath.loop and not clip.path else 0.0
	var waits: bool = beneath.name == controller.initial or beneath.transitions.any(_reads_speed)
	_free = not state.final and (state.blend or _clip_pace > 0.0 or (beneath.loop and waits))
	# The dead are in nobody's way.
	if state.final != (_left_layers != 0):
		var layers := collision_layer
		collision_layer = _left_layers
		_left_layers = layers if state.final else 0


static func _reads_speed(way: Dictionary) -> bool:
	var reads := func(test: Dictionary) -> bool: return test.parameter == "speed"
	return not way.any and way.conditions.any(reads)


func _steer(heading: float, aloft: bool, delta: float) -> void:
	var steering := _steering
	var here := global_position
	steering.fixed = not (aloft or _bands)
	steering.pace = maxf(_clip_pace if steering.fixed and _clip_pace else top_speed, 0.0) * _size
	steering.acceleration = maxf(acceleration, 1e-3) * _size
	steering.turn_rate = deg_to_rad(maxf(turn_rate, 1e-3)) / sqrt(_size)
	if steering.fixed and _state.get("fade"):  # its feet gather pace as the clip fades in
		steering.acceleration = maxf(steering.pace, steering.velocity.length()) / _state.fade
		steering.acceleration = maxf(steering.acceleration, acceleration * _size)
	var aim := heading if _faced == null else _bearing(_faced - here, heading)
	if _route:
		var cut: float = _plan.radius * _size + steering.velocity.length() * Steering.SPIN_UP
		_route.follow(self, 0 if aloft else navigation_layers, _plan.length * _size, cut, delta)
	var left := _left(aloft)
	if left <= 0.0:
		steering.go(Vector3.ZERO, 0.0, 0.0, delta)
		steering.turn(heading, aim, delta)
		return
	var to := _route.corner() - here
	to.y = to.y if aloft else 0.0
	if avoids:
		to = _round_others(to, left, delta)
	var course := _bearing(to, heading)
	if _faced != null and not aloft and _bands.any(func(band: Dictionary) -> bool: return band.steers):
		steering.go(to.normalized(), _pace_towards(course - heading), left, delta)
		steering.turn(heading, aim, delta)
	else:
		steering.turn(heading, course, delta, true)
		steering.advance(heading, to, left, delta)
	_stalled = not steering.velocity and is_zero_approx(steering.spin)


## The metres to go, or 0 if it is there.
func _left(aloft: bool) -> float:
	if _route == null:
		return 0.0
	var here := global_position
	var left := (here.distance_to(_route.goal) if aloft else _route.left(here)) - _within
	var near: float = _plan.length * _size * (LEEWAY if _within and not _steering.velocity else THERE)
	return left if left > near else 0.0


func _pace_towards(direction: float) -> float:
	var most := 0.0
	for band: Dictionary in _bands:
		if band.high > 0.0 and absf(angle_difference(band.middle, direction)) <= band.reach + 1e-6:
			most = maxf(most, band.knots[-1].pace * HURRY * _size)
	return minf(_steering.pace, most)


## Turns the way [param to] so that it passes the nearest body that stands in it.
func _round_others(to: Vector3, left: float, delta: float) -> Vector3:
	var here := global_position
	var sight: float = _steering.pace * FORESIGHT + _plan.length * _size
	_unlooked -= delta
	if _unlooked <= 0.0:
		_unlooked = LOOK_EVERY
		_neighbours.clear()
		for other in _all:
			if other != self and other.global_position.distance_to(here) < 2.0 * sight:
				_neighbours.append(other)
	var way := Vector3(to.x, 0.0, to.z).normalized()
	var nearest := minf(sight, left)
	var swerve := 0.0
	for other: Variant in _neighbours:
		if not (is_instance_valid(other) and other.is_inside_tree()):
			continue
		var apart: Vector3 = other.global_position - here
		var clear: float = _plan.radius * _size * (1.0 + ROOM) + other._girth(way)
		var ahead := apart.dot(way)
		var aside := way.cross(apart).y
		var meets: bool = other.collision_layer & collision_mask and absf(apart.y) < 2.0 * clear
		if meets and ahead > 0.0 and ahead < nearest and absf(aside) < clear:
			nearest = ahead
			# Along the tangent. Two that meet head on both keep to the right.
			var tangent := asin(minf(clear / Vector2(ahead, aside).length(), 1.0))
			swerve = atan2(aside, ahead) + (tangent if aside < -clear * THERE else -tangent)
	return to.rotated(Vector3.UP, swerve)


## Half of its width, as seen along [param way].
func _girth(way: Vector3) -> float:
	var spine: float = _plan.length / 2.0 - _plan.radius if _plan.lying else 0.0
	return (_plan.radius + spine * absf(way.cross(forward).y)) * _size


func _move(aloft: bool, delta: float) -> void:
	var root := character.root_motion
	var carried: Vector3 = root.offset / delta
	var angle: float = _steering.spin * delta + root.turn
	if angle:
		global_rotate(Vector3.UP, angle)
	motion_mode = MOTION_MODE_FLOATING if aloft else MOTION_MODE_GROUNDED
	if aloft:
		_footing.airborne = false
		velocity = _steering.velocity + carried
		if velocity:
			move_and_slide()
			velocity = get_real_velocity()
		return
	carried.y = 0.0
	_steering.velocity.y = 0.0
	_footing.walk(_steering.velocity + carried, step_height * _size, delta)
	if _plan.lying and (velocity or angle or _fade_left > 0.0):
		_footing.lay($Shape, _level, forward * _plan.length * _size / 2.0, step_height * _size)


## Loses the speed that an obstacle took. Neither a clip's own travel nor a push adds any.
func _feel(aloft: bool, delta: float) -> void:
	var tried := _steering.velocity
	var real := (velocity if aloft else velocity.slide(Vector3.UP)).limit_length(tried.length())
	_stuck = _stuck + delta if _stalled or real.dot(tried) < STUCK * tried.length_squared() else 0.0
	if real.distance_to(tried) > HINDERED * tried.length() and not character.root_motion.offset:
		_steering.velocity = real if real.length() > STUCK * tried.length() else Vector3.ZERO


## Eases the character up steps, and tilts it where no feet will fit it to the ground.
func _show(aloft: bool, delta: float) -> void:
	var npc := character
	var planted: bool = foot_ik and not aloft and not npc.description.data.limbs.legs.is_empty()
	var mask := collision_mask if planted and not airborne else 0
	if mask != _ik_mask and npc.description.data.limbs.legs:
		if mask:
			npc.ik.set_ground(mask)
			npc.ik.foot_lock = FOOT_LOCK if npc.ik.foot_lock == null else npc.ik.foot_lock
		npc.ik.set_weight(1.0 if mask else 0.0)
		_ik_mask = mask
	var up := Vector3.UP
	if aloft and _plan.lying and velocity:
		var climb := atan2(velocity.y, maxf(velocity.dot(forward), walk_speed * _size / 2.0))
		up = up.rotated(forward.cross(up).normalized(), clampf(climb, -MOST_PITCH, MOST_PITCH))
	elif not (aloft or airborne) and _state.get("final"):
		var fallen := global_basis * Vector3(_plan.fallen[0], 0.0, _plan.fallen[2])
		up = _footing.normal_over(fallen, step_height * _size)
	elif not (aloft or airborne) and _plan.lying and not planted:
		up = _footing.normal
	var tilt := Quaternion(Vector3.UP, (up * global_basis).normalized())
	if not tilt.is_equal_approx(npc.quaternion):
		npc.quaternion = tilt.slerp(npc.quaternion, pow(0.5, delta / (2.0 * Footing.HALF_LIFE)))
	npc.position.y = 0.0 if aloft else -_footing.lag / _size


## Sets whichever parameters the controller has, from how the body really moved.
func _tell(heading: float, aloft: bool) -> void:
	var real := _steering.velocity
	var speed := real.length()
	var spin := _steering.spin
	if spin and not (speed or aloft or _bands.any(func(band: Dictionary) -> bool: return band.turn)):
		speed = SHUFFLE if _bands else 0.0
	var moving: bool = speed > 0.0 and (_steering.going or not _steering.fixed)
	var flies := aloft and medium == "air"
	var told := {
		"speed": speed,
		"direction": rad_to_deg(angle_difference(heading, _bearing(real, heading))),
		"turn": rad_to_deg(spin),
		"airborne": airborne,
		"swimming": medium == "water",
		"flying": flies,
		"can_fly": flies,
		"hovering": flies and not moving,
		"moving": moving,
		"sprinting": top_speed > sqrt(walk_speed * run_speed) * (1.0 + THERE),
		"Motion": moving and not _bands,
	}
	var npc := character
	for parameter: String in told:
		if npc.has_parameter(parameter):
			npc.set_parameter(parameter, told[parameter])


func _check_progress(aloft: bool) -> void:
	if _route == null or airborne or _state.get("final"):
		return
	if _stuck > PATIENCE:
		_route = null
		_steering.velocity = Vector3.ZERO
		blocked.emit()
	elif not _steering.velocity and _left(aloft) <= 0.0:
		var short := _route.falls_short
		_route = null
		(blocked if short else arrived).emit()


static func _bearing(vector: Vector3, otherwise: float) -> float:
	return atan2(vector.x, vector.z) if Vector2(vector.x, vector.z).length() > 1e-5 else otherwise
