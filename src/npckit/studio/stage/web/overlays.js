// What is drawn over one model: bones, socket axes, weights, footprints and trails.

import { THREE } from "nicegui-scene";

/** One for each foot, on the stage and on the timeline. */
const FOOT_COLORS = ["#4fd1a5", "#5aa9ff", "#e8c252", "#c58cff"];
export const footColor = (index) => FOOT_COLORS[index % FOOT_COLORS.length];
const SUNK = "#ff5c6c";
const UP = new THREE.Vector3(0, 1, 0);
const THROUGH = { depthTest: false, depthWrite: false, transparent: true };

export class Bones extends THREE.InstancedMesh {
  constructor(model, parents, size) {
    const outline = [[0, 0], [1, 0.16], [0, 1]].map((point) => new THREE.Vector2(...point));
    const material = new THREE.MeshLambertMaterial({ ...THROUGH, opacity: 0.92, flatShading: true });
    super(new THREE.LatheGeometry(outline, 4), material, parents.length * 2);
    Object.assign(this, { model, parents, size, frustumCulled: false, renderOrder: 2 });
  }

  /** Follow the model's pose, lighting the joint `chosen`. */
  update(chosen) {
    const places = this.parents.map((_, joint) =>
      this.worldToLocal(this.model.nodes[joint].getWorldPosition(new THREE.Vector3())),
    );
    const [part, color] = [new THREE.Object3D(), new THREE.Color()];
    const put = (index, from, along, width, paint) => {
      const length = along.length();
      part.position.copy(from);
      part.quaternion.setFromUnitVectors(UP, length ? along.divideScalar(length) : UP);
      part.scale.set(width, length, width);
      part.updateMatrix();
      this.setMatrixAt(index, part.matrix);
      this.setColorAt(index, color.set(paint));
    };
    const count = places.length;
    this.parents.forEach((parent, joint) => {
      const from = places[parent] ?? places[joint];
      const along = places[joint].clone().sub(from);
      // What hangs from a root on the ground is no limb, so it is drawn thin.
      const grounded = this.parents[parent] < 0 && from.y < this.size * 0.02;
      const width = Math.min(along.length() * 0.1, this.size * (grounded ? 0.003 : 0.014));
      put(joint, from, along, width, parent === chosen ? "#ffffff" : "#8fc7ff");
      const knob = this.size * (joint === chosen ? 0.016 : 0.008);
      const under = places[joint].clone().addScaledVector(UP, -knob * 0.4);
      put(count + joint, under, UP.clone().multiplyScalar(knob * 1.6), knob, "#ffd479");
    });
    this.instanceMatrix.needsUpdate = true;
    if (this.instanceColor) this.instanceColor.needsUpdate = true;
  }
}

/** Hang axes on each socket of `model`, and list them as {name, axes}. */
export function socketAxes(model, size) {
  return model.nodes
    .filter((node) => node.userData.npckit?.socket !== undefined)
    .map((node) => {
      const axes = new THREE.AxesHelper((size * 0.06) / node.getWorldScale(new THREE.Vector3()).x);
      Object.assign(axes.material, THROUGH);
      axes.renderOrder = 3;
      node.add(axes);
      return { name: node.userData.npckit.socket, axes };
    });
}

// The legend in stage.css has the same stops.
const RAMP = `
  vec3 ramp = mix(vec3(0.16, 0.20, 0.42), vec3(0.13, 0.55, 0.95), smoothstep(0.0, 0.2, vHeat));
  ramp = mix(ramp, vec3(0.20, 0.82, 0.50), smoothstep(0.2, 0.5, vHeat));
  ramp = mix(ramp, vec3(0.98, 0.85, 0.20), smoothstep(0.5, 0.75, vHeat));
  ramp = mix(ramp, vec3(0.95, 0.22, 0.18), smoothstep(0.75, 1.0, vHeat));
  diffuseColor.rgb = pow(ramp, vec3(2.2));
`;

export class Heat {
  constructor(model, jointCount) {
    this.model = model;
    this.joints = model.nodes.slice(0, jointCount);
    // Meshes of one shape may share a geometry, though other joints carry them.
    const seen = new Set();
    for (const mesh of model.meshes) {
      if (seen.has(mesh.geometry)) mesh.geometry = mesh.geometry.clone();
      seen.add(mesh.geometry);
    }
    this.own = model.meshes.map((mesh) => mesh.material);
    this.material = new THREE.MeshLambertMaterial({ side: THREE.DoubleSide, flatShading: true });
    this.material.onBeforeCompile = (shader) => {
      shader.vertexShader =
        "attribute float heat;\nvarying float vHeat;\n" +
        shader.vertexShader.replace("#include <begin_vertex>", "$&\nvHeat = heat;");
      shader.fragmentShader =
        "varying float vHeat;\n" + shader.fragmentShader.replace("#include <color_fragment>", RAMP);
    };
  }

