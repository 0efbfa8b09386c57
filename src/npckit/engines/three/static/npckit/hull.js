// Geometries that swell along the normals of the welded surface, so that no hard edge tears an outline.
import * as THREE from "three";

const WELD = 1e-4; // of a mesh's radius: how near vertices are one

const hulls = new WeakMap();

// The geometry of `mesh` with one more morph, of a metre outwards. It is made once, and goes with it.
export function hullOf(mesh) {
  if (!hulls.has(mesh.geometry)) {
    // A glTF mesh with several materials is a group, whose parts meet.
    const parts = mesh.parent?.isGroup ? mesh.parent.children : [mesh];
    const alike = parts.filter((part) => part.isMesh && part.matrix.equals(mesh.matrix));
    const geometries = new Set(alike.map((part) => part.geometry));
    const sums = new Map();
    if (!mesh.geometry.boundingSphere) mesh.geometry.computeBoundingSphere();
    const weld = WELD * mesh.geometry.boundingSphere.radius || WELD;
    const corners = [...geometries].map((geometry) => addFaces(geometry, sums, weld));
    [...geometries].forEach((geometry, index) => {
      if (!hulls.has(geometry)) hulls.set(geometry, swelling(geometry, corners[index]));
    });
  }
  return hulls.get(mesh.geometry);
}

// Adds to each corner its face's normal, times its angle. Returns the sum of each vertex.
function addFaces({ attributes: { position }, index }, sums, weld) {
  const points = Array.from({ length: position.count }, (_, vertex) =>
    new THREE.Vector3().fromBufferAttribute(position, vertex),
  );
  const own = points.map((point) => {
    const key = String(point.toArray().map((value) => Math.round(value / weld)));
    if (!sums.has(key)) sums.set(key, new THREE.Vector3());
    return sums.get(key);
  });
  const [next, last] = [new THREE.Vector3(), new THREE.Vector3()];
  for (let first = 0; first + 2 < (index ?? position).count; first += 3) {
    const at = (corner) => (index ? index.getX(first + (corner % 3)) : first + (corner % 3));
    for (let corner = 0; corner < 3; corner++) {
      next.subVectors(points[at(corner + 1)], points[at(corner)]);
      last.subVectors(points[at(corner + 2)], points[at(corner)]);
      const angle = next.angleTo(last);
      own[at(corner)].addScaledVector(next.cross(last).normalize(), angle);
    }
  }
  return own;
}

function swelling(geometry, sums) {
  const morphs = geometry.morphAttributes.position ?? [];
  const relative = geometry.morphTargetsRelative || !morphs.length;
  const outwards = new THREE.BufferAttribute(new Float32Array(3 * sums.length), 3);
  const [normal, point] = [new THREE.Vector3(), new THREE.Vector3()];
  sums.forEach((sum, vertex) => {
    normal.copy(sum).normalize();
    if (!relative) normal.add(point.fromBufferAttribute(geometry.attributes.position, vertex));
    outwards.setXYZ(vertex, normal.x, normal.y, normal.z);
  });
  const hull = new THREE.BufferGeometry().setIndex(geometry.index);
  if (!geometry.boundingSphere) geometry.computeBoundingSphere();
  const { attributes, groups, drawRange, boundingSphere } = geometry;
  Object.assign(hull, { attributes: { ...attributes }, groups, drawRange, boundingSphere });
  hull.morphAttributes.position = [...morphs, outwards];
  hull.morphTargetsRelative = relative;
  geometry.addEventListener("dispose", () => hull.dispose());
  return hull;
}
