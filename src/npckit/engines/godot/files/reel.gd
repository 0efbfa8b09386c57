extends RefCounted
## One imported Animation, with its tracks sorted so that only those that move are ever sampled.

const Pose := preload("pose.gd")
enum { ROTATION, POSITION, SCALE, MORPH }
## The type of each kind of track.
const TYPES: Array[int] = [
	Animation.TYPE_ROTATION_3D,
	Animation.TYPE_POSITION_3D,
	Animation.TYPE_SCALE_3D,
	Animation.TYPE_BLEND_SHAPE,
]
## Of a value's size: keys that differ by less are only rounded differently.
const ROUNDING := 1e-6
## A key's time has single precision, so a step that falls on it may be just short of it.
const ROUNDED_UP := 1.0 + ROUNDING
## Radians. A straight blend through this angle is within 0.0001 of the arc.
const STRAIGHT := 0.25

var animation: Animation
## Its first frame.
var first: Pose
## For each of [constant TYPES], the track of each bone or morph that moves.
var moving: Array[Dictionary] = [{}, {}, {}, {}]
var is_still := true


## [param bones] has the index of each bone by its name, and [param morphs] by its track's path.
func _init(source: Animation, rest: Pose, bones: Dictionary, morphs: Dictionary) -> void:
	animation = source
	first = rest.copy()
	var tracks: Array[Dictionary] = [{}, {}, {}, {}]
	for track in source.get_track_count():
		var kind := TYPES.find(source.track_get_type(track))
		var path := source.track_get_path(track)
		var target: int = morphs.get(path, bones.get(String(path.get_concatenated_subnames()), -1))
		if kind < 0 or target < 0 or source.track_get_key_count(track) == 0:
			continue
		tracks[kind][target] = track
		if _moves(track):
			moving[kind][target] = track
			is_still = false
	_fill(first, tracks, 0.0)


## Whether two values of a track differ by no more than rounding.
static func same(a: Variant, b: Variant) -> bool:
	return a == b or (not a is float and (a - b).length() <= ROUNDING * b.length())


func sample(seconds: float) -> Pose:
	var pose := first.copy()
	_fill(pose, moving, seconds)
	return pose


## As a set, the seconds between which all of it goes straight: its keys, and more in a wide turn.
func bends() -> Dictionary:
	var found := {0.0: true}
	for kind in TYPES.size():
		for track: int in moving[kind].values():
			var last := 0.0
			for key in animation.track_get_key_count(track):
				var seconds := _single(animation.track_get_key_time(track, key))
				var parts := 1
				if kind == ROTATION and key:
					var from: Quaternion = animation.track_get_key_value(track, key - 1)
					var angle := from.angle_to(animation.track_get_key_value(track, key))
					parts = nearest_po2(ceili(angle / STRAIGHT))
				for part in range(1, parts):
					found[_single(lerpf(last, seconds, float(part) / parts))] = true
				found[seconds] = true
				last = seconds
	return found


static func _single(seconds: float) -> float:
	return Vector2(seconds, 0.0).x


func _fill(pose: Pose, chosen: Array[Dictionary], seconds: float) -> void:
	var turns := pose.turns
	var own := chosen[ROTATION]
	for bone: int in own:
		turns[bone] = animation.rotation_track_interpolate(own[bone], seconds)
	own = chosen[POSITION]
	for bone: int in own:
		pose.places[bone] = animation.position_track_interpolate(own[bone], seconds)
	own = chosen[SCALE]
	for bone: int in own:
		pose.sizes[bone] = animation.scale_track_interpolate(own[bone], seconds)
	own = chosen[MORPH]
	for morph: int in own:
		pose.morphs[morph] = animation.blend_shape_track_interpolate(own[morph], seconds)


func _moves(track: int) -> bool:
	var start: Variant = animation.track_get_key_value(track, 0)
	for key in range(1, animation.track_get_key_count(track)):
		if not same(animation.track_get_key_value(track, key), start):
			return true
	return false
