extends RefCounted
## Shows tracks through the AnimationTree, and keeps blended soles out of the ground.

const Poses := preload("poses.gd")
const Track := preload("track.gd")
## Seconds short of its end at which a looping clip is held, since Godot would wrap it there.
const SHORT_OF_END := 1e-5
## Of the height, for a blend in which no clip counts: an even one is lifted by half of it at most.
const MOST_LIFT := 0.5

var _tree: AnimationTree
var _playback: AnimationNodeStateMachinePlayback
var _model: Node3D
var _skeleton: Skeleton3D
## The vertices that can be lowest, each as [bone, point in its space, weight] for all its bones.
var _soles: Array[Array] = []
var _most_lift: float
## Where the tree cannot fade, the pose that was showing fades out instead.
var _frozen: Array[Array] = []


func _init(tree: AnimationTree, model: Node3D, skeleton: Skeleton3D, data: Dictionary) -> void:
	_tree = tree
	_playback = tree.get(&"parameters/playback")
	_model = model
	_skeleton = skeleton
	_most_lift = MOST_LIFT * data.height
	for vertex: Array in data.soles:
		var links: Array = []
		for link: Dictionary in vertex:
			var point := Vector3(link.point[0], link.point[1], link.point[2])
			links.append([skeleton.find_bone(link.bone), point, link.weight])
		_soles.append(links)
	_tree.active = true
	_tree.advance(0.0)


## Goes over to the newest of [param tracks].
func enter(tracks: Array[Track]) -> void:
	var track := tracks[-1]
	var machine := _tree.tree_root as AnimationNodeStateMachine
	var from := _playback.get_current_node()
	var fades := track.fade > 0.0 and tracks.size() > 1
	_frozen.clear()
	# The tree can neither fade a state into itself nor break into a fade without a jump.
	if fades and tracks.size() == 2 and machine.has_transition(from, track.node):
		_playback.travel(track.node)
		_playback.next()
	else:
		if fades and _skeleton:
			_frozen = Poses.of(_skeleton)
		_playback.start(track.node)
	_tree.advance(0.0)


## Poses the skeleton, [param delta] seconds after the last call.
func show(tracks: Array[Track], delta: float) -> void:
	var newest := tracks[-1]
	var faded := smoothstep(0.0, newest.fade, newest.age) if tracks.size() > 1 else 1.0
	var ground := 0.0
	var heaviest := 0.0
	for order in range(maxi(tracks.size() - 2, 0), tracks.size()):
		var track := tracks[order]
		var share := faded if track == newest else 1.0 - faded
		_seek(track)
		for index in track.clips.size():
			var weight := share * track.weights[index]
			heaviest = maxf(heaviest, weight)
			ground += weight * _floor_of(track.clips[index], track.phases[index])
	_tree.advance(delta)

	if faded >= 1.0:
		_frozen.clear()
	if not _frozen.is_empty():
		Poses.blend(_skeleton, _frozen, Poses.of(_skeleton), faded)
	var most := (1.0 - heaviest) * _most_lift
	_model.position.y = clampf(ground - _lowest(), 0.0, most) if most > 0.0 else 0.0


func _seek(track: Track) -> void:
	var below := 0.0
	for index in track.clips.size():
		var clip := track.clips[index]
		var last := maxf(clip.duration - SHORT_OF_END if clip.loop else clip.duration, 0.0)
		var time := minf(track.phases[index] * clip.duration, last)
		var count: int = clip.animations.size()
		if count > 1:
			var piece := mini(floori(time / clip.duration * count), count - 1)
			time = maxf(time - piece * clip.duration / count, 0.0)
			_tree.set("parameters/%s/clip_%d/transition_request" % [track.node, index], str(piece))
		_tree.set("parameters/%s/seek_%d/seek_request" % [track.node, index], time)
		below += track.weights[index]
		if index:
			var amount := track.weights[index] / below if below > 0.0 else 1.0
			_tree.set("parameters/%s/blend_%d/blend_amount" % [track.node, index], amount)


## How low the clip's own soles are at [param phase]; a blend is lifted no higher than its clips.
func _floor_of(clip: Dictionary, phase: float) -> float:
	var floors: Array = clip.floors
	var at := phase * (floors.size() - 1)
	return lerpf(floors[floori(at)], floors[ceili(at)], at - floorf(at))


func _lowest() -> float:
	var lowest := INF
	for links in _soles:
		var height := 0.0
		for link: Array in links:
			var point: Vector3 = link[1]
			height += (_skeleton.get_bone_global_pose(link[0]) * point).y * link[2]
		lowest = minf(lowest, height)
	return lowest
