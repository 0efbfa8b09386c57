// Draws all who share a model at once, skinned on the GPU by the runtime's own matrices.
// studio/playground/frames.py gives the layout of the rows.

import { GLTFLoader, THREE } from "nicegui-scene";
import { release } from "npckit-stage/stage.js";

const WIDTH = 1024;
const MOST = 64;

const SKIN = `
  uniform highp sampler2D rows;
  attribute float firstRow;
  attribute vec4 bones;
  attribute vec4 shares;
  varying vec4 vShown;
  varying vec3 vOutline;
  vec4 rowAt(int index) {
    index += int(firstRow);
    return texelFetch(rows, ivec2(index % ${WIDTH}, index / ${WIDTH}), 0);
  }
  mat4 boneAt(float bone) {
    int at = 3 + 3 * int(bone);
    return mat4(rowAt(at), rowAt(at + 1), rowAt(at + 2), vec4(0, 0, 0, 1));
  }
  void main() {
    mat4 skin = shares.x * boneAt(bones.x);
    for (int k = 1; k < 4; k++) if (shares[k] > 0.0) skin += shares[k] * boneAt(bones[k]);
    skin = transpose(skin);
    vShown = rowAt(1);
    vOutline = rowAt(2).rgb;`;
const NORMAL = `
  vec3 objectNormal = mat3(skin) * normal;
  #ifdef USE_TANGENT
    vec3 objectTangent = mat3(skin) * tangent.xyz;
  #endif`;
const PLACE = "vec3 transformed = (skin * vec4(position, 1.0)).xyz;";
// The hull is as many pixels wide at any distance.
const SWELL = `
  transformed += normalize(mat3(skin) * outward) * 0.0016 * distance(transformed, cameraPosition);`;
const LIGHT = `
  gl_FragColor.rgb = gl_FragColor.rgb * (1.0 + vShown.z) + vShown.z * vec3(0.2, 0.13, 0.04);`;

/** The rows of the latest frame, as numbers and as a texture. */
export class Rows {
  uniform = { value: null };
  data = new Float32Array(0);

  set(numbers) {
    if (numbers.length > this.data.length) {
      const height = Math.ceil(numbers.length / 4 / WIDTH);
      this.data = new Float32Array(height * WIDTH * 4);
      this.uniform.value?.dispose();
      const { RGBAFormat, FloatType } = THREE;
      this.uniform.value = new THREE.DataTexture(this.data, WIDTH, height, RGBAFormat, FloatType);
    }
    this.data.set(numbers);
    if (this.uniform.value) this.uniform.value.needsUpdate = true;
  }

  /** What the first three rows say of a character. */
  of({ row }) {
    const [x, y, z, , visible, alpha, , fallen, , , , outlined] = this.data.subarray(row * 4);
    return { position: new THREE.Vector3(x, y, z), visible: visible * alpha > 0, alpha, fallen, outlined };
  }
}

function skinned(material, rows, job) {
  material.customProgramCacheKey = () => `herd ${job}`;
  material.onBeforeCompile = (shader) => {
    shader.uniforms.rows = rows.uniform;
    const hull = job === "hull";
    shader.vertexShader = shader.vertexShader
      .replace("void main() {", (hull ? "attribute vec3 outward;" : "") + SKIN)
      .replace("#include <beginnormal_vertex>", NORMAL)
      .replace("#include <begin_vertex>", PLACE + (hull ? SWELL : ""));
    const paint = `${hull ? "gl_FragColor.rgb = vOutline;" : LIGHT} gl_FragColor.a *= vShown.y;`;
    shader.fragmentShader = shader.fragmentShader
      .replace("void main() {", "varying vec4 vShown; varying vec3 vOutline; void main() {")
      .replace("#include <opaque_fragment>", `#include <opaque_fragment>\n${paint}`);
  };
  return material;
}

/** Normals that agree wherever vertices coincide, so that a hull does not split at hard edges. */
function outwards(geometry) {
  const shaded = new THREE.BufferGeometry().setIndex(geometry.index);
  const { position } = geometry.attributes;
  shaded.setAttribute("position", position).computeVertexNormals();
  const sums = new Map();
  const all = Array.from({ length: position.count }, (_, index) => {
    const key = `${position.getX(index)} ${position.getY(index)} ${position.getZ(index)}`;
    if (!sums.has(key)) sums.set(key, new THREE.Vector3(0, 1e-4, 0));
    return sums.get(key).add(new THREE.Vector3().fromBufferAttribute(shaded.attributes.normal, index));
  });
  return new THREE.Float32BufferAttribute(all.flatMap((sum) => sum.toArray()), 3);
}

export class Herd extends THREE.Group {
  #lists = {};

  static async load(url, rows) {
    const meshes = [];
    (await new GLTFLoader().loadAsync(url)).scene.traverse((node) => node.isMesh && meshes.push(node));
    return new Herd(meshes, rows);
  }

  constructor(meshes, rows) {
    super();
    this.rows = rows;
    for (const name of ["solid", "faded", "outlined"]) {
      const firstRow = new THREE.InstancedBufferAttribute(new Float32Array(MOST), 1);
      this.#lists[name] = { firstRow: firstRow.setUsage(THREE.DynamicDrawUsage), meshes: [] };
    }
    for (const { geometry, material } of meshes) {
      const { skinIndex, skinWeight, ...rest } = geometry.attributes;
      const attributes = { ...rest, bones: skinIndex, shares: skinWeight, outward: outwards(geometry) };
      const add = (list, job, look, order) => {
        const shape = new THREE.InstancedBufferGeometry().setIndex(geometry.index);
        shape.attributes = { ...attributes, firstRow: this.#lists[list].firstRow };
        const mesh = new THREE.Mesh(shape, skinned(look, rows, job));
        Object.assign(mesh, { frustumCulled: false, renderOrder: order, receiveShadow: job === "lit" });
        this.#lists[list].meshes.push(mesh);
        this.add(mesh);
        return mesh;
      };
      const like = (changes) => Object.assign(material.clone(), { transparent: true, ...changes });
      const solid = add("solid", "lit", material.clone(), 0);
      solid.castShadow = true;
      solid.customDepthMaterial = skinned(new THREE.MeshDepthMaterial(), rows, "depth");
      // A faded figure first writes its depth alone, so that no inner face shows through it.
      add("faded", "lit", like({ colorWrite: false, depthWrite: true }), 1);
      const { map, alphaTest } = material;
      const hull = { side: THREE.BackSide, transparent: true, map: alphaTest ? map : null, alphaTest };
      add("outlined", "hull", new THREE.MeshBasicMaterial(hull), 2);
      add("faded", "lit", like({ depthWrite: false }), 3);
    }
  }

  /** Draw these characters, each in the passes that its display state asks for. */
  show(characters) {
    const chosen = { solid: [], faded: [], outlined: [] };
    for (const character of characters) {
      const { visible, alpha, outlined } = this.rows.of(character);
      if (visible) chosen[alpha < 1 ? "faded" : "solid"].push(character.row);
      if (visible && outlined) chosen.outlined.push(character.row);
    }
    for (const [name, { firstRow, meshes }] of Object.entries(this.#lists)) {
      firstRow.set(chosen[name]).needsUpdate = true;
      for (const mesh of meshes) {
        mesh.geometry.instanceCount = chosen[name].length;
        mesh.visible = chosen[name].length > 0;
      }
    }
  }

  dispose() {
    this.removeFromParent();
    for (const mesh of this.children) mesh.customDepthMaterial?.dispose();
    release(this);
  }
}
