extends RefCounted
## One imported Animation, with its tracks sorted so that only those that move are ever sampled.

const Pose := preload("pose.gd")
const Reel := preload("reel.gd")
## The kinds of track, in the order of [member tracks].
const TYPES: Array[int] = [
	Animation.TYPE_ROTATION_3D,
	Animation.TYPE_POSITION_3D,
	Animation.TYPE_SCALE_3D,
	Animation.TYPE_BLEND_SHAPE,
]
## Of a value's size: keys that differ by less are only rounded differently.
const ROUNDING := 1e-6

var animation: Animation
## Its first frame.
var first: Pose
## For each of [constant TYPES], the track of each bone or morph: of all, and of those that move.
var tracks: Array[Dictionary] = [{}, {}, {}, {}]
var moving: Array[Dictionary] = [{}, {}, {}, {}]
var is_still := true


## [param bones] has the index of each bone by its name, and [param morphs] by its track's path.
func _init(source: Animation, rest: Pose, bones: Dictionary, morphs: Dictionary) -> void:
	animation = source
	first = rest.copy()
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


## Whether [param track] has the very keys of the track [param twin] of [param other].
func shares(track: int, other: Reel, twin: int) -> bool:
	var keys: Variant = animation.get("tracks/%d/keys" % track)
	return other == self or (keys != null and keys == other.animation.get("tracks/%d/keys" % twin))


func _fill(pose: Pose, chosen: Array[Dictionary], seconds: float) -> void:
	var turns := pose.turns
	var own := chosen[0]
	for bone: int in own:
		turns[bone] = animation.rotation_track_interpolate(own[bone], seconds)
	for bone: int in chosen[1]:
		pose.places[bone] = animation.position_track_interpolate(chosen[1][bone], seconds)
	for bone: int in chosen[2]:
		pose.sizes[bone] = animation.scale_track_interpolate(chosen[2][bone], seconds)
	for morph: int in chosen[3]:
		pose.morphs[morph] = animation.blend_shape_track_interpolate(chosen[3][morph], seconds)


func _moves(track: int) -> bool:
	var start: Variant = animation.track_get_key_value(track, 0)
	for key in range(1, animation.track_get_key_count(track)):
		if not same(animation.track_get_key_value(track, key), start):
			return true
	return false
