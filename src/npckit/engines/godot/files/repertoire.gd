extends RefCounted
## What all instances of one character share: its clips, gaits and masks, each made on first use.

const Clip := preload("clip.gd")
const Feed := preload("feed.gd")
const Gait := preload("gait.gd")
const Pose := preload("pose.gd")
const Reel := preload("reel.gd")
const Repertoire := preload("repertoire.gd")
const Soles := preload("soles.gd")
const PATHS: Array[String] = ["rotation", "translation", "scale"]

var data: Dictionary
var rest := Pose.new()
## The bone of each of the description's joints.
var bones := PackedInt32Array()
## The index in a pose of each morph that a clip keys, by the path of its track.
var morphs := {}
## The bones with no parent.
var roots := PackedInt32Array()
var soles: Soles
## The bones that twist and lean, and in the space of each the axes of the two.
var waist := PackedInt32Array()
var ups := PackedVector3Array()
var leans := PackedVector3Array()

var _animations := {}
var _bones_by_name := {}
var _clips := {}
var _feeds := {}
var _gaits := {}


## The one for [param description], whose imported scene is [param model].
static func of(description: JSON, model: Node, skeleton: Skeleton3D) -> Repertoire:
	var known: Repertoire
	if description.has_meta(&"_repertoire"):
		known = description.get_meta(&"_repertoire")
	if known == null or not is_same(known.data, description.data):
		known = Repertoire.new(description.data, model.get_node(^"AnimationPlayer"), skeleton)
		description.set_meta(&"_repertoire", known)
	return known


func _init(description: Dictionary, player: AnimationPlayer, skeleton: Skeleton3D) -> void:
	data = description
	rest.turns.resize(data.joints.size())
	rest.places.resize(data.joints.size())
	rest.sizes.resize(data.joints.size())
	for joint: Dictionary in data.joints:
		var bone := skeleton.find_bone(joint.bone)
		var at: Array = joint.rest
		bones.append(bone)
		_bones_by_name[joint.bone] = bone
		rest.turns[bone] = Quaternion(at[0], at[1], at[2], at[3]).normalized()
		rest.places[bone] = Vector3(at[4], at[5], at[6])
		rest.sizes[bone] = Vector3(at[7], at[8], at[9])
	roots = skeleton.get_parentless_bones() if skeleton else roots
	for path in PATHS:
		var live := PackedInt32Array()
		for joint: int in data.live[path]:
			live.append(bones[joint])
		rest.live.append(live)
	soles = Soles.new(data.soles, bones)
	for joint: Dictionary in data.waist:
		waist.append(bones[joint.joint])
		ups.append(Vector3(joint.up[0], joint.up[1], joint.up[2]))
		leans.append(Vector3(joint.lean[0], joint.lean[1], joint.lean[2]))
	for id in player.get_animation_library(&"").get_animation_list():
		var animation := player.get_animation(id)
		_animations[String(id)] = animation
		for track in animation.get_track_count():
			var path := animation.track_get_path(track)
			if animation.track_get_type(track) == Animation.TYPE_BLEND_SHAPE and path not in morphs:
				morphs[path] = morphs.size()
	rest.morphs.resize(morphs.size())
	rest.morphs.fill(0.0)


## A clip or a copy of one.
func clip(id: String) -> Clip:
	if id not in _clips:
		var facts: Dictionary = data.clips[id] if id in data.clips else data.copies[id]
		var reels: Array[Reel] = []
		for piece: String in facts.animations:
			reels.append(Reel.new(_animations[piece], rest, _bones_by_name, morphs))
		_clips[id] = Clip.new(id, facts, reels)
	return _clips[id]


## The feed of one clip, or of its blend with [param fast]. Null if they must be mixed in full.
func feed(slow: Clip, fast: Clip) -> Feed:
	var key := [slow, fast]
	if key not in _feeds:
		var lifts: Array = data.lifts.get(slow.id, {}).get(fast.id, []) if fast else []
		var other := fast if fast else slow
		var made: Feed
		var in_step := not lifts.is_empty() and is_equal_approx(slow.duration, other.duration)
		if slow.reels.size() == 1 and (in_step or not fast):
			made = Feed.new(slow.reels[0], other.reels[0], slow.duration, lifts, roots)
		_feeds[key] = made if made and made.works else null
	return _feeds[key]


## The Clip or the Gait of a controller's state.
func move(state: Dictionary) -> RefCounted:
	if state.gait == null:
		return clip(state.clip)
	if state.gait not in _gaits:
		_gaits[state.gait] = Gait.new(state.gait, clip)
	return _gaits[state.gait]


## A layer's mask from a weight for each joint, less what [param played] leaves alone.
func mask(weights: Array, played: Clip) -> Array[Dictionary]:
	var made: Array[Dictionary] = [{}, {}, {}]
	for kind in PATHS.size():
		var keyed: Dictionary = played.facts.keyed if played.facts.layer else data.live
		for joint: int in keyed[PATHS[kind]]:
			if weights[joint] > 0.0:
				made[kind][bones[joint]] = weights[joint]
	return made


## A weight for each joint, from what a game gives as a mask; or a String that says what is wrong.
func weights_of(given: Variant) -> Variant:
	var weights: Array = []
	weights.resize(bones.size())
	weights.fill(1.0 if given == null else 0.0)
	if not (given == null or given is Dictionary or given is Array or given is PackedStringArray):
		given = [given]
	var marked: Array[Array] = []
	for part: Variant in given if given else []:
		var joints: Variant = _joints_of(str(part))
		var weight: Variant = given[part] if given is Dictionary else 1.0
		if joints == null:
			var names: Array = data.joints.map(func(each: Dictionary) -> String: return each.name)
			return 'there is no joint or part "%s"; there are %s' % [part, data.parts.keys() + names]
		if not ((weight is float or weight is int) and weight >= 0 and weight <= 1):
			return 'the weight of "%s" must be from 0 to 1' % part
		marked.append([-joints.size(), marked.size(), joints, float(weight)])
	marked.sort()  # a weight further out overrides one further in
	for each in marked:
		for joint: int in each[2]:
			weights[joint] = each[3]
	return weights


## The pose whose difference from [param played] is added: its first, or for a still one the rest.
func base_of(played: Clip) -> Pose:
	var still := played.reels.all(func(reel: Reel) -> bool: return reel.is_still)
	return rest if still else played.reels[0].first


## A joint and all below it, or else the joints of a part of the body, or else null.
func _joints_of(part: String) -> Variant:
	var found := {}
	for joint: int in data.joints.size():
		if data.joints[joint].name == part or int(data.joints[joint].parent) in found:
			found[joint] = true
	return found.keys() if found else data.parts.get(part)
