// The tint of tint.js for WebGPURenderer, which runs nodes and no GLSL.

let tsl = null;
let refused = false;
// By the model's own material. All its copies share one graph, and so one shader.
const graphs = new WeakMap();

// The game hands the module in, since an import of it here would fail wherever it is not mapped.
export function useNodeMaterials(module) {
  if (typeof module?.uniform !== "function") {
    throw new Error('npckit: useNodeMaterials takes the TSL of: import * as TSL from "three/tsl"');
  }
  tsl = module;
}

// `uniforms` are as for `maskMaterial`. It is a function, as are the hooks that a display's copies keep.
export function maskForNodes(material, original, replaces, uniforms) {
  const tint = { original, replaces, uniforms };
  material.npckitTint = () => tint;
}

// The `onBeforeRender` of a mesh, which is the first to know what draws it.
export function prepareTint(renderer) {
  const { material } = this;
  if (!renderer.isWebGPURenderer || material.colorNode || !material.npckitTint) return;
  const tint = material.npckitTint();
  if (tsl === null) {
    if (tint.uniforms.tintAmount.value) refuse();
    return;
  }
  if (!graphs.has(tint.original)) graphs.set(tint.original, graphOf(tint));
  material.colorNode = graphs.get(tint.original);
  const key = `${material.customProgramCacheKey()} in ${tint.original.uuid}`;
  material.customProgramCacheKey = () => key;
  // The graph has them, before the tint.
  if (tint.replaces === "vertices") material.vertexColors = false;
  material.needsUpdate = true;
}

// To throw would stop the game's whole frame.
function refuse() {
  if (refused) return;
  refused = true;
  console.error(
    "npckit: tints are not shown, since under WebGPURenderer they need three.js's nodes. " +
      'Add: import * as TSL from "three/tsl"; and call useNodeMaterials(TSL) of npckit.js',
  );
}

function graphOf({ original, replaces, uniforms }) {
  const { attribute, materialColor, mix, texture, uniform, uv, vec3, vec4, vertexColor } = tsl;
  const own = (first, read) =>
    uniform(first).onObjectUpdate(({ object: { material } }) =>
      material.npckitTint ? read(material.npckitTint().uniforms, material) : undefined,
    );
  const color = own(original.color.clone(), ({ tintColor }) => tintColor.value).rgb;
  const amount = own(0, ({ tintAmount }) => tintAmount.value);
  const tinted = (base, at) => {
    const mask = texture(uniforms.tintMask.value, at);
    const shade = mask.g.mul(2).div(mask.r.max(1e-4));
    const [glow, room] = [color.mul(shade.sub(1).max(0)), color.oneMinus().max(0)];
    const lit = color.mul(shade.min(1)).add(glow.mul(room).div(glow.add(room).add(1e-6)));
    return vec4(mix(base.rgb, lit, mask.r.mul(amount)), base.a);
  };
  const { map } = original;
  if (replaces === "texture") {
    map.updateMatrix();
    return tinted(vec4(materialColor), uniform(map.matrix).mul(vec3(uv(map.channel), 1)).xy);
  }
  // What the tint does not replace only shades it, and so comes after it.
  const factor = vec4(own(original.color.clone(), (_, material) => material.color).rgb, 1);
  const base = original.vertexColors ? factor.mul(vertexColor()) : factor;
  const dyed = tinted(base, attribute("tintUv", "vec2"));
  return map ? dyed.mul(texture(map)) : dyed;
}
