extends SceneTree
## Draws the signs, lit from the front: as built, and below that through the tint's shader.


func _initialize() -> void:
	RenderingServer.set_default_clear_color(Color.BLACK)
	var camera := Camera3D.new()
	camera.projection = Camera3D.PROJECTION_ORTHOGONAL
	camera.size = 3.0
	camera.position = Vector3(0, -0.5, 5)
	root.add_child(camera)
	root.add_child(DirectionalLight3D.new())
	for row in 2:
		var shown: Node3D = load("res://deep/er/signs/signs.tscn").instantiate()
		shown.position.y = -row
		root.add_child(shown)
		if row == 1:
			shown.tint = Color("#000080")
	for frame in 3:
		await RenderingServer.frame_post_draw
	root.get_texture().get_image().save_png("res://.picture.png")
	quit()
