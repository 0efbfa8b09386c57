extends SpringBoneSimulator3D
## Swings the chains that no clip moves. The scene has their settings.


## Godot 4.6 does not start a chain that was set up outside the tree. Deferred, so that the game
## can place the character first.
func _enter_tree() -> void:
	reset.call_deferred()
