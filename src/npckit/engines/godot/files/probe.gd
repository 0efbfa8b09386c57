extends SceneTree
## Plays exported characters for npckit's play check. It is no part of an export.
##
## The job is a list of runs, each with a `scene` and `orders`. An order is the name of a method
## below or of the character's, and then its arguments. For each run the answer has what the
## methods below recorded, and the character's signals with the number of the step.

var _character: Node3D
var _found: Dictionary
var _steps: int


func _process(_delta: float) -> bool:
	var answers: Array[Dictionary] = []
	for run: Dictionary in JSON.parse_string(FileAccess.get_file_as_string("res://.probe.job")):
		_found = {"entered": [], "events": [], "states": [], "roots": [], "poses": [], "joints": []}
		_steps = 0
		_character = load(run.scene).instantiate()
		_character.stepping = _character.Stepping.MANUAL
		_character.state_entered.connect(_on_state)
		_character.event_fired.connect(_on_event)
		root.add_child(_character)
		for order: Array in run.orders:
			var target: Object = self if has_method(order[0]) else _character
			target.callv(order[0], order.slice(1))
		answers.append(_found)
		_character.free()
	var answer := {"version": Engine.get_version_info().string, "runs": answers}
	var file := FileAccess.open("res://.probe.answer", FileAccess.WRITE)
	file.store_string(JSON.stringify(answer, "", false, true))
	return true


## Takes steps. After each, records the state and the root motion.
func steps(count: int, delta: float) -> void:
	for each in count:
		_character.step(delta)
		_steps += 1
		_found.states.append(_character.state)
		var motion: Dictionary = _character.root_motion
		_found.roots.append([motion.offset.x, motion.offset.y, motion.offset.z, motion.turn])


## Records where each joint is in the world.
func joints() -> void:
	var skeleton: Skeleton3D = _character.get_skeleton()
	var places: Array[Array] = []
	for joint: Dictionary in _character.description.data.joints:
		var bone := skeleton.find_bone(joint.bone)
		var at := skeleton.global_transform * skeleton.get_bone_global_pose(bone).origin
		places.append([at.x, at.y, at.z])
	_found.joints.append(places)


func delay_polls(seconds: float) -> void:
	_character._rules.wait = seconds


func place(heading: float, size: float) -> void:
	_character.basis = Basis(Vector3.UP, heading) * size


func write(property: String, value: Variant) -> void:
	_character.set(property, value)


## Records each surface's vertices, joints and weights, as they were imported.
func meshes() -> void:
	_found.meshes = []
	for part in _parts():
		for surface in part.mesh.get_surface_count():
			var arrays := part.mesh.surface_get_arrays(surface)
			var packed := {"part": _parts().find(part)}
			for entry: Array in [
				["positions", Mesh.ARRAY_VERTEX],
				["joints", Mesh.ARRAY_BONES],
				["weights", Mesh.ARRAY_WEIGHTS],
			]:
				if arrays[entry[1]] != null:
					packed[entry[0]] = Marshalls.raw_to_base64(arrays[entry[1]].to_byte_array())
			_found.meshes.append(packed)


## Records each part's matrices from its vertices to the world: one for each bind, or just one.
func pose() -> void:
	var skeleton: Skeleton3D = _character.get_skeleton()
	var palettes: Array[String] = []
	for part in _parts():
		var columns := PackedVector3Array()
		for bind in part.skin.get_bind_count() if part.skin else 1:
			var matrix := part.global_transform
			if part.skin:
				var bone := skeleton.find_bone(part.skin.get_bind_name(bind))
				matrix *= skeleton.get_bone_global_pose(bone) * part.skin.get_bind_pose(bind)
			columns.append_array([matrix.basis.x, matrix.basis.y, matrix.basis.z, matrix.origin])
		palettes.append(Marshalls.raw_to_base64(columns.to_byte_array()))
	_found.poses.append(palettes)


func _parts() -> Array[MeshInstance3D]:
	var parts: Array[MeshInstance3D] = []
	parts.assign(_character.find_children("*", "MeshInstance3D"))
	return parts


func _on_state(state: String) -> void:
	_found.entered.append([_steps, state])


func _on_event(event: String, clip: String, fading: bool, data: Dictionary) -> void:
	_found.events.append([_steps, event, clip, fading, data])
