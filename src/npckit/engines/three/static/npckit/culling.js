// Has three.js cull a character by the bounds of all its clips. Its own are those of one pose.
import * as THREE from "three";

const toMesh = new THREE.Matrix4();

// Bounds that the game works out are those of one pose again, and would hide the others.
function computeBoundingSphere() {
  this.frustumCulled = false;
  THREE.SkinnedMesh.prototype.computeBoundingSphere.call(this);
}

// `meshes` are skinned, and their model is at the origin. `bounds` is x, y, z and a radius.
export function cullBy(meshes, [x, y, z, radius]) {
  for (const mesh of meshes) {
    mesh.updateWorldMatrix(true, false);
    const sphere = new THREE.Sphere(new THREE.Vector3(x, y, z), radius);
    sphere.applyMatrix4(toMesh.copy(mesh.matrixWorld).invert());
    // Transparent meshes are drawn in the order of their spheres' centres.
    if (mesh.material.transparent) {
      const { center } = mesh.geometry.boundingSphere ?? sphere;
      sphere.set(center, sphere.radius + center.distanceTo(sphere.center));
    }
    Object.assign(mesh, { boundingSphere: sphere, computeBoundingSphere });
  }
}
