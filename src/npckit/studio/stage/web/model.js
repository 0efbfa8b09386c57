// Loading, posing and freeing a GLB that npckit wrote.

import { GLTFLoader, THREE } from "nicegui-scene";

// There is no sky to reflect, so a pure metal would be black.
const MOST_METAL = 0.4;

export class Model {
  #action = null;

  constructor(gltf, nodes, names) {
    this.root = gltf.scene;
    /** The file's nodes and their true names, by index. Joint j is node j. */
    this.nodes = nodes;
    this.names = names;
    /** AnimationClips by their true names. */
    this.clips = new Map(gltf.animations.map((clip) => [clip.name, clip]));
    this.mixer = new THREE.AnimationMixer(this.root);
    this.meshes = [];
    this.root.traverse((object) => object.isMesh && this.meshes.push(object));
    for (const mesh of this.meshes) {
      // A pose can leave the bounds by which three.js culls.
      mesh.frustumCulled = false;
      mesh.castShadow = true;
      if (mesh.material.metalness > MOST_METAL) mesh.material.metalness = MOST_METAL;
      // Smaller copies of pixel art blur it, and bleed across its atlas.
      const { map } = mesh.material;
      if (map?.magFilter === THREE.NearestFilter) map.minFilter = THREE.NearestFilter;
    }
    /** The Box3 of the rest pose. */
    this.bounds = this.measure();
  }

  /** The joint or other node with this name in the file, or undefined. */
  node(name) {
    return this.nodes[this.names.indexOf(name)];
  }

  /** Take the pose of the clip `name` at `time` seconds; the rest pose if there is no such clip. */
  pose(name, time = 0) {
    const clip = this.clips.get(name);
    if (clip !== this.#action?.getClip()) {
      this.mixer.stopAllAction();
      this.#action = clip ? this.mixer.clipAction(clip).play() : null;
    }
    if (this.#action) {
      this.#action.time = time;
      this.mixer.update(0);
    }
    this.root.updateMatrixWorld(true);
  }

  /** The Box3 of the present pose: of the skinned surface or, with no mesh, of the nodes. */
  measure() {
    const [box, point] = [new THREE.Box3(), new THREE.Vector3()];
    this.root.updateMatrixWorld(true);
    for (const mesh of this.meshes) {
      const { count } = mesh.geometry.attributes.position;
      for (let index = 0; index < count; index += Math.ceil(count / 4000)) {
        box.expandByPoint(mesh.localToWorld(mesh.getVertexPosition(index, point)));
      }
    }
    if (box.isEmpty()) for (const node of this.nodes) box.expandByPoint(node.getWorldPosition(point));
    return box;
  }

  dispose() {
    this.mixer.stopAllAction();
    this.mixer.uncacheRoot(this.root);
    release(this.root);
  }
}

/** Fetch a GLB as a Model. */
export async function loadModel(url) {
  let names;
  const loader = new GLTFLoader().register(({ json }) => ({
    name: "npckit_names",
    // three.js binds tracks by name, after dropping dots, colons and brackets from it.
    beforeRoot() {
      names = (json.nodes ?? []).map((node) => node.name);
      json.nodes?.forEach((node, index) => (node.name = `node${index}`));
      json.meshes?.forEach((mesh, index) => (mesh.name = `mesh${index}`));
    },
  }));
  const gltf = await loader.loadAsync(url);
  const found = new Map();
  gltf.scene.traverse((object) => found.set(object.name, object));
  return new Model(gltf, names.map((_, index) => found.get(`node${index}`)), names);
}

/** Take an object out of its scene, and free all that it holds on the graphics card. */
export function release(root) {
  root.removeFromParent();
  root.traverse((object) => {
    object.geometry?.dispose();
    object.skeleton?.dispose();
    if (object.isLight || object.isInstancedMesh) object.dispose();
    for (const material of [object.material ?? []].flat()) {
      for (const value of Object.values(material)) if (value?.isTexture) value.dispose();
      material.dispose();
    }
  });
}
