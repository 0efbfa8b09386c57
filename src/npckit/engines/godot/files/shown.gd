extends RefCounted
## One mesh while it is faded, highlighted or outlined. Twins draw it, and it only casts its shadow.
##
## A faded figure draws its depth first, and then only the colours that lie at that depth. Its props
## and its outline take part in both, so that all fade as one.

const Hull := preload("hull.gd")
const Restyled := preload("restyled.gd")
const SHADER := preload("shown.gdshader")
## On a mesh that has twins, and on those.
const TAKEN := &"_npckit_shown"
const DEPTH_PRIORITY := 1
const COLOR_PRIORITY := 2
## How opaque a texel of a blended material must be to hide what is behind it.
const SOLID := 0.5

static var _shaders := {}

var part: MeshInstance3D

var _layers: int
var _shadow: GeometryInstance3D.ShadowCastingSetting
var _twins: Array[MeshInstance3D] = []
var _figure: Array[Restyled] = []
var _outline: Array[ShaderMaterial] = []


func _init(mesh: MeshInstance3D, values: Dictionary) -> void:
	part = mesh
	_layers = part.layers
	_shadow = part.cast_shadow
	part.set_meta(TAKEN, true)
	var faded: bool = values.alpha < 1.0
	if values.alpha == 0.0:
		part.layers = 0
	elif _shadow != GeometryInstance3D.SHADOW_CASTING_SETTING_SHADOWS_ONLY:
		if faded or values.highlight > 0.0:
			_add_figure(faded)
		if values.outline.a > 0.0:
			_add_outline(faded)
		follow()


## Gives the twins the display's [param values], for a figure of [param height] metres.
func paint(values: Dictionary, height: float) -> void:
	for each in _figure:
		each.paint(values.alpha, values.highlight)
	for each in _outline:
		each.set_shader_parameter(&"color", Color(values.outline, values.alpha))
		each.set_shader_parameter(&"height", height)


## Gives the twins the weights of the mesh's morphs.
func follow() -> void:
	for twin in _twins:
		for shape in twin.get_blend_shape_count():
			twin.set_blend_shape_value(shape, part.get_blend_shape_value(shape))


## Leaves the mesh as it was.
func restore() -> void:
	if not is_instance_valid(part):
		return
	part.layers = _layers
	part.cast_shadow = _shadow
	part.remove_meta(TAKEN)
	for twin in _twins:
		twin.free()


func _add_figure(faded: bool) -> void:
	var twin := _twin(part.mesh)
	for surface in part.mesh.get_surface_count():
		var source := part.get_active_material(surface)
		_figure.append(Restyled.new(source, faded))
		var material := _figure[-1].material
		if faded:
			material.render_priority = COLOR_PRIORITY
			var sides := "DOUBLE_SIDED" if Restyled.is_double_sided(source) else "ONE_SIDED"
			material.next_pass = _pass(source, [sides, "DEPTH"], DEPTH_PRIORITY)
		_wear(twin, surface, material)
	if _shadow == GeometryInstance3D.SHADOW_CASTING_SETTING_OFF:
		part.layers = 0
	else:
		part.cast_shadow = GeometryInstance3D.SHADOW_CASTING_SETTING_SHADOWS_ONLY


func _add_outline(faded: bool) -> void:
	var hull := Hull.of(part.mesh)
	if hull == null:
		return
	var twin := _twin(hull)
	for surface in hull.get_surface_count():
		var source := part.get_active_material(surface)
		var material := _pass(source, ["HULL", "FADED" if faded else "OPAQUE"], COLOR_PRIORITY)
		_outline.append(material)
		if faded:
			material.next_pass = _pass(source, ["HULL", "DEPTH"], DEPTH_PRIORITY)
			_outline.append(material.next_pass)
		_wear(twin, surface, material)


func _twin(mesh: Mesh) -> MeshInstance3D:
	var twin := MeshInstance3D.new()
	twin.set_meta(TAKEN, [])
	twin.mesh = mesh
	twin.skin = part.skin
	var path := part.skeleton
	twin.skeleton = path if path.is_empty() or path.is_absolute() else NodePath("../%s" % path)
	twin.layers = _layers
	twin.cast_shadow = GeometryInstance3D.SHADOW_CASTING_SETTING_OFF
	for property: StringName in [&"custom_aabb", &"extra_cull_margin", &"lod_bias", &"gi_mode"]:
		twin.set(property, part.get(property))
	part.add_child(twin, false, Node.INTERNAL_MODE_BACK)
	_twins.append(twin)
	return twin


## Godot prints an error if a material is freed before its instance, and metadata goes last.
static func _wear(twin: MeshInstance3D, surface: int, material: Material) -> void:
	twin.set_surface_override_material(surface, material)
	twin.get_meta(TAKEN).append(material)


## Makes a material of shown.gdshader, which has the holes that [param source] has.
static func _pass(source: Material, features: Array[String], priority: int) -> ShaderMaterial:
	var defines := "#define %s\n" % "\n#define ".join(features)
	if defines not in _shaders:
		_shaders[defines] = Shader.new()
		_shaders[defines].code = defines + SHADER.code
	var material := ShaderMaterial.new()
	material.shader = _shaders[defines]
	material.render_priority = priority
	if Restyled.has_holes(source):
		var prefix := "shader_parameter/" if source is ShaderMaterial else ""
		for property: String in ["albedo_color", "albedo_texture", "uv1_scale", "uv1_offset"]:
			material.set_shader_parameter(property, source.get(prefix + property))
		var least: Variant = source.get(prefix + "alpha_scissor_threshold")
		material.set_shader_parameter(&"solid", least if least else SOLID)
	return material
