extends SceneTree
## Plays the guards game by its keys, as support/duels.py says, and writes what everyone did.

const Recorder := preload("recorder.gd")
const KEYS := {"ui_left": Vector3.LEFT, "ui_right": Vector3.RIGHT, "ui_up": Vector3.FORWARD, "ui_down": Vector3.BACK}

var _job: Dictionary = JSON.parse_string(FileAccess.get_file_as_string("res://.job"))
var _game: Node3D = load("res://game.tscn").instantiate()
var _recorders: Array[Node] = []
var _minds := []
var _tick := 0
var _rest := 0


func _initialize() -> void:
	root.add_child(_game)


func _physics_process(_delta: float) -> bool:
	var guards: Array = _game.posts.keys()
	for body: Node3D in [_game.thief] + guards if _tick == 0 else []:
		_recorders.append(Recorder.new())
		body.add_child(_recorders[-1])
	_rest += int(guards.all(func(guard: Node3D) -> bool: return _game.health[guard] == 0))
	if _tick == _job.ticks or _rest > _job.rest:
		var seen := {"bodies": _recorders.map(func(each: Node) -> Dictionary: return each.to_data()), "minds": _minds}
		FileAccess.open("res://.seen", FileAccess.WRITE).store_string(JSON.stringify(seen))
		return true
	_minds.append(guards.map(_game.minds.state_of))
	_press(guards.filter(func(guard: Node3D) -> bool: return _game.health[guard] > 0))
	_tick += 1
	return false


func _process(_delta: float) -> bool:
	RenderingServer.render_loop_enabled = false
	if float(_tick) in _job.pictures:
		RenderingServer.force_draw()
		root.get_texture().get_image().save_png("res://.picture_%d.png" % _tick)
	return false


func _press(living: Array) -> void:
	var here: Vector3 = _game.thief.position
	var to := Vector3.ZERO
	if _tick >= _job.fights and living:
		living.sort_custom(func(a: Node3D, b: Node3D) -> bool: return a.position.distance_to(here) < b.position.distance_to(here))
		to = living[0].position - here
	for leg: Array in _job.legs:
		to = Vector3(leg[2], 0, leg[3]) if _tick >= leg[0] and _tick < leg[1] else to
	for action: String in KEYS:
		Input.call("action_press" if to.normalized().dot(KEYS[action]) > 0.38 else "action_release", action)
	var strikes: bool = _tick >= _job.fights and to and to.length() < 1.5 and _tick % 10 == 0
	Input.call("action_press" if strikes else "action_release", "ui_accept")
