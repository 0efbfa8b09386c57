#version 150

uniform mat4 p3d_ModelViewProjectionMatrix;
uniform mat4 p3d_ProjectionMatrix;
// For each character, `stride` texels: three rows for each joint and for its placement, and then
// its tint, its outline, and (alpha, highlight).
uniform samplerBuffer characters;
uniform int stride;
// The character that each instance stands for.
uniform isamplerBuffer instances;
// 1 in the draw of the outlines.
uniform int outlining;
uniform float outline_width;

in vec4 p3d_Vertex;
in vec3 facing;
in vec3 swell;
in vec4 paint;
in vec4 joints;
in vec4 weights;
// The second set, all zero where a vertex has four joints or fewer.
in vec4 more_joints;
in vec4 more_weights;
in vec4 uvs;
in vec2 mask_uv;

out vec3 v_position;
out vec3 v_normal;
out vec4 v_color;
out vec4 v_uvs;
out vec2 v_mask_uv;
flat out vec4 v_tint;
flat out vec3 v_outline;
flat out vec2 v_amounts;

mat3x4 blended(int first, vec4 slots, vec4 amounts) {
    mat3x4 skin = mat3x4(0.0);
    for (int k = 0; k < 4; k++) {
        int at = first + 3 * int(slots[k]);
        skin += amounts[k] * mat3x4(
            texelFetch(characters, at),
            texelFetch(characters, at + 1),
            texelFetch(characters, at + 2));
    }
    return skin;
}

void main() {
    int first = texelFetch(instances, gl_InstanceID).r * stride;
    mat3x4 skin = blended(first, joints, weights);
    if (more_weights.x > 0.0) {
        skin += blended(first, more_joints, more_weights);
    }
    v_position = vec4(p3d_Vertex.xyz, 1.0) * skin;
    v_normal = vec4(facing, 0.0) * skin;
    v_color = paint;
    v_uvs = uvs;
    v_mask_uv = mask_uv;
    v_tint = texelFetch(characters, first + stride - 3);
    v_outline = texelFetch(characters, first + stride - 2).rgb;
    v_amounts = texelFetch(characters, first + stride - 1).xy;

    gl_Position = p3d_ModelViewProjectionMatrix * vec4(v_position, 1.0);
    if (outlining == 1) {
        // The back faces of a hull, swollen by the same share of the screen at any distance.
        float zoom = length(vec2(p3d_ProjectionMatrix[1].y, p3d_ProjectionMatrix[2].y));
        vec3 outwards = vec4(swell, 0.0) * skin;
        float metres = 2.0 * outline_width * gl_Position.w / zoom;
        vec3 moved = v_position + outwards * (metres / max(length(outwards), 1e-12));
        gl_Position = p3d_ModelViewProjectionMatrix * vec4(moved, 1.0);
        // Set back in depth, or every small bump on a face would get a line of its own.
        vec2 away = abs(p3d_ProjectionMatrix[1].zw) + abs(p3d_ProjectionMatrix[2].zw);
        vec2 depth = gl_Position.zw + away * (3.0 * metres);
        gl_Position.z = depth.x / depth.y * gl_Position.w;
    }
}
