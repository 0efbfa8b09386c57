// Loads a glTF file with three.js in Node, and poses and skins it as three.js would in a game.
import fs from "node:fs";
import path from "node:path";
import draco3d from "draco3d";
import * as THREE from "three";
import { GLTFLoader } from "three/addons/loaders/GLTFLoader.js";
import { MeshoptDecoder } from "three/addons/libs/meshopt_decoder.module.js";

globalThis.self = globalThis;

// three.js decodes Draco in a web worker; this does the same with Google's Node decoder.
const draco = {
  preload() {},
  async decodeDracoFile(buffer, done, ids, types) {
    const lib = await (this.lib ??= draco3d.createDecoderModule({}));
    const decoder = new lib.Decoder();
    const mesh = new lib.Mesh();
    decoder.DecodeArrayToMesh(new Int8Array(buffer), buffer.byteLength, mesh);
    const geometry = new THREE.BufferGeometry();
    for (const [name, id] of Object.entries(ids)) {
      const attribute = decoder.GetAttributeByUniqueId(mesh, id);
      const values = new lib.DracoFloat32Array();
      decoder.GetAttributeFloatForAllPoints(mesh, attribute, values);
      const array = globalThis[types[name]].from({ length: values.size() }, (_, i) => values.GetValue(i));
      geometry.setAttribute(name, new THREE.BufferAttribute(array, attribute.num_components()));
    }
    const face = new lib.DracoInt32Array();
    const index = [];
    for (let i = 0; i < mesh.num_faces(); i++) {
      decoder.GetFaceFromMesh(mesh, i, face);
      index.push(face.GetValue(0), face.GetValue(1), face.GetValue(2));
    }
    done(geometry.setIndex(index));
  },
};

function bytes(file) {
  const data = fs.readFileSync(file);
  return data.buffer.slice(data.byteOffset, data.byteOffset + data.length);
}

export async function load(file, ...plugins) {
  const loader = new GLTFLoader().setMeshoptDecoder(MeshoptDecoder).setDRACOLoader(draco);
  loader.register((parser) => {
    parser.loadTextureImage = async (_, source) => {
      // Images are not decoded; their sizes tell them apart.
      const bytes = parser.json.bufferViews?.[parser.json.images[source].bufferView]?.byteLength;
      return Object.assign(new THREE.Texture(), { userData: { bytes } });
    };
    const embedded = parser.loadBuffer.bind(parser);
    parser.loadBuffer = async (index) => {
      const uri = parser.json.buffers[index].uri;
      if (uri === undefined) return embedded(index);
      if (!uri.startsWith("data:")) return bytes(path.join(path.dirname(file), decodeURIComponent(uri)));
      return Uint8Array.from(Buffer.from(uri.split(",")[1], "base64")).buffer;
    };
    return { name: "files_without_a_browser" };
  });
  for (const plugin of plugins) loader.register(plugin);
  const gltf = await loader.parseAsync(bytes(file), "");
  const meshes = [];
  gltf.scene.traverse((object) => object.isMesh && meshes.push(object));
  return { gltf, meshes, count: meshes.reduce((n, m) => n + m.geometry.attributes.position.count, 0) };
}

// Writes every vertex at each of `times` into `out` from `offset`, and returns the next offset.
export function skin({ gltf, meshes }, clip, times, out, offset) {
  const mixer = new THREE.AnimationMixer(gltf.scene);
  const action = clip && mixer.clipAction(clip).setLoop(THREE.LoopOnce).play();
  const vertex = new THREE.Vector3();
  for (const time of times) {
    if (action) {
      action.clampWhenFinished = true;
      action.time = time;
      mixer.update(0);
    }
    gltf.scene.updateMatrixWorld(true);
    for (const mesh of meshes) {
      for (let i = 0, n = mesh.geometry.attributes.position.count; i < n; i++, offset += 3) {
        mesh.getVertexPosition(i, vertex).applyMatrix4(mesh.matrixWorld).toArray(out, offset);
      }
    }
  }
  mixer.stopAllAction();
  return offset;
}
