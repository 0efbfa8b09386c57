// One mesh while it is faded, highlighted or outlined.
//
// A faded figure draws its depth first, and then only the colours that lie at that depth. Its props
// and its outline take part in both, so that all fade as one.
import * as THREE from "three";
import { hullOf } from "./hull.js";

// A full highlight doubles the light and adds this, in linear RGB, which shows on black too.
const GLOW = new THREE.Color(0.1, 0.07, 0.02);
// An outline's width: a share of the picture's height, but at most one of the figure's.
const [WIDTH, WIDEST] = [0.005, 0.04];
// How far behind its own surface it lies, in widths, so that it does not show in every crease.
const BEHIND = 4;
const [DEPTH_ORDER, COLOR_ORDER] = [1, 2];
const SOLID = 0.5; // how opaque a texel of a blended material must be to hide what is behind it

// A shader goes with its last material, and would be compiled again for each glance of a pointer.
const MOST_RETIRED = 256;

const retired = [];
const taken = new WeakSet(); // meshes that are shown so, and their twins
const point = new THREE.Vector4();
const matrix = new THREE.Matrix4();
const glow = new THREE.Color();

const holesOf = (source) => source.alphaTest || (source.transparent ? SOLID : 0);
const DEPTH = { transparent: true, colorWrite: false, depthWrite: true, forceSinglePass: true };

// A clone, with the hooks and nodes by which a tint works.
function copyOf(source, settings) {
  const copy = source.clone();
  for (const [key, value] of Object.entries(source)) {
    if (typeof value === "function" || value?.isNode) copy[key] = value;
  }
  return Object.assign(copy, settings);
}

// Metres in the world for a unit of the geometry. A skin's inverse binds may hold any scale.
function scaleOf(mesh) {
  if (!mesh.isSkinnedMesh) return mesh.matrixWorld.getMaxScaleOnAxis();
  const [{ bones, boneInverses }, joint] = [mesh.skeleton, mesh.geometry.attributes.skinIndex.getX(0)];
  return matrix.multiplyMatrices(bones[joint].matrixWorld, boneInverses[joint]).multiply(mesh.bindMatrix).getMaxScaleOnAxis();
}

function extendShader(material, name, change) {
  const [compile, key] = [material.onBeforeCompile, material.customProgramCacheKey()];
  material.customProgramCacheKey = () => `${key}, npckit ${name}`;
  material.onBeforeCompile = (shader, renderer) => {
    compile.call(material, shader, renderer);
    change(shader);
  };
}

export class Shown {
  #mesh;
  #original;
  #order;
  #worn = null;
  #twins = [];
  #made = [];
  #figure = []; // [the mesh's material, its copy]
  #outline = [];
  #gain = { value: 1 };

  static isFree(mesh) {
    return !taken.has(mesh);
  }

