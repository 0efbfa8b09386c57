// Wires from rows to cards: the cheapest way over a grid, round the cards. Wires into one card
// run together, and keep off the others.

import { GRID, HEAD, ROW } from "./layout.js";

const STEPS = [[1, 0], [0, 1], [-1, 0], [0, -1]];
const MARGIN = 6;
const COST = { own: 0.6, turn: 4, crossing: 3, overlap: 12, close: 1.5 };
const MOST_CELLS = 150_000;

const rowY = (card, index) => card.y + HEAD + ROW * index + ROW / 2;

class Heap {
  items = [];

  push(item) {
    const { items } = this;
    let at = items.length;
    for (; at && items[(at - 1) >> 1][0] > item[0]; at = (at - 1) >> 1) items[at] = items[(at - 1) >> 1];
    items[at] = item;
  }

  pop() {
    const { items } = this;
    const [first, last] = [items[0], items.pop()];
    let at = 0;
    for (let child = 1; child < items.length; at = child, child = 2 * at + 1) {
      if (items[child + 1]?.[0] < items[child][0]) child++;
      if (items[child][0] >= last[0]) break;
      items[at] = items[child];
    }
    if (items.length) items[at] = last;
    return first;
  }
}

export class Router {
  constructor(cards) {
    this.left = Math.min(...cards.map((card) => card.x)) - MARGIN * GRID;
    this.top = Math.min(...cards.map((card) => card.y)) - MARGIN * GRID;
    this.columns = (Math.max(...cards.map((card) => card.x + card.width)) - this.left) / GRID + MARGIN;
    this.cells = this.columns * ((Math.max(...cards.map((card) => card.y + card.height)) - this.top) / GRID + MARGIN);
    if (!(this.cells <= MOST_CELLS)) return;
    this.cards = new Int16Array(this.cells); // 1 + the index of the card on a cell, or -1 beside one
    this.wires = new Int16Array(this.cells * 4); // the same for the target of a wire, by direction
    this.numbers = new Map(cards.map((card, index) => [card, index + 1]));
    for (const grown of [GRID, 0])
      for (const [card, number] of this.numbers)
        for (let y = card.y - grown; y <= card.y + card.height + grown; y += GRID)
          this.cards.fill(grown ? -1 : number, this.cell(card.x - grown, y), this.cell(card.x + card.width + grown, y) + 1);
  }

  cell(x, y) {
    return ((y - this.top) / GRID) * this.columns + (x - this.left) / GRID;
  }

  point(cell) {
    return [this.left + (cell % this.columns) * GRID, this.top + Math.floor(cell / this.columns) * GRID];
  }

  // The SVG path from row `index` of `from` to `to`.
  route(from, index, to) {
    const points = this.cards && this.search(from, rowY(from, index), to);
    return points ? rounded(points) : curve(from, index, to);
  }

  search(from, y, to) {
    const target = this.numbers.get(to);
    const [heap, before] = [new Heap(), new Map()];
    heap.push([0, 0, this.cell(from.x + from.width, y) * 4, -1]);
    heap.push([0, 2, this.cell(from.x, y) * 4 + 2, -1]);
    while (heap.items.length) {
      const [, spent, here, last] = heap.pop();
      if (before.has(here)) continue;
      before.set(here, last);
      const [cell, heading] = [here >> 2, here & 3];
      if (last >= 0 && this.cards[cell] === target) return this.trace(before, here, target);
      // Beside a card it goes straight, which leaves room for the arrow.
      for (const way of this.cards[cell] ? [heading] : [heading, (heading + 1) & 3, (heading + 3) & 3]) {
        const next = cell + STEPS[way][0] + STEPS[way][1] * this.columns;
        if (next < 0 || next >= this.cells || next % this.columns === 0 || before.has(next * 4 + way)) continue;
        const [nx, ny] = this.point(next);
        const enters = way & 1 ? nx > to.x + GRID && nx < to.x + to.width - GRID : ny === to.y + GRID;
        if (this.cards[next] > 0 && !(this.cards[next] === target && enters)) continue;
        const other = (direction) => ![0, target].includes(this.wires[next * 4 + (direction & 3)]);
        const cost =
          spent +
          (this.wires[next * 4 + way] === target ? COST.own : 1) +
          COST.turn * (way !== heading) +
          COST.close * (this.cards[next] < 0) +
          COST.overlap * (other(way) || this.wires[next * 4 + ((way + 2) & 3)] > 0) +
          COST.crossing * (other(way + 1) || other(way + 3));
        const away = Math.max(0, to.x - nx, nx - to.x - to.width) + Math.max(0, to.y - ny, ny - to.y - to.height);
        heap.push([cost + (0.9 * away) / GRID, cost, next * 4 + way, here]);
      }
    }
    return null;
  }

  trace(before, end, target) {
    const points = [];
    for (let here = end, after = -1; here >= 0; after = here, here = before.get(here)) {
      this.wires[here] = target;
      if (after < 0 || before.get(here) < 0 || (after & 3) !== (here & 3)) points.unshift(this.point(here >> 2));
    }
    return points;
  }
}

function rounded(points) {
  const near = ([x, y], [tx, ty]) => `${x + 5 * Math.sign(tx - x)} ${y + 5 * Math.sign(ty - y)}`;
  const corners = points.slice(1, -1).map((at, i) => `L${near(at, points[i])}Q${at} ${near(at, points[i + 2])}`);
  return `M${points[0]}${corners.join("")}L${points.at(-1)}`;
}

// A wire that minds nothing in its way: while a card is dragged, or where there is no way round.
export function curve(from, index, to) {
  const out = to.x + to.width < from.x ? -1 : 1;
  const into = to.x > from.x + from.width ? -1 : 1;
  const [x, y] = [from.x + (out > 0) * from.width, rowY(from, index)];
  const [tx, ty] = [to.x + (into > 0) * to.width, to.y + GRID];
  return `M${x} ${y}C${x + 50 * out} ${y} ${tx + 50 * into} ${ty} ${tx} ${ty}`;
}
