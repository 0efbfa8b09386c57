// The shader that lays a tint on through its mask: npckit's docs/tint.md.

const TINTED = `
uniform vec3 tintColor;
uniform float tintAmount;
uniform sampler2D tintMask;
vec3 tinted(vec3 base, vec2 at) {
  vec3 mask = texture2D(tintMask, at).rgb;
  float shade = 2.0 * mask.g / max(mask.r, 1e-4);
  vec3 glow = tintColor * max(shade - 1.0, 0.0), room = max(1.0 - tintColor, 0.0);
  vec3 lit = tintColor * min(shade, 1.0) + glow * room / (glow + room + 1e-6);
  return mix(base, lit, mask.r * tintAmount);
}
`;

export function maskMaterial(material, replaces, uniforms) {
  const [map, color] = ["#include <map_fragment>", "#include <color_fragment>"];
  const tint = (uv) => `\ndiffuseColor.rgb = tinted(diffuseColor.rgb, ${uv});\n`;
  material.customProgramCacheKey = () => `npckit tint of ${replaces}`;
  material.onBeforeCompile = (shader) => {
    Object.assign(shader.uniforms, uniforms);
    let fragment = shader.fragmentShader;
    // What the tint does not replace only shades it, and so comes after it.
    if (replaces === "texture") {
      fragment = fragment.replace(map, map + tint("vMapUv"));
    } else {
      const varying = "varying vec2 vTintUv;\n";
      const vertex = shader.vertexShader.replace("void main() {", "$& vTintUv = tintUv;");
      shader.vertexShader = `attribute vec2 tintUv;\n${varying}${vertex}`;
      fragment = varying + fragment.replace(map, "").replace(color, color + tint("vTintUv") + map);
    }
    shader.fragmentShader = TINTED + fragment;
  };
}