  // `group` is the character's, whose `height` is in its own metres.
  constructor(mesh, { alpha, highlight, outline }, group, height) {
    [this.#mesh, this.#original, this.#order] = [mesh, mesh.material, mesh.renderOrder];
    taken.add(mesh);
    const faded = alpha < 1;
    if (outline && !mesh.isInstancedMesh) this.#addOutline(faded, group, height);
    if (faded || highlight > 0) {
      mesh.material = this.#worn = this.#each((source) => this.#restyled(source, faded));
    }
    if (!faded) return;
    mesh.renderOrder = COLOR_ORDER;
    if (mesh.isInstancedMesh) return;
    const depth = this.#each((source) => copyOf(source, { ...DEPTH, alphaTest: holesOf(source) }));
    this.#twin(mesh.geometry, depth, DEPTH_ORDER).morphTargetInfluences = mesh.morphTargetInfluences;
  }

  paint({ alpha, highlight, outline }) {
    this.#gain.value = 1 + highlight;
    for (const [source, copy] of this.#figure) {
      copy.opacity = alpha * (holesOf(source) ? source.opacity : 1);
      copy.alphaTest = alpha * source.alphaTest;
      glow.copy(GLOW).multiplyScalar(highlight / (source.emissiveIntensity || 1));
      if (!source.emissiveMap) copy.emissive?.addColors(source.emissive, glow);
    }
    for (const [source, material] of this.#outline) {
      material.color.copy(outline);
      material.opacity = alpha * (holesOf(source) ? source.opacity : 1);
      material.alphaTest = alpha * holesOf(source);
    }
    for (const [source, material] of this.#made) material.visible = source.visible && alpha > 0;
  }

  // A material that the game has put on the mesh since stays there.
  restore() {
    const mesh = this.#mesh;
    if (mesh.material === this.#worn) mesh.material = this.#original;
    mesh.renderOrder = this.#order;
    taken.delete(mesh);
    for (const twin of this.#twins) twin.removeFromParent();
    retired.push(...this.#made.map(([, material]) => material));
    while (retired.length > MOST_RETIRED) retired.shift().dispose();
  }

  #each(make) {
    const sources = [this.#original].flat();
    const made = sources.map((source) => make(source));
    this.#made.push(...made.map((material, index) => [sources[index], material]));
    return Array.isArray(this.#original) ? made : made[0];
  }

  #restyled(source, faded) {
    const blended = { transparent: true, depthWrite: false, forceSinglePass: true };
    const copy = copyOf(source, faded ? blended : {});
    // An opaque material ignores its texture's alpha, and a faded one would not.
    const alpha = source.transparent ? "" : "diffuseColor.a = opacity;";
    const test = "#include <alphatest_fragment>";
    extendShader(copy, `shown ${alpha}`, (shader) => {
      shader.uniforms.npckitGain = this.#gain;
      const lit = `${test}\ndiffuseColor.rgb *= npckitGain; ${alpha}`;
      shader.fragmentShader = `uniform float npckitGain;\n${shader.fragmentShader.replace(test, lit)}`;
    });
    this.#figure.push([source, copy]);
    return copy;
  }

  // The hull swells by its last morph, which needs no shader of its own.
  #addOutline(faded, group, height) {
    const [mesh, hull, behind] = [this.#mesh, hullOf(this.#mesh), { value: 0 }];
    const swell = (twin, { matrixWorldInverse, projectionMatrix }) => {
      const { w } = point.set(0, height / 2, 0, 1).applyMatrix4(group.matrixWorld)
        .applyMatrix4(matrixWorldInverse).applyMatrix4(projectionMatrix);
      const wanted = Math.abs((2 * WIDTH * w) / projectionMatrix.elements[5]);
      const metres = Math.min(wanted, WIDEST * height * group.matrixWorld.getMaxScaleOnAxis());
      const weights = twin.morphTargetInfluences;
      mesh.morphTargetInfluences?.forEach((weight, index) => (weights[index] = weight));
      weights[weights.length - 1] = metres / (scaleOf(mesh) || 1);
      behind.value = BEHIND * metres;
    };
    const passes = [[{ transparent: faded, depthWrite: !faded }, faded ? COLOR_ORDER : this.#order]];
    if (faded) passes.push([DEPTH, DEPTH_ORDER]);
    for (const [settings, order] of passes) {
      const materials = this.#each((source) => this.#line(source, settings, behind));
      const twin = this.#twin(hull, materials, order);
      twin.onBeforeRender = (renderer, scene, camera) => swell(twin, camera);
    }
  }

  #line(source, settings, behind) {
    const map = holesOf(source) ? (source.map ?? null) : null;
    const plain = { side: THREE.BackSide, fog: false, toneMapped: false };
    const material = new THREE.MeshBasicMaterial({ ...plain, map, ...settings });
    const [project, test] = ["#include <project_vertex>", "#include <alphatest_fragment>"];
    extendShader(material, "outline", (shader) => {
      shader.uniforms.npckitBehind = behind;
      const moved = `${project}
        mvPosition.xyz += npckitBehind * (isOrthographic ? vec3(0, 0, -1) : normalize(mvPosition.xyz));
        gl_Position = projectionMatrix * mvPosition;`;
      shader.vertexShader = `uniform float npckitBehind;\n${shader.vertexShader.replace(project, moved)}`;
      // The map is only for its holes.
      const flat = `${test}\ndiffuseColor = vec4(diffuse, opacity);`;
      shader.fragmentShader = shader.fragmentShader.replace(test, flat);
    });
    this.#outline.push([source, material]);
    return material;
  }

  #twin(geometry, material, renderOrder) {
    const mesh = this.#mesh;
    const twin = new (mesh.isSkinnedMesh ? THREE.SkinnedMesh : THREE.Mesh)(geometry, material);
    Object.assign(twin, { renderOrder, layers: mesh.layers, frustumCulled: mesh.frustumCulled });
    twin.raycast = () => {};
    if (mesh.isSkinnedMesh) {
      twin.bindMode = mesh.bindMode;
      twin.bind(mesh.skeleton, mesh.bindMatrix);
      const shared = { get: () => mesh.boundingSphere, set: (to) => (mesh.boundingSphere = to) };
      Object.defineProperty(twin, "boundingSphere", shared);
    }
    taken.add(twin);
    mesh.add(twin);
    this.#twins.push(twin);
    return twin;
  }
}
