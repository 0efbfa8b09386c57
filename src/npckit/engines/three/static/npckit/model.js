// One GLB and its plan, which all the characters made from it share.
import * as THREE from "three";
import { GLTFLoader } from "three/addons/loaders/GLTFLoader.js";
import { byName } from "./arguments.js";
import { Curves } from "./curves.js";
import { Layout } from "./layout.js";
import { request } from "./request.js";
import { Soles } from "./soles.js";

export async function loadModel(folder, data) {
  const bytes = await (await request(`${folder}models/${data.id}.glb`)).arrayBuffer();
  const labelling = ({ json }) => ({ name: "npckit", beforeRoot: () => label(json, data.masks) });
  const { scene, animations, parser } = await new GLTFLoader()
    .register(labelling)
    .parseAsync(bytes, "");
  const masks = new Map();
  for (const mesh of meshesOf(scene)) {
    const mask = mesh.material.userData.npckit?.tintMask;
    if (!mask) continue;
    masks.set(mask.index, await parser.getDependency("texture", mask.index));
    const set = mask.texCoord ?? 0;
    const uvs = mesh.geometry.getAttribute(set > 3 ? `texcoord_${set}` : `uv${set || ""}`);
    if (uvs && mask.replaces === "vertices") mesh.geometry.setAttribute("tintUv", uvs);
  }
  const layout = new Layout(scene, animations, data);
  const clips = data.clips.map((clip, index) => {
    const curves = new Curves(layout, animations[index].tracks);
    return Object.assign({ curves, shown: clip.copy_of ?? clip.name }, clip);
  });
  return {
    ...data,
    scene,
    masks,
    layout,
    clips: byName(clips),
    lift: new Soles(layout, data.soles),
    gaits: new Map(), // by their data, as text
    tinted: new Map(), // by a character's own tint: the materials that its instances share
  };
}

// Extras become `userData`, which outlasts cloning. three.js binds tracks by name, less some
// characters, so each node needs a name that is still its own without them.
function label(json, masks) {
  const taken = new Set([""]);
  json.nodes.forEach((node, index) => {
    node.extras = { ...node.extras, npckit: { ...node.extras?.npckit, index, name: node.name } };
    let name = THREE.PropertyBinding.sanitizeNodeName(node.name);
    while (taken.has(name)) name += `_${index}`;
    taken.add((node.name = name));
  });
  for (const { material, replaces } of masks) {
    json.materials[material].extras.npckit.tintMask.replaces = replaces;
  }
}

export function meshesOf(root) {
  const meshes = [];
  root.traverse((node) => node.isMesh && meshes.push(node));
  return meshes;
}

export function disposeModel({ scene, masks, tinted }) {
  for (const set of tinted.values()) set.dispose();
  const textures = new Set(masks.values());
  for (const { geometry, material } of meshesOf(scene)) {
    geometry.dispose();
    material.dispose();
    for (const value of Object.values(material)) if (value?.isTexture) textures.add(value);
  }
  for (const texture of textures) {
    texture.dispose();
    texture.image?.close?.();
  }
}
