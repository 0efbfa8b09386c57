extends RefCounted
## The short way to pose a skeleton in a steady frame: one clip, or two that blend in step.
##
## It writes only what moves, and samples once what the two clips share.

const Pose := preload("pose.gd")
const Reel := preload("reel.gd")
## The weights at which `lifts` is tabulated.
const COLUMNS := 5

## What the bones that it does not write must have.
var still: Pose
## False if a track of one clip has none in the other to blend with.
var works := true

var _slow: Animation
var _fast: Animation
var _lifts: PackedFloat32Array
## For each kind of track. Each item is (bone or morph, track of the slower, track of the faster).
var _alike: Array[Array] = []
var _unlike: Array[Array] = []
var _has_others: bool


func _init(slow: Reel, fast: Reel, lifts: Array) -> void:
	still = slow.first
	_slow = slow.animation
	_fast = fast.animation
	_lifts = PackedFloat32Array(lifts)
	var firsts: Array = [still.turns, still.places, still.sizes, still.morphs]
	var others: Array = [fast.first.turns, fast.first.places, fast.first.sizes, fast.first.morphs]
	for kind in Reel.TYPES.size():
		var alike: Array[Vector3i] = []
		var unlike: Array[Vector3i] = []
		for target: int in firsts[kind].size():
			var moves := target in slow.moving[kind] or target in fast.moving[kind]
			if not moves and Reel.same(firsts[kind][target], others[kind][target]):
				continue
			var a: int = slow.tracks[kind].get(target, -1)
			var b: int = fast.tracks[kind].get(target, -1)
			if a < 0 or b < 0:
				works = false
			else:
				(alike if slow.shares(a, fast, b) else unlike).append(Vector3i(target, a, b))
		_alike.append(alike)
		_unlike.append(unlike)
		_has_others = _has_others or (kind > 1 and alike.size() + unlike.size() > 0)


## Poses at [param seconds], with [param weight] of the faster. A morph is [mesh, blend shape].
func write(skeleton: Skeleton3D, morphs: Array[Array], seconds: float, weight: float) -> void:
	var slow := _slow
	for each: Vector3i in _alike[0]:
		skeleton.set_bone_pose_rotation(each.x, slow.rotation_track_interpolate(each.y, seconds))
	for each: Vector3i in _alike[1]:
		skeleton.set_bone_pose_position(each.x, slow.position_track_interpolate(each.y, seconds))
	if weight > 0.0:
		var fast := _fast
		var keep := 1.0 - weight
		for each: Vector3i in _unlike[0]:
			var a := slow.rotation_track_interpolate(each.y, seconds)
			var b := fast.rotation_track_interpolate(each.z, seconds)
			a = a * keep + b * (weight if a.dot(b) >= 0.0 else -weight)
			skeleton.set_bone_pose_rotation(each.x, a.normalized())
		for each: Vector3i in _unlike[1]:
			var a := slow.position_track_interpolate(each.y, seconds)
			var b := fast.position_track_interpolate(each.z, seconds)
			skeleton.set_bone_pose_position(each.x, a.lerp(b, weight))
	if _has_others:
		_write_others(skeleton, morphs, seconds, weight)


## Metres by which the blend is lifted at [param phase].
func lift(phase: float, weight: float) -> float:
	var last := _lifts.size() / float(COLUMNS) - 1.0
	var row := minf(floorf(phase * last), last - 1.0)
	var across := minf(weight * (COLUMNS - 1), COLUMNS - 1.000001)
	var at := int(row * COLUMNS + across)
	across -= floorf(across)
	var before := lerpf(_lifts[at], _lifts[at + 1], across)
	var after := lerpf(_lifts[at + COLUMNS], _lifts[at + COLUMNS + 1], across)
	return maxf(lerpf(before, after, phase * last - row), 0.0)


func _write_others(
	skeleton: Skeleton3D, morphs: Array[Array], seconds: float, weight: float
) -> void:
	for each: Vector3i in _alike[2]:
		skeleton.set_bone_pose_scale(each.x, _slow.scale_track_interpolate(each.y, seconds))
	for each: Vector3i in _unlike[2]:
		var a := _slow.scale_track_interpolate(each.y, seconds)
		var b := _fast.scale_track_interpolate(each.z, seconds)
		skeleton.set_bone_pose_scale(each.x, a.lerp(b, weight))
	for each: Vector3i in _alike[3] + _unlike[3]:
		var a := _slow.blend_shape_track_interpolate(each.y, seconds)
		var b := _fast.blend_shape_track_interpolate(each.z, seconds) if weight > 0.0 else a
		morphs[each.x][0].set_blend_shape_value(morphs[each.x][1], lerpf(a, b, weight))
