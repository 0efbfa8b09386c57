extends SceneTree
## A character in a body, on a floor, stepping itself as in a game. It prints what it saw, as JSON.

var _seen := {}


func _initialize() -> void:
	var ground := _box(StaticBody3D.new(), root, Vector3(9, 1, 9), -0.7)
	_box(StaticBody3D.new(), root, Vector3(9, 0.1, 9), 0.15).collision_layer = 2
	# Its own shapes are low and wide, so that the rays of its feet meet them first.
	var body := _box(CharacterBody3D.new(), ground, Vector3(2, 0.1, 2), 0.3)
	var npc: Node3D = load("res://biped.tscn").instantiate()
	npc.ik.set_ground(1)
	body.add_child(npc)
	_box(StaticBody3D.new(), npc, Vector3(2, 0.1, 2), 0.1)
	var grip: Node3D = npc.get_socket("grip")
	var skeleton: Skeleton3D = npc.get_skeleton()
	var foot := skeleton.find_bone("foot_l")
	var note_ankle := func() -> void:
		_seen.ankle = (skeleton.global_transform * skeleton.get_bone_global_pose(foot)).origin.y
	skeleton.skeleton_updated.connect(note_ankle)
	await _frames(40)
	_seen.on_layer_1 = [_seen.ankle, grip.global_position.y]
	npc.stepping = npc.Stepping.PHYSICS
	npc.ik.set_ground(3)
	await _frames(40)
	_seen.on_both = [_seen.ankle, grip.global_position.y]
	npc.state_entered.connect(func(_state: String) -> void: _seen.heard = grip.global_position.y)
	npc.speed = 0.001
	await _frames(2)
	npc.stepping = npc.Stepping.MANUAL
	await _frames(5)
	_seen.paused = _seen.ankle
	npc.ik.set_ground(null)
	npc.step(0.0)
	await _frames(2)
	_seen.on_none = _seen.ankle
	var ik: WeakRef = weakref(npc.ik)
	body.free()
	_seen.freed = ik.get_ref() == null
	print(JSON.stringify(_seen))
	quit()


func _frames(count: int) -> void:
	for frame in count:
		await process_frame


func _box(body: PhysicsBody3D, parent: Node, size: Vector3, height: float) -> PhysicsBody3D:
	var shape := CollisionShape3D.new()
	shape.shape = BoxShape3D.new()
	shape.shape.size = size
	shape.position.y = height
	body.add_child(shape)
	parent.add_child(body)
	return body
