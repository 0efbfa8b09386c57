extends RefCounted
## Shows a playback on one model, and keeps blended soles out of the ground.

const Clip := preload("clip.gd")
const Feed := preload("feed.gd")
const Playback := preload("playback.gd")
const Pose := preload("pose.gd")
const Repertoire := preload("repertoire.gd")
## Of the height, for a blend in which no clip counts: an even one is lifted by half of it at most.
const MOST_LIFT := 0.5

var _model: Node3D
var _skeleton: Skeleton3D
var _repertoire: Repertoire
## Each as [mesh, index of its blend shape].
var _morphs: Array[Array] = []
## The clips of the last frame if it was steady, and their feed if they have one.
var _clip: Clip
var _next: Clip
var _feed: Feed
var _ahead := 0.0
var _yaw := 0.0
var _bent := false


func _init(repertoire: Repertoire, model: Node3D, skeleton: Skeleton3D) -> void:
	_repertoire = repertoire
	_model = model
	_skeleton = skeleton
	for path: NodePath in repertoire.morphs:
		var part: MeshInstance3D = model.get_node(NodePath(path.get_concatenated_names()))
		_morphs.append([part, part.find_blend_shape_by_name(path.get_concatenated_subnames())])


## [param afresh] says that others may have moved the bones since the last call.
func show(playback: Playback, afresh: bool) -> void:
	var track := playback.newest
	var begins := false
	if not playback.alone:
		_clip = null
		_feed = null
	elif track.clip != _clip or track.next != _next:
		_clip = track.clip
		_next = track.next
		_feed = _repertoire.feed(_clip, _next)
		begins = true
	if _feed:
		if afresh or begins:
			_write(_feed.still, afresh)
		elif _bent:
			for bone in _repertoire.waist:
				_skeleton.set_bone_pose_rotation(bone, _feed.still.turns[bone])
		_feed.write(_skeleton, _morphs, track.phase, track.weight)
		if _bent or track.yaw != 0.0 or track.lean != 0.0:
			_bend(track.yaw, track.lean)
	else:
		_show_mix(playback, afresh)


func _show_mix(playback: Playback, afresh: bool) -> void:
	var pose := playback.pose()
	playback.layers.cover(pose)
	_write(pose, afresh)
	_bend(pose.yaw, pose.lean)
	var most: float = (1.0 - pose.heaviest) * MOST_LIFT * _repertoire.data.height
	if most > 0.0:
		var lift := clampf(pose.ground - _repertoire.soles.lowest(_skeleton), 0.0, most)
		for bone in _repertoire.roots:
			_skeleton.set_bone_pose_position(bone, pose.places[bone] + Vector3.UP * lift)


func _write(pose: Pose, afresh: bool) -> void:
	if afresh:
		pose.show_all(_skeleton)
	else:
		pose.show(_skeleton)
	for morph in _morphs.size():
		_morphs[morph][0].set_blend_shape_value(_morphs[morph][1], pose.morphs[morph])


## Turns the model by [param yaw], and its waist back again and by [param lean].
func _bend(yaw: float, lean: float) -> void:
	_bent = yaw != 0.0 or lean != 0.0
	if yaw != _yaw:
		# From its own angle, to which it comes back exactly.
		_ahead = _ahead if _yaw else _model.rotation.y
		_model.rotation.y = _ahead + yaw
		_yaw = yaw
	var waist := _repertoire.waist
	if not _bent or waist.is_empty():
		return
	var twist := tan(-0.5 * yaw / waist.size())
	var tilt := tan(0.5 * lean / waist.size())
	for index in waist.size():
		var axis := _repertoire.ups[index] * twist + _repertoire.leans[index] * tilt
		var turn := _skeleton.get_bone_pose_rotation(waist[index])
		turn *= Quaternion(axis.x, axis.y, axis.z, 1.0)
		_skeleton.set_bone_pose_rotation(waist[index], turn.normalized())
