@tool
extends Node
## Says once that this Godot is too old. Every Godot 4 can read this script, if no other.

const LEAST := [4, 6]


func _enter_tree() -> void:
	if not is_supported() and not Engine.has_meta("npckit_too_old"):
		Engine.set_meta("npckit_too_old", true)
		var message := "npckit's characters need Godot %d.%d or newer, and this is %s"
		push_error(message % [LEAST[0], LEAST[1], Engine.get_version_info().string])


static func is_supported() -> bool:
	var version := Engine.get_version_info()
	return [version.major, version.minor] >= LEAST
