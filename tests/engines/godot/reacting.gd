extends SceneTree
## Uses the exported helper as a game would, and writes what it saw for the tests to judge.

const Reactions := preload("res://deep/libraries/npckit/reactions.gd")
const MODEL := "res://brute.glb"
const EXPORTED := "res://cast/brute.tscn"
const LIBRARY := "res://deep/libraries/models/brute.tres"
const HIT := 1
const IDLE := 3
const STILL := 4
const DT := 1.0 / 50


func _initialize() -> void:
	await process_frame
	var job: Array = JSON.parse_string(FileAccess.get_file_as_string("res://.job"))
	var seen := {"poses": job.map(poses)}
	for each: String in ["checks", "undisturbed", "sharing", "hitting", "controlled", "freeing"]:
		seen[each] = await call(each)
	seen.unaided = await unaided()
	FileAccess.open("res://.seen", FileAccess.WRITE).store_string(JSON.stringify(seen))
	quit()


func spawn(path: String) -> Node:
	var node: Node = load(path).instantiate()
	if "stepping" in node:
		node.stepping = 2
	for player: AnimationPlayer in node.find_children("*", "AnimationPlayer"):
		if not node.get("clips"):
			player.callback_mode_process = AnimationMixer.ANIMATION_CALLBACK_MODE_PROCESS_MANUAL
	root.add_child(node)
	return node


func player_of(node: Node) -> AnimationPlayer:
	return node.find_children("*", "AnimationPlayer", true, false)[0]


func skeleton_of(node: Node) -> Skeleton3D:
	return node.find_children("*", "Skeleton3D", true, false)[0]


func step(node: Node, delta: float, count := 1) -> void:
	for _each in count:
		if node.get("clips"):
			node.step(delta)
		else:
			player_of(node).advance(delta)


func pose(node: Node) -> Array:
	var skeleton := skeleton_of(node)
	var found: Array = []
	for bone in skeleton.get_bone_count():
		var at := skeleton.get_bone_global_pose(bone)
		var columns := [at.basis.x, at.basis.y, at.basis.z, at.origin]
		found.append(columns.map(func(v: Vector3) -> Array: return [v.x, v.y, v.z]))
	return found


func listen(reactions: Reactions) -> Array:
	var heard := []
	reactions.event_fired.connect(func(e: String, i: int, d: Dictionary) -> void: heard.append([e, i, d]))
	reactions.finished.connect(func(i: int) -> void: heard.append(["finished", i, {}]))
	return heard


func poses(run: Dictionary) -> Dictionary:
	var node := spawn(run.scene)
	if run.moved:
		var holder := Node3D.new()
		holder.name = "Some where"
		node.add_child(holder)
		skeleton_of(node).name = "Bones"
		skeleton_of(node).reparent(holder)
		player_of(node).remove_animation_library("")
	var reactions := Reactions.install(node, load(run.library))
	var seen := {"reason": reactions.reason, "clips": []}
	for index: int in run.indices if reactions.ready else []:
		var frames := []
		reactions.play(index, false, 0.0)
		for _frame in 24:
			step(node, 0.0297)
			if reactions.active == index:
				frames.append({"time": player_of(node).current_animation_position, "pose": pose(node)})
		seen.clips.append(frames)
	node.free()
	return seen


