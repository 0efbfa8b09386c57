extends Node
## Records the body that is its parent, for support/recordings.py.

var rows := []
var states := []
var signals := []
var _plain := PackedFloat32Array()
var _shown := PackedFloat32Array()
var _latest := PackedFloat32Array()

@onready var _body: CharacterBody3D = get_parent()
@onready var _npc: Node3D = _body.character


func _ready() -> void:
	for each: String in ["arrived", "blocked"]:
		_body.connect(each, func() -> void: signals.append([rows.size(), each]))
	_npc.get_skeleton().skeleton_updated.connect(func() -> void: _latest = _joints())


func _physics_process(_delta: float) -> void:
	var at := _body.global_position
	var row := [at.x, at.y, at.z, atan2(_body.forward.x, _body.forward.z)]
	for parameter: String in ["speed", "direction", "turn"]:
		row.append(_npc.get_parameter(parameter) if _npc.has_parameter(parameter) else 0.0)
	_plain.append_array(_joints())
	_npc.ik.apply()
	_shown.append_array(_latest)
	rows.append(row + [int(_body.airborne), _npc.ik.weight, _npc.global_position.y])
	states.append(_npc.state)


func to_data() -> Dictionary:
	return {
		"rows": rows,
		"states": states,
		"signals": signals,
		"plain": Marshalls.raw_to_base64(_plain.to_byte_array()),
		"shown": Marshalls.raw_to_base64(_shown.to_byte_array()),
	}


func _joints() -> PackedFloat32Array:
	var skeleton: Skeleton3D = _npc.get_skeleton()
	var columns := PackedVector3Array()
	for joint: Dictionary in _npc.description.data.joints:
		var pose := skeleton.get_bone_global_pose(skeleton.find_bone(joint.bone))
		pose = skeleton.global_transform * pose
		columns.append_array([pose.basis.x, pose.basis.y, pose.basis.z, pose.origin])
	return columns.to_byte_array().to_float32_array()
