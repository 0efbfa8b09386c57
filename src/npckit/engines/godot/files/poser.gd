extends RefCounted
## Shows a playback on one model, and keeps blended soles out of the ground.

const Playback := preload("playback.gd")
const Pose := preload("pose.gd")
const Repertoire := preload("repertoire.gd")
## Of the height, for a blend in which no clip counts: an even one is lifted by half of it at most.
const MOST_LIFT := 0.5
## Radians of yaw and lean that do not show.
const STRAIGHT := 1e-5

var _model: Node3D
var _skeleton: Skeleton3D
var _repertoire: Repertoire
## Each as [mesh, index of its blend shape].
var _morphs: Array[Array] = []
var _soles: Array[Array] = []
var _yaw := 0.0


func _init(repertoire: Repertoire, model: Node3D, skeleton: Skeleton3D) -> void:
	_repertoire = repertoire
	_model = model
	_skeleton = skeleton
	for path: NodePath in repertoire.morphs:
		var part: MeshInstance3D = model.get_node(NodePath(path.get_concatenated_names()))
		_morphs.append([part, part.find_blend_shape_by_name(path.get_concatenated_subnames())])
	for vertex: Array in repertoire.data.soles:
		var links: Array = []
		for link: Dictionary in vertex:
			links.append([repertoire.bones[link.joint], _vector(link.point), link.weight])
		_soles.append(links)


func show(playback: Playback) -> void:
	var pose := playback.pose()
	playback.layers.cover(pose)
	pose.show(_skeleton)
	for morph in _morphs.size():
		_morphs[morph][0].set_blend_shape_value(_morphs[morph][1], pose.morphs[morph])
	_bend(pose.yaw, pose.lean)
	var most: float = (1.0 - pose.heaviest) * MOST_LIFT * _repertoire.data.height
	_model.position.y = clampf(pose.ground - _lowest(), 0.0, most) if most > 0.0 else 0.0


## Turns the model by [param yaw], and its waist back again and by [param lean].
func _bend(yaw: float, lean: float) -> void:
	if yaw != _yaw:
		_model.rotation.y += yaw - _yaw
		_yaw = yaw
	var waist: Array = _repertoire.data.waist
	for joint: Dictionary in waist if absf(yaw) + absf(lean) > STRAIGHT else []:
		var share := 0.5 / waist.size()
		var axis := _vector(joint.up) * tan(-yaw * share) + _vector(joint.lean) * tan(lean * share)
		var bone := _repertoire.bones[joint.joint]
		var turn := _skeleton.get_bone_pose_rotation(bone) * Quaternion(axis.x, axis.y, axis.z, 1.0)
		_skeleton.set_bone_pose_rotation(bone, turn.normalized())


func _lowest() -> float:
	var lowest := INF
	for links in _soles:
		var height := 0.0
		for link: Array in links:
			var point: Vector3 = link[1]
			height += (_skeleton.get_bone_global_pose(link[0]) * point).y * link[2]
		lowest = minf(lowest, height)
	return lowest


static func _vector(values: Array) -> Vector3:
	return Vector3(values[0], values[1], values[2])
