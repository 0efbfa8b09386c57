// Where the cards go. A card is a state: a head, and a row for each transition out of it.

export const GRID = 10;
export const HEAD = 30;
export const ROW = 20;
const GUTTER = 100;
const GAP = 30;

export const snap = (value) => Math.round(value / GRID) * GRID;

// Columns by the number of transitions from a root. What nothing leads to comes last.
function ranked(cards) {
  const byId = new Map(cards.map((card) => [card.id, card]));
  const columns = [];
  const seen = new Set();
  let next = cards.filter((card) => card.root);
  while (seen.size < cards.length) {
    if (!next.length) next = cards.filter((card) => !seen.has(card));
    columns.push(next);
    next.forEach((card) => seen.add(card));
    const targets = next.flatMap((card) => card.rows.map((row) => byId.get(row.to)));
    next = [...new Set(targets)].filter((card) => card && !seen.has(card));
  }
  return columns;
}

function placed(columns, limit) {
  const places = new Map();
  const heightOf = (stack) => stack.reduce((sum, card) => sum + card.height + GAP, -GAP);
  const stacks = columns.flatMap((column) => {
    const parts = [[]];
    for (const card of column) {
      if (parts.at(-1).length && heightOf([...parts.at(-1), card]) > limit) parts.push([]);
      parts.at(-1).push(card);
    }
    return parts;
  });
  const height = Math.max(1, ...stacks.map(heightOf));
  let x = 0;
  for (const stack of stacks) {
    let y = snap((height - heightOf(stack)) / 2);
    for (const card of stack) {
      places.set(card.id, [x, y]);
      y += card.height + GAP;
    }
    x += Math.max(...stack.map((card) => card.width)) + GUTTER;
  }
  return { places, width: x - GUTTER, height };
}

// A Map from id to [x, y]. Tall columns are folded, as far as that lets the whole be drawn larger.
export function layOut(cards, width, height) {
  const columns = ranked(cards);
  const scale = (trial) => Math.min(1, width / trial.width, height / trial.height);
  const trials = [Infinity, 2400, 1600, 1200, 900, 750, 600, 500, 400].map((limit) => placed(columns, limit));
  return trials.reduce((best, trial) => (scale(trial) > scale(best) * 1.05 ? trial : best)).places;
}

// Push down each card that another covers, as happens when that one gains a row.
export function separate(cards) {
  const sorted = [...cards].sort((a, b) => a.y - b.y);
  sorted.forEach((card, index) => {
    for (const above of sorted.slice(0, index)) {
      const beside = card.x >= above.x + above.width + GAP || above.x >= card.x + card.width + GAP;
      if (!beside) card.y = Math.max(card.y, above.y + above.height + GAP);
    }
  });
}
