// How low a pose has its soles, so that a blend can be lifted out of the ground.
import { NODE } from "./layout.js";

export class Soles {
  // Metres in model space, as `measure` found it.
  lowest = 0;
  #nodes;
  #parents;
  #rows;
  #links; // for each influence: where its joint's row of heights is, and 1 if it ends a vertex
  #points; // and its point, times its weight

  constructor(layout, vertices) {
    const influences = vertices.flat();
    const nodes = [...new Set(influences.flatMap(({ joint }) => layout.lineage(joint)))];
    const slot = (node) => 4 * (nodes.indexOf(node) + 1);
    this.#nodes = Int32Array.from(nodes, (node) => NODE * node);
    this.#parents = Int32Array.from(nodes, (node) => slot(layout.parents[node]));
    // Only heights matter, so only the second row of each matrix is kept. The model's comes first.
    this.#rows = new Float64Array(4 * (nodes.length + 1));
    this.#rows[1] = 1;
    const links = (vertex) => vertex.flatMap(({ joint }, i) => [slot(joint), i === vertex.length - 1]);
    this.#links = Int32Array.from(vertices.flatMap(links));
    const weighted = ({ point, weight }) => [...point, 1].map((value) => value * weight);
    this.#points = Float64Array.from(influences.flatMap(weighted));
  }

  measure(pose) {
    const rows = this.#rows;
    for (let index = 0; index < this.#nodes.length; index++) {
      const at = this.#nodes[index], above = this.#parents[index], here = 4 * index + 4;
      const a = rows[above], b = rows[above + 1], c = rows[above + 2];
      const x = pose[at], y = pose[at + 1], z = pose[at + 2], w = pose[at + 3];
      // The parent's row, turned by the inverse of the quaternion.
      const tx = 2 * (b * z - c * y), ty = 2 * (c * x - a * z), tz = 2 * (a * y - b * x);
      rows[here] = (a + w * tx + ty * z - tz * y) * pose[at + 7];
      rows[here + 1] = (b + w * ty + tz * x - tx * z) * pose[at + 8];
      rows[here + 2] = (c + w * tz + tx * y - ty * x) * pose[at + 9];
      rows[here + 3] = rows[above + 3] + a * pose[at + 4] + b * pose[at + 5] + c * pose[at + 6];
    }
    const links = this.#links, points = this.#points;
    let lowest = Infinity;
    for (let link = 0, at = 0, height = 0; link < links.length; link += 2, at += 4) {
      const row = links[link];
      height += rows[row] * points[at] + rows[row + 1] * points[at + 1];
      height += rows[row + 2] * points[at + 2] + rows[row + 3] * points[at + 3];
      if (!links[link + 1]) continue;
      if (height < lowest) lowest = height;
      height = 0;
    }
    this.lowest = lowest;
  }
}
