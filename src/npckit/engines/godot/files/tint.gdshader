// Recolours what npckit's tint mask covers. tint.gd fills it in from the imported material, and
// puts a #define in front for each feature that this material has.
shader_type spatial;

#ifdef DOUBLE_SIDED
render_mode cull_disabled;
#endif
#ifdef UNLIT
render_mode unshaded;
#endif
#ifdef BLENDED
render_mode depth_prepass_alpha;
#endif
#ifdef NEAREST
#define FILTER filter_nearest_mipmap
#else
#define FILTER filter_linear_mipmap
#endif
#ifdef CLAMPED
#define REPEAT repeat_disable
#else
#define REPEAT repeat_enable
#endif

uniform vec3 tint : source_color;
uniform sampler2D mask : FILTER, REPEAT;
// Whether the mask replaces the texture; else it replaces the factor and the vertex colours.
uniform bool in_texture;
uniform bool mask_on_uv2;

uniform vec4 albedo_color : source_color = vec4(1.0);
uniform sampler2D albedo_texture : source_color, hint_default_white, FILTER, REPEAT;
uniform float alpha_scissor_threshold;
uniform float metallic;
uniform float roughness = 1.0;
uniform sampler2D metallic_texture : hint_default_white, FILTER, REPEAT;
uniform sampler2D roughness_texture : hint_default_white, FILTER, REPEAT;
uniform sampler2D ao_texture : hint_default_white, FILTER, REPEAT;
uniform sampler2D normal_texture : hint_normal, FILTER, REPEAT;
uniform float normal_scale = 1.0;
uniform vec3 emission : source_color;
uniform float emission_energy_multiplier = 1.0;
uniform sampler2D emission_texture : source_color, hint_default_black, FILTER, REPEAT;
uniform vec3 uv1_scale = vec3(1.0);
uniform vec3 uv1_offset;

// The Compatibility renderer gives and takes colours as sRGB; the others as linear light.
vec3 to_linear(vec3 color, bool srgb) {
	vec3 curve = pow((color + 0.055) / 1.055, vec3(2.4));
	return srgb ? mix(color / 12.92, curve, step(0.04045, color)) : color;
}

vec3 from_linear(vec3 color, bool srgb) {
	vec3 curve = 1.055 * pow(color, vec3(1.0 / 2.4)) - 0.055;
	return srgb ? mix(color * 12.92, curve, step(0.0031308, color)) : color;
}

vec3 tinted(vec3 base, vec3 color, vec3 cover) {
	float shade = 2.0 * cover.g / max(cover.r, 1e-4);
	vec3 glow = color * max(shade - 1.0, 0.0);
	vec3 lit = color * min(shade, 1.0) + glow * (1.0 - color) / (glow + 1.0 - color + 1e-6);
	return mix(base, lit, cover.r);
}

void vertex() {
	UV = UV * uv1_scale.xy + uv1_offset.xy;
}

void fragment() {
	vec4 texel = texture(albedo_texture, UV);
	vec3 painted = to_linear(texel.rgb, OUTPUT_IS_SRGB);
	vec3 plain = to_linear(albedo_color.rgb, OUTPUT_IS_SRGB) * COLOR.rgb;
	vec3 color = to_linear(tint, OUTPUT_IS_SRGB);
	vec3 cover = texture(mask, mask_on_uv2 ? UV2 : UV).rgb;
	vec3 base = in_texture ? tinted(painted, color, cover) * plain : tinted(plain, color, cover) * painted;
	ALBEDO = from_linear(base, OUTPUT_IS_SRGB);
	METALLIC = metallic * texture(metallic_texture, UV).b;
	ROUGHNESS = roughness * texture(roughness_texture, UV).g;
	AO = texture(ao_texture, UV).r;
#ifdef GLOW_MULTIPLIED
	EMISSION = emission * texture(emission_texture, UV).rgb * emission_energy_multiplier;
#else
	EMISSION = (emission + texture(emission_texture, UV).rgb) * emission_energy_multiplier;
#endif
#ifdef NORMAL_MAPPED
	NORMAL_MAP = texture(normal_texture, UV).rgb;
	NORMAL_MAP_DEPTH = normal_scale;
#endif
#if defined(BLENDED) || defined(CUT_OUT)
	ALPHA = texel.a * albedo_color.a * COLOR.a;
#endif
#ifdef CUT_OUT
	ALPHA_SCISSOR_THRESHOLD = alpha_scissor_threshold;
#endif
}
