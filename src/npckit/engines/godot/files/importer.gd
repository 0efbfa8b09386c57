@tool
extends EditorScenePostImport
## Mends a model of npckit's as Godot imports it. The game never runs this.
##
## The importer resamples every clip at one rate, and gives embedded textures no mipmaps.

const PATHS := {
	Animation.TYPE_POSITION_3D: "translation",
	Animation.TYPE_ROTATION_3D: "rotation",
	Animation.TYPE_SCALE_3D: "scale",
}
## Seconds. Two keys that are this close are a jump.
const JUMP := 1e-3
## Godot overshoots just before a key, unless that key eases. This much is still a straight line.
const BARELY_EASED := 1.000001

var _root: Dictionary
var _binary: PackedByteArray


func _post_import(scene: Node) -> Object:
	var glb := FileAccess.get_file_as_bytes(get_source_file())
	var end := 20 + glb.decode_u32(12)
	_root = JSON.parse_string(glb.slice(20, end).get_string_from_utf8())
	_binary = glb.slice(end + 8)
	for player: AnimationPlayer in scene.find_children("*", "AnimationPlayer"):
		for clip: Dictionary in _root.animations:
			if player.has_animation(clip.name):
				_restore_keys(player.get_animation(clip.name), clip)
	for part: MeshInstance3D in scene.find_children("*", "MeshInstance3D"):
		for surface in part.mesh.get_surface_count():
			_add_mipmaps(part.mesh.surface_get_material(surface) as BaseMaterial3D)
	return scene


## Gives each bone's track the keys that [param clip] has in the file. Morphs have kept theirs.
func _restore_keys(animation: Animation, clip: Dictionary) -> void:
	var samplers := {}
	for channel: Dictionary in clip.channels:
		var bone: String = _root.nodes[channel.target.node].name
		samplers[[bone, channel.target.path]] = clip.samplers[channel.sampler]
	for track in animation.get_track_count():
		animation.track_set_interpolation_loop_wrap(track, false)  # the end keys hold, as in glTF
		var bone := String(animation.track_get_path(track).get_concatenated_subnames())
		var target := [bone, PATHS.get(animation.track_get_type(track))]
		if target in samplers and not animation.track_is_compressed(track):
			# All at once, as a resource stores them: inserting would merge keys that are close.
			animation.set("tracks/%d/keys" % track, _keys(samplers[target], target[1]))


## For each key: its time, its easing and its value.
func _keys(sampler: Dictionary, path: String) -> PackedFloat32Array:
	var width := 4 if path == "rotation" else 3
	var times := _floats(sampler.input, 1)
	var values := _floats(sampler.output, width)
	var keys := PackedFloat32Array()
	for key in times.size():
		var jumps := key + 1 < times.size() and times[key + 1] - times[key] < JUMP
		keys.append(times[key])
		keys.append(BARELY_EASED if jumps else 1.0)
		keys.append_array(values.slice(key * width, (key + 1) * width))
	return keys


func _floats(index: int, width: int) -> PackedFloat32Array:
	var accessor: Dictionary = _root.accessors[index]
	var view: Dictionary = _root.bufferViews[accessor.bufferView]
	var first: int = view.get("byteOffset", 0) + accessor.get("byteOffset", 0)
	return _binary.slice(first, first + 4 * width * accessor.count).to_float32_array()


func _add_mipmaps(material: BaseMaterial3D) -> void:
	for slot in BaseMaterial3D.TEXTURE_MAX if material else 0:
		var texture := material.get_texture(slot) as ImageTexture
		var image := texture.get_image() if texture else null
		if image and not image.has_mipmaps() and not image.is_compressed():
			image.generate_mipmaps(slot == BaseMaterial3D.TEXTURE_NORMAL)
			texture.set_image(image)
