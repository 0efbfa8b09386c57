extends SceneTree
## Plays the trials of support/engine_ik.py in Godot. It is copied into the export.


class Errors:
	extends Logger
	var heard: Array[String] = []

	func _log_error(
		_function: String, _file: String, _line: int, code: String, _why: String,
		_notify: bool, _type: int, _traces: Array[ScriptBacktrace]
	) -> void:
		heard.append(code)


var _errors := Errors.new()
var _output := FileAccess.open("res://matrices.bin", FileAccess.WRITE)
var _answer: Dictionary
var _height := 0.0
## By character: its joints as they were last shown.
var _shown := {}


func _initialize() -> void:
	OS.add_logger(_errors)
	var answers := []
	for trial: Dictionary in JSON.parse_string(FileAccess.get_file_as_string("res://trials.json")):
		var level := _level(trial.ground)
		root.add_child(level)
		await physics_frame
		await physics_frame
		_answer = {"weights": [], "rays": 0}
		await _play(trial, level)
		_answer.errors = _errors.heard.duplicate()
		_errors.heard.clear()
		answers.append(_answer)
		level.free()
	_output.close()
	FileAccess.open("res://answers.json", FileAccess.WRITE).store_string(JSON.stringify(answers))
	OS.remove_logger(_errors)
	quit()


func _play(trial: Dictionary, level: Node) -> void:
	var pairs: Array = trial.scales.map(
		func(_scale: float) -> Array: return [_spawn(trial.id, level), _spawn(trial.id, level)]
	)
	var ik: RefCounted = pairs[0][0].ik
	var initial: Dictionary = ik.settings
	for step: int in trial.places.size():
		for order: Array in trial.calls:
			if order[0] != step:
				continue
			for pair: Array in pairs if order[1] == null else [pairs[order[1]]]:
				for npc: Node3D in pair if order[2] in ["play", "set"] else [pair[0]]:
					_call(npc, order[2], order.slice(3))
		for who in pairs.size():
			var place: Array = trial.places[step][who]
			for npc: Node3D in pairs[who]:
				npc.position = _point(place)
				npc.rotation.y = place[3]
				npc.scale = Vector3.ONE * trial.scales[who]
				npc.step(trial.seconds)
		# Godot itself runs the modifiers, before this.
		await physics_frame
		for pair: Array in pairs:
			_record(pair[0], _shown[pair[0]])
			_record(pair[1], _joints(pair[1]))
			_answer.weights.append(pair[0].ik.weight)
	_answer.settings = ik.settings
	ik.configure(initial)
	ik.set_focus(Vector3.ZERO)
	_shown.clear()


func _call(npc: Node3D, method: String, values: Array) -> void:
	match method:
		"ground":
			npc.ik.set_ground(1)
		"plane":
			_height = values[0]
			npc.ik.set_ground(_plane)
		"move_plane":
			_height = values[0]
		"foot_lock":
			npc.ik.foot_lock = values[0]
		"play":
			npc.play(values[0], 0.0)
		"set":
			npc.set_parameter(values[0], values[1])
		_:
			npc.ik.callv(method, values.map(_point))


func _plane(origin: Vector3, length: float) -> Dictionary:
	_answer.rays += 1
	var meets := origin.y >= _height and origin.y - length <= _height
	return {"position": Vector3(origin.x, _height, origin.z), "normal": Vector3.UP} if meets else {}


func _spawn(id: String, level: Node) -> Node3D:
	var npc: Node3D = load("res://%s.tscn" % id).instantiate()
	npc.stepping = npc.Stepping.MANUAL
	npc.get_skeleton().skeleton_updated.connect(func() -> void: _shown[npc] = _joints(npc))
	level.add_child(npc)
	return npc


func _joints(npc: Node3D) -> Array[Transform3D]:
	var skeleton: Skeleton3D = npc.get_skeleton()
	var joints: Array[Transform3D] = []
	for joint: Dictionary in npc.description.data.joints:
		joints.append(skeleton.get_bone_global_pose(skeleton.find_bone(joint.bone)))
	return joints


func _record(npc: Node3D, joints: Array[Transform3D]) -> void:
	var space: Transform3D = npc.get_skeleton().global_transform
	var columns := PackedVector3Array()
	for joint in joints:
		var at := space * joint
		columns.append_array([at.basis.x, at.basis.y, at.basis.z, at.origin])
	_output.store_buffer(columns.to_byte_array())


func _level(corners: Array) -> StaticBody3D:
	var level := StaticBody3D.new()
	if corners:
		var shape := ConcavePolygonShape3D.new()
		shape.backface_collision = true
		shape.set_faces(PackedFloat32Array(corners).to_byte_array().to_vector3_array())
		level.shape_owner_add_shape(level.create_shape_owner(level), shape)
	return level


func _point(value: Variant) -> Variant:
	return Vector3(value[0], value[1], value[2]) if value is Array else value
