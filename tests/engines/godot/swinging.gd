extends SceneTree
## Carries each character sideways, stops, and records where the end of its chain is in each frame.

const FRAMES := 360

var _places := {}
var _seen := {}


func _initialize() -> void:
	await process_frame
	var cast: Array[Node3D] = []
	for id: String in ["old", "new", "blocked", "caped"]:
		var npc: Node3D = load("res://%s.tscn" % id).instantiate()
		root.add_child(npc)
		cast.append(npc)
		npc.ik.set_weight(1.0)
		var skeleton: Skeleton3D = npc.get_skeleton()
		var bone := skeleton.find_bone("cape2" if id == "caped" else "tip")
		skeleton.skeleton_updated.connect(_note.bind(id, skeleton, bone))
		var modifiers := skeleton.find_children("*", "SkeletonModifier3D", false, false)
		_seen[id] = {"places": [], "order": modifiers.map(func(n: Node) -> String: return n.name)}
	for frame in FRAMES:
		for npc in cast:
			npc.position.x += 0.03 if frame >= 60 and frame < 90 else 0.0
		await process_frame
		for id: String in _places:
			_seen[id].places.append(_places[id])
	FileAccess.open("res://.seen", FileAccess.WRITE).store_string(JSON.stringify(_seen))
	quit()


func _note(id: String, skeleton: Skeleton3D, bone: int) -> void:
	var at := skeleton.get_bone_global_pose(bone).origin
	_places[id] = [at.x, at.y, at.z]
