// What is drawn over the playground: the target, marks above heads, and the IK's lines.

import { THREE } from "nicegui-scene";

const LINES = { ray: 0xffd75e, normal: 0x5cf0a0, bone: 0xff6ad5 };
const GUARD = new THREE.Color(0xf27a72);
const CHOSEN = new THREE.Color(0x6aa9f4);

/** A flag on a pole, with a ring at its foot. */
export function flag() {
  const red = new THREE.MeshBasicMaterial({ color: 0xff5a4d, side: THREE.DoubleSide });
  const pale = new THREE.MeshLambertMaterial({ color: 0xf2ede2 });
  const corners = [[0, 2.5], [0, 1.85], [0.95, 2.2]].map((corner) => new THREE.Vector2(...corner));
  const group = new THREE.Group().add(
    new THREE.Mesh(new THREE.CylinderGeometry(0.035, 0.05, 2.55, 8).translate(0, 1.275, 0), pale),
    new THREE.Mesh(new THREE.ShapeGeometry(new THREE.Shape(corners)), red),
    new THREE.Mesh(new THREE.TorusGeometry(0.3, 0.05, 6, 24).rotateX(Math.PI / 2).translate(0, 0.06, 0), red),
  );
  for (const part of group.children) part.castShadow = true;
  return group;
}

export class Marks extends THREE.InstancedMesh {
  constructor() {
    super(new THREE.OctahedronGeometry(0.1).scale(1, 1.4, 1), new THREE.MeshLambertMaterial(), 64);
    this.setColorAt(0, GUARD);
    this.frustumCulled = false;
  }

  /** Red over guards, and blue over the selected, hidden or not. */
  show(characters, rows, selected) {
    this.count = 0;
    characters.forEach((character, number) => {
      const { position, visible, fallen } = rows.of(character);
      const chosen = selected.includes(number);
      if (!chosen && !(character.guard && visible && !fallen)) return;
      position.y += character.height + 0.25;
      const size = chosen ? 1.3 : 1;
      this.setMatrixAt(this.count, new THREE.Matrix4().makeScale(size, size, size).setPosition(position));
      this.setColorAt(this.count++, chosen ? CHOSEN : GUARD);
    });
    this.instanceMatrix.needsUpdate = this.instanceColor.needsUpdate = true;
  }
}

export class Lines extends THREE.Group {
  constructor() {
    super();
    for (const [name, color] of Object.entries(LINES)) {
      const material = new THREE.LineBasicMaterial({ color, depthTest: false, transparent: true });
      const lines = new THREE.LineSegments(new THREE.BufferGeometry(), material);
      this.add(Object.assign(lines, { name, frustumCulled: false, renderOrder: 5 }));
    }
  }

  /** `numbers` has the ends of as many lines of each kind as `counts` says, in that order. */
  show(counts, numbers) {
    for (const lines of this.children) lines.visible = false;
    for (const [name, count] of Object.entries(counts)) {
      const lines = this.getObjectByName(name);
      const { geometry } = lines;
      if (!(geometry.attributes.position?.count >= count * 2)) {
        geometry.dispose();
        geometry.setAttribute("position", new THREE.BufferAttribute(new Float32Array(count * 12), 3));
      }
      geometry.attributes.position.set(numbers.subarray(0, count * 6)).needsUpdate = true;
      geometry.setDrawRange(0, count * 2);
      lines.visible = count > 0;
      numbers = numbers.subarray(count * 6);
    }
  }
}
