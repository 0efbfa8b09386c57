extends SceneTree
## Uses the exports as a game does, with real frames, and writes down what it sees.

const Character := preload("res://deep/er/runner/npckit/character.gd")


func _initialize() -> void:
	var seen := {}
	var runner: Character = load("res://deep/er/runner/runner.tscn").instantiate()
	runner.speed = 0.8  # before it is in the scene
	root.add_child(runner)
	await create_timer(0.1).timeout
	seen.state_unaided = runner.state

	runner.stepping = Character.Stepping.MANUAL
	runner.obeys_controller = false
	runner.position = Vector3(3, 0, 1)
	runner.rotation.y = 1.0
	runner.play("Attack", 0.0)
	runner.step(0.2)
	await process_frame
	await process_frame
	for socket: String in ["grip", "carry"]:
		var placed := runner.get_socket(socket).global_transform
		seen[socket] = [placed.basis.x, placed.basis.y, placed.basis.z, placed.origin].map(
			func(v: Vector3) -> Array: return [v.x, v.y, v.z]
		)

	var heard: Array[Vector3] = []
	var grip := runner.get_socket("grip")
	runner.event_fired.connect(
		func(_e: String, _c: String, _f: bool, _d: Dictionary) -> void:
			heard.append(grip.global_position)
	)
	runner.play("Attack", 0.0)
	runner.step(0.9 * runner.clips.Attack.duration)
	await process_frame
	await process_frame
	seen.socket_lag = heard[0].distance_to(grip.global_position)

	var swatches: Node = load("res://deep/er/swatches/swatches.tscn").instantiate()
	var cloth: MeshInstance3D = swatches.find_child("cloth0")
	seen.gi_mode = cloth.gi_mode
	seen.mipmaps = cloth.get_active_material(0).albedo_texture.get_image().has_mipmaps()
	swatches.free()

	var odd: Node = load("res://deep/er/oddity/Armature.tscn").instantiate()
	root.add_child(odd)
	var player: AnimationPlayer = odd.get_node("Model/AnimationPlayer")
	seen.loops = {}
	for clip: String in odd.clips:
		seen.loops[clip] = player.get_animation(odd.clips[clip].animations[0]).loop_mode
	odd.play("spline-loop", 0.0)
	odd.step(0.25)
	var blob: Node = load("res://deep/er/blob/blob.tscn").instantiate()
	root.add_child(blob)
	blob.play("Swell")
	blob.step(0.5)
	seen.morphs = [
		odd.find_children("Hips*", "MeshInstance3D")[0].get_blend_shape_value(0),
		blob.find_child("Blob").get_blend_shape_value(0),
	]

	seen.captions = {}
	for folder: String in ["runner", "hostile", "swatches"]:
		var review: Node = load("res://deep/er/%s/review.tscn" % folder).instantiate()
		root.add_child(review)
		await process_frame
		seen.captions[folder] = review.find_children("*", "Label3D", true, false).map(
			func(label: Label3D) -> String: return label.text
		)
		review.free()
	FileAccess.open("res://.seen", FileAccess.WRITE).store_string(JSON.stringify(seen))
	quit()
