extends RefCounted
## Moves a body over the ground, up and down steps, and through a fall.
##
## A capsule catches on every riser. So it slides a step above the ground, and a ray sets it down.

## Seconds in which what is shown makes up half of a step, or of a change of tilt.
const HALF_LIFE := 0.06
## A share of a way, or of a step, that does not count.
const SLIGHT := 0.02
## Radians by which a lying capsule may differ from the ground, since to move a shape is dear.
const SLACK := 0.03
const MOST_BODIES := 4

var airborne := false
## That of the ground beneath it.
var normal := Vector3.UP
## The metres by which what is shown has yet to follow it up a step.
var lag := 0.0

var _body: CharacterBody3D
var _ray := PhysicsRayQueryParameters3D.new()
var _pitch := 0.0
var _rise := 0.0


func _init(body: CharacterBody3D) -> void:
	_body = body


## Moves by the level [param velocity], over ledges of up to [param step] metres.
func walk(velocity: Vector3, step: float, delta: float) -> void:
	var from := _body.global_position
	lag *= pow(0.5, delta / HALF_LIFE)
	if airborne:
		_fall(velocity, step, delta)
		return
	var ground := {} if velocity or _body.get_platform_velocity() else ground_at(from, step)
	if not ground or not _body.is_on_floor():
		ground = _stride(from, velocity, step, delta)
	if ground and _is_steep(ground) and ground.position.y > from.y:
		var across := Vector3(ground.normal.x, 0.0, ground.normal.z).normalized()
		ground = _stride(from, velocity.slide(across), step, delta)
	if ground and ground.position.y > from.y + (step if not _is_steep(ground) else step * delta):
		_body.global_position = from
	elif ground:
		var moved: Vector3 = ground.position - from
		# All but what the slope accounts for is a step.
		normal = Vector3.UP if _is_steep(ground) else ground.normal
		lag = clampf(lag + moved.dot(normal) / normal.y, -step, step)
		_body.global_position = ground.position
	elif not _body.is_on_floor():  # its capsule may yet bridge a crack
		_body.global_position.y = from.y
		airborne = true
	_body.velocity = (_body.global_position - from) / delta - _body.get_platform_velocity()
	if airborne or ground:
		_body.velocity.y = 0.0


## Lays a lying [param shape] along the ground at its ends, which are [param ahead] of its middle and
## as far behind. On the flat its transform is [param level].
func lay(shape: Node3D, level: Transform3D, ahead: Vector3, step: float) -> void:
	var here := _body.global_transform * level.origin.slide(Vector3.UP)
	var rises: Array[float] = []
	for side: float in [1.0, -1.0, 0.0]:
		var ground := {} if airborne else ground_at(here + ahead * side, step + ahead.length())
		rises.append(ground.position.y - here.y if ground else 0.0)
	var pitch := atan2(rises[0] - rises[1], 2.0 * ahead.length())
	# On stairs an edge between the ends may stand above the line through them.
	var rise := maxf(maxf((rises[0] + rises[1]) / 2.0, rises[2]), 0.0)
	rise += minf(absf(rises[0] - rises[1]), step) / 2.0
	if absf(pitch - _pitch) + absf(rise - _rise) / ahead.length() > SLACK:
		_pitch = pitch
		_rise = rise
		shape.transform = level.rotated_local(Vector3.RIGHT, -pitch)
		shape.position.y += rise / _body.global_basis.y.length()


## The normal of a plane that meets the ground both here and [param apart] from here.
func normal_over(apart: Vector3, step: float) -> Vector3:
	var here := _body.global_position
	var ground := ground_at(here + apart, step + apart.length() / 4.0) if apart else {}
	return normal.slide((ground.position - here).normalized()).normalized() if ground else normal


## The hit within [param reach] metres above or below [param point], or nothing. Bodies are no ground.
func ground_at(point: Vector3, reach: float) -> Dictionary:
	var space := _body.get_world_3d().direct_space_state
	var passed: Array[RID] = [_body.get_rid()]
	_ray.from = point + Vector3.UP * reach * 1.5
	_ray.to = point + Vector3.DOWN * reach
	_ray.collision_mask = _body.collision_mask
	for attempt in MOST_BODIES:
		_ray.exclude = passed
		var hit := space.intersect_ray(_ray)
		if not hit.get("collider") is CharacterBody3D:
			return hit
		passed.append(hit.rid)
	return {}


func _stride(from: Vector3, velocity: Vector3, step: float, delta: float) -> Dictionary:
	_slide(from, velocity, step)
	var high := _body.global_position
	var miss := _miss(from + velocity * delta)
	if miss > SLIGHT * velocity.length() * delta and _struck_overhead(from, step):
		_slide(from, velocity, step * SLIGHT)
		if _miss(from + velocity * delta) > miss:
			_body.global_position = high
	var there := _body.global_position
	return ground_at(Vector3(there.x, from.y, there.z), step)


func _miss(wanted: Vector3) -> float:
	return (_body.global_position - wanted).slide(Vector3.UP).length()


func _slide(from: Vector3, velocity: Vector3, lift: float) -> void:
	_body.global_position = from + Vector3.UP * lift
	_body.velocity = velocity
	_body.floor_snap_length = 3.0 * lift
	_body.move_and_slide()
	_body.apply_floor_snap()


## Whether a lintel may have stopped it, which it could pass under if it were not lifted.
func _struck_overhead(from: Vector3, step: float) -> bool:
	for index in _body.get_slide_collision_count():
		if _body.get_slide_collision(index).get_position().y > from.y + 2.0 * step:
			return true
	return false


func _fall(velocity: Vector3, step: float, delta: float) -> void:
	var falling: float = _body.velocity.y + _body.get_gravity().y * delta
	_body.velocity = Vector3(velocity.x, falling, velocity.z)
	_body.move_and_slide()
	var here := _body.global_position
	var ground := ground_at(here, step) if falling <= 0.0 else {}
	# A capsule lands on a slope or a stair by its rim, before its middle is down.
	var stopped := _body.is_on_floor() or _body.get_slide_collision_count() > 0
	if (ground and (stopped or ground.position.y >= here.y)) or _body.is_on_floor():
		airborne = false
		_body.velocity.y = 0.0


func _is_steep(ground: Dictionary) -> bool:
	return ground.normal.y < cos(_body.floor_max_angle)
