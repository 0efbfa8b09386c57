// Draws an outline, or only the depth of a figure or of its outline. shown.gd puts a #define in
// front for each feature.
shader_type spatial;
render_mode unshaded, fog_disabled;

#ifdef HULL
render_mode cull_front;
#endif
#ifdef DOUBLE_SIDED
render_mode cull_disabled;
#endif
#ifdef DEPTH
render_mode depth_draw_always;
#endif

// An outline's width: a share of the picture's height, but at most one of the figure's.
const float WIDTH = 0.005;
const float WIDEST = 0.04;
// How far behind its own surface it lies, in widths, so that it does not show in every crease.
const float BEHIND = 4.0;

uniform vec4 color : source_color;
uniform float height = 1.0;
// Texels with less alpha than this are holes.
uniform float solid = 0.0;
uniform vec4 albedo_color : source_color = vec4(1.0);
uniform sampler2D albedo_texture : source_color, hint_default_white;
uniform vec3 uv1_scale = vec3(1.0);
uniform vec3 uv1_offset;

void vertex() {
	UV = UV * uv1_scale.xy + uv1_offset.xy;
#ifdef HULL
	vec4 at = MODELVIEW_MATRIX * vec4(VERTEX, 1.0);
	float metres = 2.0 * WIDTH * (PROJECTION_MATRIX * at).w / abs(PROJECTION_MATRIX[1][1]);
	metres = min(metres, WIDEST * height * length(MODEL_MATRIX[1].xyz));
	at.xyz += normalize(mat3(MODELVIEW_MATRIX) * NORMAL) * metres;
	at.xyz += (PROJECTION_MATRIX[3][3] > 0.5 ? vec3(0, 0, -1) : normalize(at.xyz)) * BEHIND * metres;
	POSITION = PROJECTION_MATRIX * at;
#endif
}

void fragment() {
	if (solid > 0.0 && texture(albedo_texture, UV).a * albedo_color.a < solid) {
		discard;
	}
	ALBEDO = color.rgb;
#ifdef DEPTH
	ALPHA = 0.0;
#endif
#ifdef FADED
	ALPHA = color.a;
#endif
}