func checks() -> Dictionary:
	var seen := {}
	var changes := {
		"same": func(_s: Skeleton3D, _b: int) -> void: pass,
		"7e-7": turn_rest.bind(7e-7),
		"9e-4": turn_rest.bind(9e-4),
		"1.1e-3": turn_rest.bind(1.1e-3),
		"moved": func(s: Skeleton3D, b: int) -> void: s.set_bone_rest(b, s.get_bone_rest(b).translated(Vector3(0.002, 0, 0))),
		"scaled": func(s: Skeleton3D, b: int) -> void: s.set_bone_rest(b, s.get_bone_rest(b).scaled_local(Vector3(1, 1.002, 1))),
		"renamed": func(s: Skeleton3D, b: int) -> void: s.set_bone_name(b, "skull"),
		"rehung": func(s: Skeleton3D, b: int) -> void: s.set_bone_parent(b, s.find_bone("drone")),
		"extra": func(s: Skeleton3D, b: int) -> void: s.set_bone_parent(s.add_bone("hat"), b),
		"twice": func(s: Skeleton3D, _b: int) -> void: s.add_sibling(s.duplicate()),
		"boneless": func(s: Skeleton3D, _b: int) -> void: s.free(),
	}
	for change: String in changes:
		var node := spawn(MODEL)
		changes[change].call(skeleton_of(node), skeleton_of(node).find_bone("head"))
		var reactions := Reactions.install(node, load(LIBRARY))
		var libraries := player_of(node).get_animation_library_list().size()
		seen[change] = [reactions.reason, reactions.ready, reactions.hit(HIT), libraries == 2]
		node.free()
	seen.nothing = [Reactions.install(null, load(LIBRARY)).reason, false, false, false]
	seen.foreign = [Reactions.install(null, AnimationLibrary.new()).reason, false, false, false]
	return seen


func turn_rest(skeleton: Skeleton3D, bone: int, angle: float) -> void:
	skeleton.set_bone_rest(bone, skeleton.get_bone_rest(bone).rotated_local(Vector3.UP, angle))


## For each case, one that got the library and a twin that did not: just after, and later.
func undisturbed() -> Dictionary:
	var seen := {}
	for case: String in ["playing", "paused", "fading", "exported"]:
		seen[case] = []
		for installs: bool in [true, false]:
			var node := spawn(EXPORTED if case == "exported" else MODEL)
			var player := player_of(node)
			if case == "exported":
				node.play("Attack")
			else:
				player.speed_scale = 0.5
				player.play("Idle")
				step(node, DT, 3)
				player.play("Attack", 1.0 if case == "fading" else 0.0, 3.0)
				player.queue("Idle")
			step(node, DT, 7)
			if case == "paused":
				player.pause()
			if installs:
				assert(Reactions.install(node, load(LIBRARY)).ready)
			await process_frame
			var states := []
			for count: int in [0, 5, 70]:
				step(node, DT, 0 if case == "paused" else count)
				var time := player.current_animation_position if player.assigned_animation else 0.0
				states.append({
					"clip": player.assigned_animation, "time": time, "playing": player.is_playing(),
					"speed": player.get_playing_speed(), "queue": player.get_queue(), "pose": pose(node),
				})
			seen[case].append(states)
			node.free()
	return seen


func sharing() -> Dictionary:
	var source: AnimationLibrary = load(LIBRARY)
	var nodes := [spawn(MODEL), spawn(MODEL)]
	var a := Reactions.install(nodes[0], source)
	var b := Reactions.install(player_of(nodes[1]), source)
	var heard := listen(a)
	a.play(IDLE, true)
	b.play(IDLE)
	for node: Node in nodes:
		step(node, DT, 70)
	var used := nodes.map(func(n: Node) -> Animation: return player_of(n).get_animation(player_of(nodes[0]).assigned_animation))
	var seen := {
		"active": [a.active, b.active], "heard": heard.duplicate(), "shared": used[0] == used[1],
		"loops": Array(source.get_animation_list()).map(func(n: String) -> int: return source.get_animation(n).loop_mode),
		"same helper": Reactions.install(nodes[0], source) == a,
		"entries": a.entries, "index is int": a.entries[HIT].index is int,
		"lacking": [a.play(0), a.play(-1), a.queue(99), a.hit(HIT, 2), a.active],
	}
	heard.clear()
	a.play(STILL)
	a.queue(HIT)
	a.queue(HIT)
	step(nodes[0], DT, 70)
	seen.queued = heard
	for node: Node in nodes:
		node.free()
	return seen


