extends RefCounted
## The short way to pose a skeleton in a steady frame: one clip, or two that blend in step.
##
## Between two keys, all that moves is linear in the time and in the weight. The terms of each such
## stretch are found once for all instances, so a frame has one search and samples nothing.

const Pose := preload("pose.gd")
const Reel := preload("reel.gd")
## The weights at which `lifts` is tabulated.
const COLUMNS := 5
## With more stretches than this, few would be used twice.
const MOST_STRETCHES := 2048
## Of a stretch: how far inside its ends it is sampled, clear of keys that step.
const INSET := 0.1


## A value is `start + by_time * t + by_weight * w + by_both * t * w`, for seconds into the stretch.
class Stretch:
	var start: Array[Quaternion] = []
	var by_time: Array[Quaternion] = []
	var by_weight: Array[Quaternion] = []
	var by_both: Array[Quaternion] = []
	## Those are the rotations. These are the four terms of each position, one after another.
	var places := PackedVector3Array()
	## For each scale and morph that moves: its kind and index, and the four terms.
	var others: Array[Array] = []


## What the bones that it does not write must have.
var still: Pose
var works: bool

var _slow: Reel
var _fast: Reel
var _duration: float
var _lifts: PackedFloat32Array
var _times: PackedFloat64Array
var _stretches: Array[Stretch] = []
## For each kind of track, the bones or morphs that it writes.
var _moving: Array[PackedInt32Array] = []
var _turning: PackedInt32Array
var _placing: PackedInt32Array
## How many of `_placing`, from the first, are roots that carry the lift.
var _roots: int


func _init(slow: Reel, fast: Reel, duration: float, lifts: Array, roots: PackedInt32Array) -> void:
	_duration = duration
	still = slow.first
	_slow = slow
	_fast = fast
	_lifts = PackedFloat32Array(lifts)
	_roots = roots.size() if lifts else 0
	for kind in Reel.TYPES.size():
		var own: Variant = slow.first.values(kind)
		var other: Variant = fast.first.values(kind)
		var moving := roots.slice(0, _roots) if kind == Reel.POSITION else PackedInt32Array()
		for target: int in own.size():
			var moves := target in slow.moving[kind] or target in fast.moving[kind]
			if (moves or not Reel.same(own[target], other[target])) and target not in moving:
				moving.append(target)
		_moving.append(moving)
	_turning = _moving[Reel.ROTATION]
	_placing = _moving[Reel.POSITION]
	var bends := slow.bends()
	bends.merge(fast.bends() if fast != slow else {})
	_times = PackedFloat64Array(bends.keys())
	_times.sort()
	_stretches.resize(_times.size())
	works = _times.size() <= MOST_STRETCHES


## Poses at [param phase], with [param weight] of the faster. A morph is [mesh, blend shape].
func write(skeleton: Skeleton3D, morphs: Array[Array], phase: float, weight: float) -> void:
	var seconds := phase * _duration
	var index := _times.bsearch(seconds * Reel.ROUNDED_UP, false) - 1
	var stretch := _stretches[index]
	if stretch == null:
		stretch = _measure(index)
	var time := seconds - _times[index]
	var both := time * weight
	var start := stretch.start
	var by_time := stretch.by_time
	var places := stretch.places
	var at := 0
	if weight == 0.0:
		for bone in _turning:
			skeleton.set_bone_pose_rotation(bone, (start[at] + by_time[at] * time).normalized())
			at += 1
		at = 0
		for bone in _placing:
			skeleton.set_bone_pose_position(bone, places[at] + places[at + 1] * time)
			at += 4
	else:
		var by_weight := stretch.by_weight
		var by_both := stretch.by_both
		for bone in _turning:
			var turn := start[at] + by_time[at] * time + by_weight[at] * weight + by_both[at] * both
			skeleton.set_bone_pose_rotation(bone, turn.normalized())
			at += 1
		at = 0
		var lift := Vector3(0.0, _lift(phase, weight), 0.0)
		for bone in _placing:
			var place := places[at] + places[at + 1] * time + places[at + 2] * weight
			place += places[at + 3] * both
			skeleton.set_bone_pose_position(bone, place + lift if at < 4 * _roots else place)
			at += 4
	for each in stretch.others:
		var value: Variant = each[2] + each[3] * time + each[4] * weight + each[5] * both
		if each[0] == Reel.SCALE:
			skeleton.set_bone_pose_scale(each[1], value)
		else:
			morphs[each[1]][0].set_blend_shape_value(morphs[each[1]][1], value)


## Metres by which the blend is lifted at [param phase].
func _lift(phase: float, weight: float) -> float:
	var last := _lifts.size() / float(COLUMNS) - 1.0
	var row := minf(floorf(phase * last), last - 1.0)
	var across := minf(weight * (COLUMNS - 1), COLUMNS - 1.000001)
	var at := int(row * COLUMNS + across)
	across -= floorf(across)
	var before := lerpf(_lifts[at], _lifts[at + 1], across)
	var after := lerpf(_lifts[at + COLUMNS], _lifts[at + COLUMNS + 1], across)
	return maxf(lerpf(before, after, phase * last - row), 0.0)


func _measure(index: int) -> Stretch:
	var length := _times[index + 1] - _times[index] if index + 1 < _times.size() else 1.0
	var inset := INSET * length
	var span := length - 2.0 * inset
	var corners: Array[Pose] = []
	for seconds: float in [_times[index] + inset, _times[index] + inset + span]:
		corners.append(_slow.sample(seconds))
		corners.append(_fast.sample(seconds) if _fast != _slow else corners[-1])
	var stretch := Stretch.new()
	for kind in _moving.size():
		var values := corners.map(func(pose: Pose) -> Variant: return pose.values(kind))
		for target in _moving[kind]:
			var ends := [values[0][target], values[1][target], values[2][target], values[3][target]]
			for corner: int in [1, 2, 3] if kind == Reel.ROTATION else []:
				if ends[corner].dot(ends[1 if corner == 3 else 0]) < 0.0:
					ends[corner] = -ends[corner]
			var by_time: Variant = (ends[2] - ends[0]) / span
			var by_both: Variant = (ends[3] - ends[1]) / span - by_time
			var start: Variant = ends[0] - by_time * inset
			var by_weight: Variant = ends[1] - ends[0] - by_both * inset
			if kind == Reel.ROTATION:
				stretch.start.append(start)
				stretch.by_time.append(by_time)
				stretch.by_weight.append(by_weight)
				stretch.by_both.append(by_both)
			elif kind == Reel.POSITION:
				stretch.places.append_array([start, by_time, by_weight, by_both])
			else:
				stretch.others.append([kind, target, start, by_time, by_weight, by_both])
	_stretches[index] = stretch
	return stretch
