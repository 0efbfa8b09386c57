@tool
extends Node
## Gives the model beside this node a colour of its own, in the editor and in the game.

## It has changed the model's materials.
signal changed

const SHADER := preload("tint.gdshader")
## What the shader takes over from an imported material, by the name that both use.
const KEPT: Array[StringName] = [
	&"albedo_color", &"albedo_texture", &"alpha_scissor_threshold", &"metallic", &"roughness",
	&"metallic_texture", &"roughness_texture", &"ao_texture", &"normal_texture", &"normal_scale",
	&"emission", &"emission_energy_multiplier", &"emission_texture", &"uv1_scale", &"uv1_offset",
]

static var _shaders: Dictionary = {}

## The clothing's colour. With no masks it multiplies the whole model. Alpha 0 is no tint.
@export var color := Color.TRANSPARENT:
	set(value):
		color = value
		if is_node_ready():
			_apply()
			changed.emit()
## By the name of an imported material: the shader's `mask`, `in_texture` and `mask_on_uv2`.
@export var masks: Dictionary = {}

var _own: Dictionary = {}


func _ready() -> void:
	_apply()
	changed.emit()


func _apply() -> void:
	var model := get_node(^"../Model")
	for part: MeshInstance3D in model.find_children("*", "MeshInstance3D"):
		if part.owner != model:
			continue
		for surface in part.mesh.get_surface_count():
			var source := part.mesh.surface_get_material(surface) as BaseMaterial3D
			if source and (masks.is_empty() or masks.has(source.resource_name)):
				part.set_surface_override_material(surface, _tinted(source) if color.a else null)


func _tinted(source: BaseMaterial3D) -> Material:
	if not _own.has(source):
		_own[source] = source.duplicate() if masks.is_empty() else _masked(source)
	var material: Material = _own[source]
	if masks.is_empty():
		material.set(&"albedo_color", source.albedo_color * Color(color, 1.0))
	else:
		(material as ShaderMaterial).set_shader_parameter(&"tint", color)
	return material


func _masked(source: BaseMaterial3D) -> ShaderMaterial:
	var cut_out := source.transparency == BaseMaterial3D.TRANSPARENCY_ALPHA_SCISSOR
	var features := {
		"DOUBLE_SIDED": source.cull_mode == BaseMaterial3D.CULL_DISABLED,
		"UNLIT": source.shading_mode == BaseMaterial3D.SHADING_MODE_UNSHADED,
		"CUT_OUT": cut_out,
		"BLENDED": source.transparency != BaseMaterial3D.TRANSPARENCY_DISABLED and not cut_out,
		"NEAREST": source.texture_filter % 2 == 0,
		"CLAMPED": not source.texture_repeat,
		"GLOW_MULTIPLIED": source.emission_operator == BaseMaterial3D.EMISSION_OP_MULTIPLY,
		"NORMAL_MAPPED": source.normal_enabled,
	}
	var defines := ""
	for feature: String in features:
		if features[feature]:
			defines += "#define %s\n" % feature
	if not _shaders.has(defines):
		_shaders[defines] = Shader.new()
		_shaders[defines].code = defines + SHADER.code
	var material := ShaderMaterial.new()
	material.shader = _shaders[defines]
	for property in KEPT:
		material.set_shader_parameter(property, source.get(property))
	var mask: Dictionary = masks[source.resource_name]
	for parameter: String in mask:
		material.set_shader_parameter(parameter, mask[parameter])
	return material
