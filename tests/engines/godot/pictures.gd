extends SceneTree
## Draws the swatches as they were built, tinted red, and built in red, one below the other.


func _initialize() -> void:
	var camera := Camera3D.new()
	camera.projection = Camera3D.PROJECTION_ORTHOGONAL
	camera.size = 3.0
	camera.position = Vector3(0, -0.5, 5)
	root.add_child(camera)
	for row in 3:
		var folder := "red" if row == 2 else "swatches"
		var shown: Node3D = load("res://deep/er/%s/swatches.tscn" % folder).instantiate()
		shown.position.y = -row
		root.add_child(shown)
		if row == 1:
			shown.tint = Color(OS.get_cmdline_user_args()[0])
	for frame in 3:
		await RenderingServer.frame_post_draw
	root.get_texture().get_image().save_png("res://.picture.png")
	quit()
