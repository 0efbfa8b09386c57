extends RefCounted
## The way to a goal: along the navigation mesh where there is one, and else straight.

## Seconds after which a path is found again: if the goal has moved, and in any case.
const SOON := 0.2
const LATE := 1.0

var goal: Vector3
## Whether the path ends short of the goal, since the mesh does not lead there.
var falls_short := false

var _corners := PackedVector3Array()
var _next := 0
var _age := INF
var _planned_for: Vector3
var _iteration := 0


func _init(point: Vector3) -> void:
	goal = point


## Keeps the path fresh. The mesh counts where it is within [param near] metres of the body, and a
## corner is passed from [param cut] metres off.
func follow(body: Node3D, layers: int, near: float, cut: float, delta: float) -> void:
	var map := body.get_world_3d().navigation_map
	var iteration := NavigationServer3D.map_get_iteration_id(map)
	var here := body.global_position
	var moved := goal.distance_to(_planned_for)
	_age += delta
	if _age > (SOON if moved else LATE) or moved > near or iteration != _iteration:
		_age = 0.0
		_iteration = iteration
		_planned_for = goal
		_next = 1
		_corners = PackedVector3Array()
		if iteration and layers:
			_corners = NavigationServer3D.map_get_path(map, here, goal, true, layers)
		if _corners and _corners[0].distance_to(here) > near:
			_corners.clear()
		# A mesh keeps away from walls, where a goal may well be.
		falls_short = _corners and _flat(_corners[-1] - goal).length() > near / 2.0
	while _next < _corners.size() - 1:
		var to := _flat(_corners[_next] - here)
		var leg := _flat(_corners[_next] - _corners[_next - 1])
		if to.length() > cut and to.dot(leg) > 0.0:
			break
		_next += 1


## The point to make for now.
func corner() -> Vector3:
	return _corners[_next] if _next < _corners.size() - 1 else _end()


## The metres over the ground from [param here] to the end.
func left(here: Vector3) -> float:
	var total := 0.0
	for index in range(_next, _corners.size() - 1):
		total += _flat(_corners[index] - here).length()
		here = _corners[index]
	return total + _flat(_end() - here).length()


func _end() -> Vector3:
	return _corners[-1] if falls_short else goal


static func _flat(vector: Vector3) -> Vector2:
	return Vector2(vector.x, vector.z)