  /** Paint the weights of the joint with this index; null brings the materials back. */
  show(joint) {
    this.model.meshes.forEach((mesh, index) => {
      mesh.material = joint === null ? this.own[index] : this.material;
      if (joint !== null) this.#paint(mesh, this.joints[joint]);
    });
  }

  dispose() {
    this.show(null);
    this.material.dispose();
  }

  #paint(mesh, node) {
    const { attributes } = mesh.geometry;
    const { count } = attributes.position;
    attributes.heat ??= new THREE.BufferAttribute(new Float32Array(count), 1);
    const { heat, skinIndex, skinWeight } = attributes;
    heat.needsUpdate = true;
    if (!mesh.isSkinnedMesh) {
      let carrier = mesh;
      while (carrier && !this.joints.includes(carrier)) carrier = carrier.parent;
      heat.array.fill(carrier === node ? 1 : 0);
      return;
    }
    const slot = mesh.skeleton.bones.indexOf(node);
    heat.array.fill(0);
    for (let vertex = 0; vertex < count; vertex++) {
      for (let k = 0; k < 4; k++) {
        if (skinIndex.getComponent(vertex, k) !== slot) continue;
        heat.array[vertex] += skinWeight.getComponent(vertex, k);
      }
    }
  }
}

const within = (spans, time) => spans.some(([from, to]) => from - 1e-4 <= time && time <= to + 1e-4);

/** One foot's print while it is down, and its path through the air. */
export class Footfall extends THREE.Group {
  constructor(foot, index) {
    super();
    this.foot = foot;
    this.color = footColor(index);
    const flat = (geometry, opacity) =>
      new THREE.Mesh(
        geometry.rotateX(-Math.PI / 2),
        new THREE.MeshBasicMaterial({ transparent: true, depthWrite: false, opacity }),
      );
    this.print = new THREE.Group().add(
      flat(new THREE.RingGeometry(0.9, 1, 40), 1),
      flat(new THREE.CircleGeometry(0.9, 40), 0.28),
    );
    this.print.scale.setScalar(foot.radius);
    const path = new THREE.BufferGeometry();
    path.setAttribute("position", new THREE.BufferAttribute(new Float32Array(foot.path.length * 3), 3));
    path.setAttribute("color", new THREE.BufferAttribute(new Float32Array(foot.path.length * 4), 4));
    const paint = { ...THROUGH, vertexColors: true, color: this.color };
    this.trail = new THREE.Group().add(
      new THREE.Line(path, new THREE.LineBasicMaterial(paint)),
      new THREE.Points(path, new THREE.PointsMaterial({ ...paint, size: 3, sizeAttenuation: false })),
    );
    for (const part of this.trail.children) part.frustumCulled = false;
    this.add(this.print, this.trail);
  }

  update(take, time, ground, { contacts, trails }) {
    const { path, down, sunk } = this.foot;
    const last = path.length - 1;
    const step = take.duration / last || 1;
    const now = Math.min(Math.round(time / step), last);
    this.print.visible = contacts && within(down, time);
    this.print.position.set(path[now][0], 0, path[now][2]);
    const paint = within(sunk, time) ? SUNK : this.color;
    for (const part of this.print.children) part.material.color.set(paint);
    this.trail.visible = trails;
    if (!trails) return;
    // The past is carried off by the floor, so a planted foot leaves a point and a slide a smear.
    const { geometry } = this.trail.children[0];
    const { position, color } = geometry.attributes;
    const count = (take.loop ? last : now) + 1;
    const travel = take.travel ?? [0, 0];
    for (let back = 0; back < count; back++) {
      const lapped = back > now;
      const [x, y, z] = path[now - back + (lapped ? last : 0)];
      const age = time - (now - back) * step;
      const [dx, dz] = ground.map((v, k) => v * age - (lapped ? travel[k] * take.duration : 0));
      position.setXYZ(back, x + dx, y, z + dz);
      color.setXYZW(back, 1, 1, 1, 1 - (0.9 * back) / last);
    }
    geometry.setDrawRange(0, count);
    position.needsUpdate = color.needsUpdate = true;
  }
}
