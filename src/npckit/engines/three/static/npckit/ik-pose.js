// A character's joints in the world, and the mathematics that bends them. No argument is changed.
import * as THREE from "three";

const IN_LINE = 1e-6; // the sine of an angle below which two directions are in line
const STRAIGHT = 0.02; // a limb with less bend than this, as a sine, may owe it to a careless rig

export const vector = (x = 0, y = 0, z = 0) => new THREE.Vector3(x, y, z);
export const [ZERO, UP] = [vector(), vector(0, 1, 0)].map(Object.freeze);
export const add = (a, b, k = 1) => vector(a.x + b.x * k, a.y + b.y * k, a.z + b.z * k);
export const sub = (a, b) => add(a, b, -1);
export const times = (a, k) => vector(a.x * k, a.y * k, a.z * k);
export const cross = (a, b) => vector().crossVectors(a, b);
export const unit = (a) => times(a, 1 / (a.length() || 1));
export const flat = (a) => vector(a.x, 0, a.z);
export const turned = (turn, a) => vector(a.x, a.y, a.z).applyQuaternion(turn);
export const toward = (from, to, most) => from + THREE.MathUtils.clamp(to - from, -most, most);

// The rotation about the vector `axis`, by its length.
export function rotation(axis) {
  return new THREE.Quaternion().setFromAxisAngle(unit(axis), axis.length());
}

// The axis of `turn` times its angle, the short way round.
export function axisOf({ x, y, z, w }) {
  const axis = vector(x, y, z);
  return times(unit(axis), 2 * Math.atan2(axis.length(), Math.abs(w)) * (w < 0 ? -1 : 1));
}

export const between = (a, b) => new THREE.Quaternion().setFromUnitVectors(unit(a), unit(b));

// Turns the bones `upper` and `lower` so that together they are `target`, or point at it. The
// middle joint goes towards `pole`, or without one stays in its plane. `bend` is where a straight
// limb would bend. Returns each bone's whole turn.
export function solveTwoBones(upper, lower, target, bend, pole = ZERO) {
  const [a, b] = [upper.length(), lower.length()];
  const span = either(add(upper, lower), upper, 0);
  const aim = either(target, span, 0);
  const ifStraight = either(cross(unit(bend), span), vector(-span.y, span.x, 0), IN_LINE);
  const hinge = either(cross(unit(upper), unit(lower)), ifStraight, STRAIGHT);
  const newHinge = either(cross(unit(pole), aim), turned(between(span, aim), hinge), IN_LINE);
  const distance = THREE.MathUtils.clamp(target.length(), Math.abs(a - b), a + b);
  const along = (a * a - b * b + distance * distance) / (2 * distance || 1);
  const out = Math.sqrt(Math.max(a * a - along * along, 0));
  const newUpper = add(times(aim, along), cross(aim, newHinge), out);
  const newLower = sub(times(aim, distance), newUpper);
  return [lay(upper, hinge, newUpper, newHinge), lay(lower, hinge, newLower, newHinge)];
}

const either = (first, second, least) => unit(first.length() > least ? first : second);

// The rotation that lays `bone` along `newBone`, twisted so that the hinges agree.
function lay(bone, hinge, newBone, newHinge) {
  const [swing, axis] = [between(bone, newBone), unit(newBone)];
  const swung = turned(swing, hinge);
  const twist = Math.atan2(cross(swung, newHinge).dot(axis), swung.dot(newHinge));
  return rotation(times(axis, twist)).multiply(swing);
}

const [local, other, pulled] = [new THREE.Matrix4(), new THREE.Matrix4(), vector()];

// Works out only the matrices that are asked for. Joint -1 is the model.
export class Pose {
  #model;
  #nodes;
  #joints = new Map(); // by node

  constructor(model, nodes) {
    this.#nodes = nodes;
    this.#model = { node: model, children: [], matrix: new THREE.Matrix4(), known: false };
    this.#joints.set(model, this.#model);
  }

  // Starts from what the nodes hold now.
  read() {
    forget(this.#model);
    this.#model.node.updateWorldMatrix(true, false);
    this.#model.matrix.copy(this.#model.node.matrixWorld);
    this.#model.known = true;
  }

  matrix(joint) {
    return joint < 0 ? this.#model.matrix : matrixOf(this.#jointOf(this.#nodes[joint]));
  }

  place(joint) {
    return vector().setFromMatrixPosition(this.matrix(joint));
  }

  point(joint, point) {
    return vector(...point).applyMatrix4(this.matrix(joint));
  }

  direction(joint, direction) {
    return vector(...direction).transformDirection(this.matrix(joint));
  }

  // Where `joint` would be after a `turn` about `pivot`, and then a `shift`.
  moved(joint, turn, pivot, shift = ZERO) {
    const matrix = new THREE.Matrix4().makeRotationFromQuaternion(turn);
    matrix.setPosition(add(sub(pivot, turned(turn, pivot)), shift));
    return matrix.multiply(this.matrix(joint));
  }

  // Puts `joint` at `matrix`, with all below it. It keeps its own scale.
  put(joint, matrix) {
    const found = this.#jointOf(this.#nodes[joint]);
    const { node, parent } = found;
    local.copy(matrixOf(parent)).invert().multiply(matrix);
    // Clips hide a part by a scale of 0, which leaves it no rotation.
    if (!(Math.abs(local.determinant()) > 0)) return;
    node.position.setFromMatrixPosition(local);
    local.scale(vector(1, 1, 1).divide(node.scale));
    node.quaternion.setFromRotationMatrix(other.extractRotation(local)).normalize();
    forget(found);
  }

  // Skins a few vertices, whose `joints` pull them as `engines/limbs.py` says, into `points`.
  skin({ joints }, points) {
    // About the model's place: far from the origin, weights that do not quite add up would tell.
    const origin = this.place(-1);
    for (const point of points) point.copy(origin);
    for (const { joint, vertices, pulls } of joints) {
      const matrix = this.matrix(joint);
      for (let n = 0; n < vertices.length; n++) {
        pulled.fromArray(pulls, 4 * n).applyMatrix4(matrix).sub(origin);
        points[vertices[n]].addScaledVector(pulled, pulls[4 * n + 3]);
      }
    }
    return points;
  }

  #jointOf(node) {
    if (!this.#joints.has(node)) {
      const parent = this.#jointOf(node.parent);
      const joint = { node, parent, children: [], matrix: new THREE.Matrix4(), known: false };
      parent.children.push(joint);
      this.#joints.set(node, joint);
    }
    return this.#joints.get(node);
  }
}

function matrixOf(joint) {
  if (!joint.known) {
    const { position, quaternion, scale } = joint.node;
    const above = matrixOf(joint.parent);
    joint.matrix.compose(position, quaternion, scale).premultiply(above);
    joint.known = true;
  }
  return joint.matrix;
}

function forget(joint) {
  if (!joint.known) return;
  joint.known = false;
  joint.children.forEach(forget);
}
