extends SceneTree
## Runs the job of godot_characters.py, in whole frames. The two sides take turns, so that a busy
## machine slows both alike. For each case it prints their seconds of processor time in each turn.

const SETTLING := 30

var _job: Dictionary
var _sides: Array[Node] = [Node.new(), Node.new()]
var _driven: Array[Array] = [[], []]
var _frame := 0


func _initialize() -> void:
	_job = JSON.parse_string(OS.get_cmdline_user_args()[0])
	for side in 2:
		root.add_child(_sides[side])
		var scene: PackedScene = load(_job.scenes[side])
		for index in int(_job.count):
			var node := scene.instantiate()
			_driven[side].append(node if side else _tree_for(node))
			_sides[side].add_child(node)
	for case: Array in _job.cases:
		var turns: Array[Array] = []
		for turn in 1 + int(_job.turns):
			var frames: int = _job.frames if turn else SETTLING
			turns.append([await _run(0, frames, case), await _run(1, frames, case)])
		print("seconds ", JSON.stringify(turns.slice(1)))
	quit()


## A case is a speed, and the share of that by which it sways.
func _run(side: int, frames: int, case: Array) -> float:
	var property := &"speed" if side else &"parameters/blend_position"
	var all := _driven[side]
	var speed: float = case[0]
	var sway: float = case[0] * case[1]
	_sides[side].process_mode = Node.PROCESS_MODE_INHERIT
	_sides[1 - side].process_mode = Node.PROCESS_MODE_DISABLED
	var started := _clock()
	for frame in frames:
		_frame += 1
		for index in all.size():
			all[index].set(property, maxf(speed + sway * sin(_frame / 120.0 + index), 0.0))
		await process_frame
	return _clock() - started


## Gives a model an AnimationTree that blends the job's clips by their paces.
func _tree_for(model: Node) -> AnimationTree:
	var space := AnimationNodeBlendSpace1D.new()
	space.max_space = 100.0
	for clip: String in _job.clips:
		var node := AnimationNodeAnimation.new()
		node.animation = clip
		space.add_blend_point(node, _job.clips[clip])
		model.get_node(^"AnimationPlayer").get_animation(clip).loop_mode = Animation.LOOP_LINEAR
	var tree := AnimationTree.new()
	tree.tree_root = space
	tree.anim_player = ^"../AnimationPlayer"
	model.add_child(tree)
	return tree


## The main thread's processor time where Linux tells it, and otherwise the clock.
func _clock() -> float:
	var file := FileAccess.open("/proc/self/schedstat", FileAccess.READ)
	return file.get_line().get_slice(" ", 0).to_int() / 1e9 if file else Time.get_ticks_usec() / 1e6
