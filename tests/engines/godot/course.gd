extends SceneTree
## Sends bodies over the course of support/courses.py, and writes what they did.

const Recorder := preload("recorder.gd")

var _job: Dictionary = JSON.parse_string(FileAccess.get_file_as_string("res://.course"))
var _bodies := {}
var _seen := {}
var _tick := -10  # the navigation map takes some ticks to be built


func _initialize() -> void:
	var shape := ConcavePolygonShape3D.new()
	shape.backface_collision = true
	shape.set_faces(PackedVector3Array(_job.ground.map(_vector)))
	var ground := StaticBody3D.new()
	ground.shape_owner_add_shape(ground.create_shape_owner(ground), shape)
	root.add_child(ground)
	var source := NavigationMeshSourceGeometryData3D.new()
	source.add_faces(PackedVector3Array(_job.maze.map(_vector)), Transform3D.IDENTITY)
	var region := NavigationRegion3D.new()
	var mesh := NavigationMesh.new()
	NavigationServer3D.bake_from_source_geometry_data(mesh, source)
	region.navigation_mesh = mesh
	root.add_child(region)


func _physics_process(_delta: float) -> bool:
	if _tick < 0:
		OS.delay_msec(30)
	for key: String in _job.runs if _tick >= 0 else []:
		var run: Dictionary = _job.runs[key]
		if _tick == 0:
			_bodies[key] = _spawn(run)
		for order: Array in run.orders:
			if order[0] == _tick:
				_obey(_bodies[key], order[1], order.slice(2))
		if _tick == run.ticks:
			_seen[key] = _bodies[key].get_node("Recorder").to_data()
			_bodies[key].free()
	_tick += 1
	if _seen.size() == _job.runs.size():
		FileAccess.open("res://.seen", FileAccess.WRITE).store_string(JSON.stringify(_seen))
	return _seen.size() == _job.runs.size()


func _spawn(run: Dictionary) -> Node3D:
	var body: Node3D = load("res://npcs/%s_body.tscn" % run.id).instantiate()
	body.position = _vector(run.at)
	body.scale *= run.scale
	var recorder := Recorder.new()
	recorder.name = "Recorder"
	body.add_child(recorder)
	root.add_child(body)
	body.rotate_y(-atan2(body.forward.x, body.forward.z))
	return body


func _obey(body: Node3D, call: String, given: Array) -> void:
	given = given.map(func(each: Variant) -> Variant: return _vector(each) if each is Array else each)
	if call == "run":
		body.top_speed = body.run_speed
	elif call == "set":
		body.set(given[0], given[1])
	else:
		(body if body.has_method(call) else body.character).callv(call, given)


func _vector(values: Array) -> Vector3:
	return Vector3(values[0], values[1], values[2])
