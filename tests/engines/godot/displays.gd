extends SceneTree
## Saves a picture of one character in each display state of the job.

var job: Dictionary = JSON.parse_string(FileAccess.get_file_as_string("res://.job"))


func _initialize() -> void:
	RenderingServer.set_default_clear_color(Color(0.1, 0.3, 0.9))
	var camera := Camera3D.new()
	var light := DirectionalLight3D.new()
	camera.fov = 30
	camera.position = Vector3(0, 0.9, 4.4)
	light.light_energy = 0.4
	light.rotation.x = -0.4
	root.add_child(camera)
	root.add_child(light)
	var npc := made()
	await save("bare")
	npc.attach("hand_r", job.prop)
	for shot: Array in job.shots:
		npc.set_display(shot[1])
		await save(shot[0])
	npc.set_display({"alpha": 0.5, "highlight": 1})
	npc.position.x = 50
	made()
	await save("neighbour")
	quit()


func made() -> Node3D:
	var npc: Node3D = load(job.scene).instantiate()
	npc.stepping = npc.Stepping.MANUAL
	npc.rotation.y = 0.9
	root.add_child(npc)
	return npc


func save(shot: String) -> void:
	for frame in 2:
		await RenderingServer.frame_post_draw
	root.get_texture().get_image().save_png("res://.%s.png" % shot)
