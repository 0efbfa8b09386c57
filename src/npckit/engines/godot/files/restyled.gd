extends RefCounted
## A copy of a material that can be faded and highlighted. A shader's code is wrapped for that.

## A full highlight doubles the light and adds this, in linear RGB, which shows on black too.
const GLOW := Color(0.1, 0.07, 0.02)
const OPAQUE := &"_npckit_opaque"
const UNIFORMS := """
uniform float npckit_alpha;
uniform float npckit_gain;
uniform vec3 npckit_glow : source_color;
"""
## The Compatibility renderer takes colours as sRGB.
const LIT := """
ALBEDO *= OUTPUT_IS_SRGB ? pow(npckit_gain, 1.0 / 2.2) : npckit_gain;
EMISSION += npckit_glow;
"""

## By their code.
static var _shaders := {}

var material: Material

var _source: Material


func _init(source: Material, faded: bool) -> void:
	_source = source if source else StandardMaterial3D.new()
	material = _source.duplicate()
	if material is ShaderMaterial and material.shader:
		material.shader = _wrapped(material.shader.code, faded)
	elif material is BaseMaterial3D and faded:
		if not has_holes(material):
			material.albedo_texture = _opaque(material.albedo_texture)
		material.transparency = BaseMaterial3D.TRANSPARENCY_ALPHA
		material.depth_draw_mode = BaseMaterial3D.DEPTH_DRAW_DISABLED


## Tells whether the alpha of its colour counts.
static func has_holes(source: Material) -> bool:
	if source is ShaderMaterial:
		return _has_feature(source, "BLENDED") or _has_feature(source, "CUT_OUT")
	return source is BaseMaterial3D and source.transparency != BaseMaterial3D.TRANSPARENCY_DISABLED


static func is_double_sided(source: Material) -> bool:
	if source is ShaderMaterial:
		return _has_feature(source, "DOUBLE_SIDED")
	return source is BaseMaterial3D and source.cull_mode == BaseMaterial3D.CULL_DISABLED


## Sets both, from 0 to 1.
func paint(alpha: float, highlight: float) -> void:
	var glow := Color(GLOW * highlight, 1.0)
	if material is ShaderMaterial:
		material.set_shader_parameter(&"npckit_alpha", alpha)
		material.set_shader_parameter(&"npckit_gain", 1.0 + highlight)
		material.set_shader_parameter(&"npckit_glow", glow.linear_to_srgb())
	elif material is BaseMaterial3D:
		var source := _source as BaseMaterial3D
		var lit := (source.albedo_color.srgb_to_linear() * (1.0 + highlight)).linear_to_srgb()
		material.albedo_color = Color(lit, alpha * (source.albedo_color.a if has_holes(source) else 1.0))
		if not source.emission_enabled:
			material.emission_enabled = true
			material.emission_texture = null
			material.emission_operator = BaseMaterial3D.EMISSION_OP_ADD
			material.emission_energy_multiplier = 1.0
			material.emission = glow.linear_to_srgb()
		elif source.emission_operator == BaseMaterial3D.EMISSION_OP_ADD:
			var added := glow / maxf(source.emission_energy_multiplier, 1.0)
			material.emission = Color(source.emission.srgb_to_linear() + added, 1.0).linear_to_srgb()


## tint.gd states a material's features in front of its shader's code.
static func _has_feature(source: ShaderMaterial, feature: String) -> bool:
	return source.shader != null and source.shader.code.contains("#define %s\n" % feature)


## Gives the shader of [param code], with more at the end of its `fragment`.
static func _wrapped(code: String, faded: bool) -> Shader:
	code = RegEx.create_from_string("(?s)//[^\\n]*|/\\*.*?\\*/").sub(code, "", true)
	var opening := RegEx.create_from_string("void\\s+fragment\\s*\\(\\s*\\)\\s*\\{")
	if opening.search(code) == null:
		code += "\nvoid fragment() {}\n"
	var found := opening.search(code)
	var end := found.get_end()
	var depth := 1
	while depth > 0 and end < code.length():
		depth += int(code[end] == "{") - int(code[end] == "}")
		end += 1
	var before := code.left(found.get_start())
	var body := code.substr(found.get_end(), end - 1 - found.get_end()) + LIT
	if faded:
		# Either would leave the material opaque.
		before = before.replace("depth_prepass_alpha", "depth_draw_never")
		body = "float npckit_least = 0.0;" + body.replace("ALPHA_SCISSOR_THRESHOLD", "npckit_least")
		body += "if (ALPHA < npckit_least) { discard; }\n"
		body += "ALPHA = (npckit_least > 0.0 ? 1.0 : ALPHA) * npckit_alpha;\n"
	code = before + UNIFORMS + found.get_string() + body + code.substr(end - 1)
	if code not in _shaders:
		_shaders[code] = Shader.new()
		_shaders[code].code = code
	return _shaders[code]


## An opaque material ignores its texture's alpha, and a faded one would not.
static func _opaque(texture: Texture2D) -> Texture2D:
	if texture == null:
		return null
	if not texture.has_meta(OPAQUE):
		var image := texture.get_image()
		var made: Variant = false
		if image and image.detect_alpha() != Image.ALPHA_NONE:
			image = image.duplicate()
			image.decompress()
			image.convert(Image.FORMAT_RGB8)
			made = ImageTexture.create_from_image(image)
		texture.set_meta(OPAQUE, made)
	return texture.get_meta(OPAQUE) if texture.get_meta(OPAQUE) else texture
