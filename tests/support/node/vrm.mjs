// node vrm.mjs FILE: prints what three-vrm makes of an avatar, with places in the world.
import * as THREE from "three";
import { VRMLoaderPlugin } from "@pixiv/three-vrm";
import { load } from "./load.mjs";

const warnings = [];
console.warn = (message) => warnings.push(String(message));
const { gltf, meshes } = await load(process.argv[2], (parser) => {
  const plugin = new VRMLoaderPlugin(parser);
  plugin.metaPlugin.needThumbnailImage = false; // it would need a browser
  return plugin;
});
const { vrm } = gltf.userData;
vrm.scene.updateMatrixWorld(true);
const place = (node) => node.getWorldPosition(new THREE.Vector3()).toArray();
const table = (items, entry) => Object.fromEntries([...items].map(entry));
const springs = [...(vrm.springBoneManager?.joints ?? [])];
const materials = meshes.flatMap((mesh) => mesh.material);

const found = {
  warnings,
  meta: vrm.meta,
  bones: table(Object.entries(vrm.humanoid.humanBones), ([role, { node }]) => [
    role,
    { name: node.name, place: place(node), turn: node.quaternion.angleTo(new THREE.Quaternion()) },
  ]),
  springs: table(springs, ({ bone, settings, colliderGroups }) => [
    bone.name,
    {
      ...settings,
      gravityDir: settings.gravityDir.toArray(),
      colliders: colliderGroups.flatMap((group) => group.colliders).length,
    },
  ]),
  colliders: (vrm.springBoneManager?.colliders ?? []).map((collider) => ({
    radius: collider.shape.radius,
    place: collider.localToWorld(collider.shape.offset.clone()).toArray(),
  })),
  constraints: table(vrm.nodeConstraintManager?.constraints ?? [], (each) => [
    each.destination.name,
    each.source.name,
  ]),
  gaze: vrm.lookAt && {
    place: vrm.lookAt.getLookAtWorldPosition(new THREE.Vector3()).toArray(),
    by: vrm.lookAt.applier.constructor.type,
    range: vrm.lookAt.applier.rangeMapHorizontalOuter.outputScale,
  },
  firstPerson: (vrm.firstPerson?.meshAnnotations ?? []).map(({ type }) => type).sort(),
  toon: table(
    materials.filter((material) => material.isMToonMaterial),
    (material) => [
      material.name,
      {
        color: material.color.toArray(),
        shade: material.shadeColorFactor.toArray(),
        outline: [material.outlineWidthMode, material.outlineWidthFactor],
        maps: table(
          ["map", "shadeMultiplyTexture", "matcapTexture"].filter((slot) => material[slot]),
          (slot) => [slot, material[slot].userData.bytes],
        ),
      },
    ],
  ),
  expressions: table(vrm.expressionManager?.expressions ?? [], (expression) => [
    expression.expressionName,
    expression.binds.map(({ primitives, index, weight, material }) => {
      if (!primitives) return material.name;
      const names = Object.keys(primitives[0].morphTargetDictionary);
      return [names[index], weight, primitives[0].geometry.morphAttributes.position.length];
    }),
  ]),
};

// Raise an arm as every VRM application does, and swing the springs with a step to the side.
vrm.humanoid.getNormalizedBoneNode("leftUpperArm").rotation.z = vrm.meta.metaVersion === "0" ? -1 : 1;
for (let frame = 0; frame < 6; frame++) {
  vrm.scene.position.x += 0.05 * found.bones.hips.place[1];
  vrm.scene.updateMatrixWorld(true);
  vrm.update(1 / 60);
}
vrm.scene.updateMatrixWorld(true);
found.raised = place(vrm.humanoid.getRawBoneNode("leftHand"));
found.swung = table(springs, ({ bone }) => [bone.name, place(bone)]);
console.log(JSON.stringify(found));
