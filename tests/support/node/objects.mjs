// node objects.mjs FILE: prints each object that three.js finds, by name.
import { load } from "./load.mjs";

const { gltf } = await load(process.argv[2]);
gltf.scene.updateMatrixWorld(true);
const found = {};
gltf.scene.traverse((object) => {
  const { name, npckit, gltfExtensions, ...extras } = object.userData;
  found[name ?? object.name] = {
    type: object.type,
    parent: object.parent?.userData.name ?? null,
    matrix: object.matrixWorld.toArray(),
    extras,
  };
});
console.log(JSON.stringify(found));
