// The ground, as rays that point straight down meet it.
import * as THREE from "three";

const SEAM = 1e-6; // of a triangle: a ray this near to its edge meets it, so none slips between two
const MOST_CELLS = 1024; // along one side of the grid
const CROWDING = 16; // cells that a triangle is listed in, on average, before the grid is coarsened
// A row of the table: a corner, the inverse of the edges from it in x and z, and the two slopes.
const ROW = 9;

const indexed = new WeakMap();

export class Ground {
  #source;
  #grid;

  static of(source) {
    if (source instanceof Ground) return source;
    if (!indexed.has(source)) indexed.set(source, new Ground(source));
    return indexed.get(source);
  }

  constructor(source) {
    if (typeof source !== "function" && !source?.isObject3D) {
      throw new Error(`npckit: a ground is a mesh, an Object3D or a ray function, not ${source}`);
    }
    this.#source = source;
    this.update();
  }

  update() {
    if (this.#source.isObject3D) this.#grid = new Grid(trianglesOf(this.#source));
  }

  heightAt(x, z, top = Infinity, length = Infinity) {
    return this.cast(x, z, top, length)?.height ?? NaN;
  }

  cast(x, z, top, length) {
    if (this.#grid) return this.#grid.cast(x, z, top, length < Infinity ? top - length : -Infinity);
    const hit = this.#source(new THREE.Vector3(x, top, z), length);
    if (!hit) return null;
    if (!hit.point || !hit.normal) {
      throw new Error("npckit: a ray function returns { point, normal }, or null for a miss");
    }
    if (!Number.isFinite(hit.point.y)) return null;
    const { x: nx, y: ny, z: nz } = hit.normal;
    const [slopeX, slopeZ] = Math.abs(ny) > SEAM ? [-nx / ny, -nz / ny] : [0, 0];
    return { height: hit.point.y, slopeX, slopeZ };
  }
}

// Lists the triangles that are not upright: rows of the table, and their bounds in x and z.
function trianglesOf(root) {
  const [rows, bounds] = [[], []];
  const [a, b, c] = [0, 1, 2].map(() => new THREE.Vector3());
  const add = ({ index, attributes: { position } }, matrix) => {
    const read = (to, at) => to.fromBufferAttribute(position, index ? index.getX(at) : at);
    for (let at = 0; at + 2 < (index ?? position).count; at += 3) {
      [a, b, c].forEach((corner, n) => read(corner, at + n).applyMatrix4(matrix));
      const [xs, zs] = [[a.x, b.x, c.x], [a.z, b.z, c.z]];
      const area = b.sub(a).x * c.sub(a).z - c.x * b.z;
      if (!(Math.abs(area) > SEAM * b.length() * c.length())) continue;
      const [sx, sz, tx, tz] = [c.z / area, -c.x / area, -b.z / area, b.x / area];
      rows.push(a.x, a.y, a.z, sx, sz, tx, tz, sx * b.y + tx * c.y, sz * b.y + tz * c.y);
      bounds.push(Math.min(...xs), Math.min(...zs), Math.max(...xs), Math.max(...zs));
    }
  };
  const visit = (node) => {
    // A character that stands in the level is no part of it, nor is what it holds.
    if (node.isBone || node.isSkinnedMesh || node.userData.npckit?.index !== undefined) return;
    if (node.isInstancedMesh) {
      for (let n = 0, matrix = new THREE.Matrix4(); n < node.count; n++) {
        node.getMatrixAt(n, matrix);
        add(node.geometry, matrix.premultiply(node.matrixWorld));
      }
    } else if (node.isMesh && node.geometry.attributes.position) {
      add(node.geometry, node.matrixWorld);
    }
    node.children.forEach(visit);
  };
  root.updateWorldMatrix(true, true);
  visit(root);
  return { rows: Float64Array.from(rows), bounds };
}

// Cells along x and z, each with a list of the triangles that may lie over it.
class Grid {
  constructor({ rows, bounds }) {
    const count = rows.length / ROW;
    const box = new THREE.Box2();
    const corner = new THREE.Vector2();
    for (let at = 0; at < bounds.length; at += 2) box.expandByPoint(corner.fromArray(bounds, at));
    const { x: width, y: depth } = box.getSize(corner);
    Object.assign(this, { rows, x: box.min.x, z: box.min.y });
    // A cell starts as large as the median triangle. It grows until the lists fit in memory.
    const [wide, deep] = [0, 1].map((axis) => {
      const extent = (_, n) => bounds[4 * n + 2 + axis] - bounds[4 * n + axis];
      return Float64Array.from({ length: count }, extent).sort()[count >> 1] ?? 1;
    });
    let listed = Infinity;
    for (let grown = 1; listed > Math.max(CROWDING * count, MOST_CELLS ** 2); grown *= 2) {
      const cells = (many) => Math.ceil(THREE.MathUtils.clamp(many, 1, MOST_CELLS) / grown);
      [this.columns, this.lines] = [cells(width / wide), cells(depth / deep)];
      [this.perX, this.perZ, listed] = [this.columns / width, this.lines / depth, 0];
      this.#cover(bounds, (_, first, last) => (listed += last - first + 1));
    }
    const starts = (this.starts = new Uint32Array(this.columns * this.lines + 1));
    this.#cover(bounds, (_, first, last) => {
      for (let cell = first; cell <= last; cell++) starts[cell]++;
    });
    for (let cell = 1; cell < starts.length; cell++) starts[cell] += starts[cell - 1];
    this.lists = new Uint32Array(listed);
    this.#cover(bounds, (triangle, first, last) => {
      for (let cell = first; cell <= last; cell++) this.lists[--starts[cell]] = triangle * ROW;
    });
  }

  cast(x, z, top, bottom) {
    const { rows, starts, lists } = this;
    const cell = this.#line(z) * this.columns + this.#column(x);
    let [best, height] = [-1, bottom];
    for (let entry = starts[cell]; entry < starts[cell + 1]; entry++) {
      const at = lists[entry];
      const dx = x - rows[at];
      const dz = z - rows[at + 2];
      const s = rows[at + 3] * dx + rows[at + 4] * dz;
      const t = rows[at + 5] * dx + rows[at + 6] * dz;
      if (s < -SEAM || t < -SEAM || s + t > 1 + SEAM) continue;
      const y = rows[at + 1] + rows[at + 7] * dx + rows[at + 8] * dz;
      if (y <= top && y >= height) [best, height] = [at, y];
    }
    return best < 0 ? null : { height, slopeX: rows[best + 7], slopeZ: rows[best + 8] };
  }

  #column(x) {
    return Math.max(Math.min(Math.floor((x - this.x) * this.perX), this.columns - 1), 0);
  }

  #line(z) {
    return Math.max(Math.min(Math.floor((z - this.z) * this.perZ), this.lines - 1), 0);
  }

  // Calls `visit` with each triangle, and each run of cells within its bounds.
  #cover(bounds, visit) {
    for (let at = 0; at < bounds.length; at += 4) {
      const [first, last] = [this.#column(bounds[at]), this.#column(bounds[at + 2])];
      for (let line = this.#line(bounds[at + 1]); line <= this.#line(bounds[at + 3]); line++) {
        visit(at / 4, line * this.columns + first, line * this.columns + last);
      }
    }
  }
}
