#version 150

const int IN_TEXTURE = 1, IN_VERTICES = 2, ALL_OVER = 3;

uniform sampler2D base_map;
uniform sampler2D emissive_map;
uniform sampler2D tint_mask;
uniform int tinting;
uniform vec3 emissive;
// The alpha below which nothing is drawn, 1 if alpha blends, and 1 if the surface is unlit.
uniform vec3 finish;
uniform int outlining;
uniform vec3 sun_direction;
uniform vec3 sun_color;
uniform vec3 sky_color;
uniform int encode_srgb;

in vec3 v_position;
in vec3 v_normal;
in vec4 v_color;
in vec4 v_uvs;
in vec2 v_mask_uv;
flat in vec4 v_tint;
flat in vec3 v_outline;
flat in vec2 v_amounts;

out vec4 p3d_FragColor;

vec3 tinted(vec3 base, vec3 color, vec3 mask) {
    float shade = 2.0 * mask.g / max(mask.r, 1e-4);
    vec3 glow = color * max(shade - 1.0, 0.0);
    vec3 lit = color * min(shade, 1.0) + glow * (1.0 - color) / (glow + 1.0 - color + 1e-6);
    return mix(base, lit, mask.r);
}

// Bayer's ordered dither of 4 by 4, between 0 and 1.
float threshold() {
    ivec2 at = ivec2(gl_FragCoord.xy);
    int mixed = at.x ^ at.y;
    int rank = (mixed & 1) << 3 | (at.y & 1) << 2 | (mixed & 2) | (at.y & 2) >> 1;
    return (float(rank) + 0.5) / 16.0;
}

void main() {
    vec4 texel = texture(base_map, v_uvs.xy);
    vec3 mask = texture(tint_mask, v_mask_uv).rgb;
    vec3 glow = emissive * texture(emissive_map, v_uvs.zw).rgb;
    vec3 across = cross(dFdx(v_position), dFdy(v_position));
    float alpha = texel.a * v_color.a;
    // A character's own alpha leaves out pixels, so that instances need no sorting.
    if (alpha < finish.x || v_amounts.x < threshold()) discard;

    vec3 color = texel.rgb * v_color.rgb;
    if (v_tint.a > 0.0) {
        if (tinting == IN_TEXTURE) color = tinted(texel.rgb, v_tint.rgb, mask) * v_color.rgb;
        if (tinting == IN_VERTICES) color = tinted(v_color.rgb, v_tint.rgb, mask) * texel.rgb;
        if (tinting == ALL_OVER) color *= v_tint.rgb;
    }
    if (finish.z == 0.0) {
        vec3 smoothed = gl_FrontFacing ? v_normal : -v_normal;
        vec3 normal = normalize(dot(v_normal, v_normal) > 0.0 ? smoothed : across);
        float sun = max(dot(normal, normalize(sun_direction)), 0.0);
        color = color * (sky_color * (0.72 + 0.28 * normal.y) + sun_color * sun) + glow;
    }
    color += (color + vec3(0.1, 0.07, 0.02)) * v_amounts.y;
    color = clamp(outlining == 1 ? v_outline : color, 0.0, 1.0);
    if (encode_srgb == 1) {
        vec3 curve = 1.055 * pow(color, vec3(1.0 / 2.4)) - 0.055;
        color = mix(color * 12.92, curve, step(0.0031308, color));
    }
    p3d_FragColor = vec4(color, finish.y > 0.0 ? alpha : 1.0);
}