func hitting() -> Dictionary:
	var node := spawn(MODEL)
	var player := player_of(node)
	var reactions := Reactions.install(node, load(LIBRARY))
	var heard := listen(reactions)
	var cancelled := []
	var cancel := func() -> void: cancelled.append(player.current_animation)
	player.play("Attack")
	player.queue("Attack")
	step(node, DT, 5)
	var began := player.current_animation_position
	var seen := {"rest": pose(node), "refused": [], "active": []}
	reactions.interruptible = false
	seen.refused.append(reactions.hit(HIT, IDLE, cancel))
	reactions.interruptible = true
	reactions.uninterruptible = ["Attack"]
	seen.refused += [reactions.hit(HIT, IDLE, cancel), player.current_animation, cancelled.size()]
	reactions.uninterruptible = []
	seed(7)
	seen.taken = reactions.hit(HIT, IDLE, cancel)
	for _each in 5:
		step(node, DT, 14)
		seen.active.append(reactions.active)
	var drawn := randi()
	seed(7)
	seen.merge({"drew": drawn != randi(), "cancelled": cancelled, "heard": heard.duplicate()})
	heard.clear()
	for _each in 2:
		reactions.hit(HIT)
		step(node, DT, 20)
	seen.again = [player.current_animation_position, heard.duplicate()]
	player.pause()
	seen.paused = reactions.active
	player.play("Attack", 0.2)
	step(node, DT, 20)
	player.seek(began, true)
	seen.merge({"after": pose(node), "left": reactions.active})
	reactions.hit(HIT)
	step(node, DT, 40)
	seen.returned = reactions.active
	node.free()
	return seen


func controlled() -> Dictionary:
	var nodes := [spawn(EXPORTED), spawn(EXPORTED)]
	var reactions := Reactions.install(nodes[0], load(LIBRARY))
	var heard := listen(reactions)
	reactions.uninterruptible = [nodes[0].state]
	var seen := {"refused": reactions.hit(HIT), "moments": []}
	reactions.uninterruptible = []
	reactions.hit(HIT)
	for count: int in [20, 30, 60, 10]:
		if count == 60:
			reactions.hit(HIT, IDLE)
		for node: Node in nodes:
			if count == 10:
				node.trigger("Attack")
			step(node, DT, count)
		var states := nodes.map(func(node: Node) -> String: return node.state)
		seen.moments.append({"active": reactions.active, "states": states, "poses": nodes.map(pose)})
	seen.heard = heard
	for node: Node in nodes:
		node.free()
	return seen


func freeing() -> Array:
	var seen := []
	for path: String in [MODEL, EXPORTED]:
		var node := spawn(path)
		var watched := watch(node)
		var alive := func() -> Array: return watched.map(func(w: WeakRef) -> bool: return w.get_ref() != null)
		var before: Array = alive.call()
		node.free()
		seen.append([before, alive.call()])
	var last := spawn(MODEL)
	var kept := Reactions.install(last, load(LIBRARY))
	var cancel := func() -> void: last.free()
	return seen + [[kept.hit(HIT, IDLE, cancel), kept.ready, kept.active, kept.play(HIT), kept.reason]]


func watch(node: Node) -> Array:
	var reactions := Reactions.install(node, load(LIBRARY))
	reactions.hit(HIT, IDLE)
	step(node, DT, 5)
	var player := player_of(node)
	var library := player.get_animation_library(player.assigned_animation.get_slice("/", 0))
	return [reactions, library, player.get_animation(player.assigned_animation)].map(weakref)


## With Godot's own frames, and installed before the node is in the scene.
func unaided() -> Array:
	var seen := []
	for path: String in [MODEL, EXPORTED]:
		var node: Node = load(path).instantiate()
		var reactions := Reactions.install(node, load(LIBRARY))
		var heard := listen(reactions)
		root.add_child(node)
		reactions.hit(HIT, IDLE)
		for _frame in 50:
			await process_frame
		seen.append([reactions.active, heard])
		node.free()
	return seen
