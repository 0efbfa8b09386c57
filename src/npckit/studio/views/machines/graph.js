// The graph: cards that can be dragged and joined. Their places are kept in the browser.
import { GRID, HEAD, ROW, Router, curve, layOut, separate, snap } from "npckit-graph";

const HUES = [210, 165, 275, 25, 320, 95, 190, 245, 55];
const MOST_ROUTED = 250; // wires; more are drawn as plain curves
const ruler = document.createElement("canvas").getContext("2d");

export default {
  template: `
    <div class="machine-graph" :class="{ focused: !!selected }" @wheel.prevent="wheel" @pointerdown="pan" @dblclick.self="add"
         :style="{ backgroundPosition: view.x + 'px ' + view.y + 'px' }">
      <div class="machine-sheet" :style="{ transform: 'translate(' + view.x + 'px,' + view.y + 'px) scale(' + view.scale + ')' }">
        <svg width="1" height="1">
          <marker id="machine-arrow" viewBox="0 0 10 10" refX="9" refY="5" markerWidth="9" markerHeight="9"
                  markerUnits="userSpaceOnUse" orient="auto"><path d="M0 0L10 5L0 10z" fill="context-stroke"/></marker>
          <g v-for="wire in wires" :key="wire.id" class="machine-wire" :class="wireClass(wire)" :style="{ '--hue': wire.hue }"
             @pointerdown.stop="$emit('choose', wire.id)">
            <path :d="wire.path" class="reach"/><path :d="wire.path" class="line" marker-end="url(#machine-arrow)"/>
          </g>
          <path v-if="band" :d="band" class="machine-band" marker-end="url(#machine-arrow)"/>
        </svg>
        <div v-for="card in shown" :key="card.id" class="machine-card" :data-id="card.id" :data-state="card.any ? null : card.name"
             :class="[card.fault, { any: card.any, final: card.final, dropped: card.dropped, selected: card.id === selected, active: live.active.includes(card.id) }]"
             :style="{ left: card.x + 'px', top: card.y + 'px', width: card.width + 'px', height: card.height + 'px', '--hue': card.hue }"
             @pointerdown.stop="drag($event, card)">
          <div class="head" :title="card.tip">
            <i v-if="card.icon" class="material-icons">{{ card.icon }}</i><b>{{ card.name }}</b><span>{{ card.detail }}</span>
          </div>
          <div v-for="row in card.rows" :key="row.id" class="way" :data-id="row.id" :title="row.tip"
               :class="[row.fault, { selected: row.id === selected, taken: row.id === live.taken }]"
               @pointerenter="hovered = row.id" @pointerleave="hovered = null">
            <span>{{ row.key }}</span><em :style="{ '--hue': hueOf(row.to) }">{{ row.target }}</em>
          </div>
          <div v-if="!card.final" class="handle" title="Drag to a state to add a transition" @pointerdown.stop="join($event, card)">+</div>
        </div>
      </div>
    </div>`,
  props: { cards: Array, file: String, selected: String, live: Object },
  data: () => ({ shown: [], wires: [], view: { x: 0, y: 0, scale: 1 }, band: null, hovered: null }),
  mounted() {
    this.observer = new ResizeObserver(() => (this.places ? this.steered || this.fit() : this.rebuild()));
    this.observer.observe(this.$el);
  },
  unmounted() {
    this.observer.disconnect();
  },
  computed: {
    source() {
      return JSON.stringify([this.file, this.cards]);
    },
  },
  watch: {
    source() {
      this.rebuild();
    },
  },
  methods: {
    hueOf(id) {
      return this.shown.find((card) => card.id === id)?.hue;
    },
    wireClass({ id, from, to }) {
      return { near: [id, from, to].includes(this.selected), selected: id === this.selected || id === this.hovered, taken: id === this.live.taken };
    },
    rebuild() {
      if (!this.$el.clientWidth) return;
      const fresh = this.opened !== this.file;
      if (fresh) this.places = new Map(JSON.parse(localStorage.getItem(`npckit-graph:${this.file}`) ?? "[]"));
      this.opened = this.file;
      ruler.font = `12px ${getComputedStyle(this.$el).fontFamily}`;
      const cards = this.cards.map((card, index) => {
        const lines = [`${card.name}${card.detail}MM`, ...card.rows.map((row) => row.key + row.target)];
        const width = Math.min(280, Math.max(110, snap(36 + Math.max(...lines.map((line) => ruler.measureText(line).width)))));
        return { ...card, width, height: HEAD + ROW * card.rows.length, hue: HUES[(index + HUES.length - 1) % HUES.length] };
      });
      const laid = cards.some((card) => this.places.has(card.id)) ? null : layOut(cards, this.$el.clientWidth - 90, this.$el.clientHeight - 90);
      const gone = this.shown.filter((old) => !cards.some((card) => card.id === old.id));
      const added = cards.filter((card) => !this.places.has(card.id));
      const renamed = !fresh && gone.length === 1 && added.length === 1 && [gone[0].x, gone[0].y];
      const right = Math.max(0, ...[...this.places.values()].map(([x]) => x));
      for (const card of cards) {
        const below = Math.max(0, ...cards.map((other) => (other.y ?? 0) + other.height));
        [card.x, card.y] = laid?.get(card.id) ?? this.places.get(card.id) ?? (renamed || this.spot || [right, below]);
      }
      this.spot = null;
      this.shown = cards;
      this.settle();
      if (fresh || !this.steered) this.fit();
    },
    settle() {
      separate(this.shown);
      for (const card of this.shown) this.places.set(card.id, [card.x, card.y]);
      if (this.moved === this.file) localStorage.setItem(`npckit-graph:${this.file}`, JSON.stringify([...this.places]));
      const cards = this.shown.map((card) => ({ ...card }));
      const router = cards.flatMap((card) => card.rows).length <= MOST_ROUTED && new Router(cards);
      this.wire(cards, router ? router.route.bind(router) : curve);
    },
    wire(cards, path) {
      const byId = new Map(cards.map((card) => [card.id, card]));
      this.wires = cards.flatMap((from) =>
        from.rows.flatMap((row, index) => {
          const to = byId.get(row.to);
          return to ? [{ id: row.id, from: from.id, to: to.id, hue: to.hue, path: path(from, index, to, row.id) }] : [];
        }),
      );
    },
    tidy() {
      localStorage.removeItem(`npckit-graph:${this.file}`);
      this.opened = this.moved = null;
      this.rebuild();
    },
    fit() {
      if (!this.shown.length) return;
      const edge = (pick, value) => pick(...this.shown.map(value));
      const [left, right] = [edge(Math.min, (c) => c.x), edge(Math.max, (c) => c.x + c.width)];
      const [top, bottom] = [edge(Math.min, (c) => c.y), edge(Math.max, (c) => c.y + c.height)];
      const { clientWidth: width, clientHeight: height } = this.$el;
      const scale = Math.min(1.15, width / (right - left + 9 * GRID), height / (bottom - top + 9 * GRID));
      this.view = { x: Math.round((width - (left + right) * scale) / 2), y: Math.round((height - (top + bottom) * scale) / 2), scale };
      this.steered = false;
    },
    at(event) {
      const box = this.$el.getBoundingClientRect();
      return [(event.clientX - box.left - this.view.x) / this.view.scale, (event.clientY - box.top - this.view.y) / this.view.scale];
    },
    // Calls move(dx, dy, event) until the button is let go, and then end(whether it moved, event).
    follow(start, move, end) {
      if (start.button > 1) return;
      const listening = new AbortController();
      let moved = false;
      const on = (name, handler) => window.addEventListener(name, handler, { signal: listening.signal });
      on("pointermove", (event) => {
        const [dx, dy] = [event.clientX - start.clientX, event.clientY - start.clientY];
        if ((moved ||= Math.hypot(dx, dy) > 4)) move(dx, dy, event);
      });
      for (const name of ["pointerup", "pointercancel"]) on(name, (event) => (listening.abort(), end(moved, event)));
    },
    pan(start) {
      const { x, y } = this.view;
      this.follow(start, (dx, dy) => Object.assign(this.view, { x: x + dx, y: y + dy }), (moved) => (moved ? (this.steered = true) : this.$emit("choose", "")));
    },
    wheel(event) {
      const [x, y] = this.at(event);
      const { view } = this;
      const scale = Math.min(2.5, Math.max(0.1, view.scale * Math.exp(-event.deltaY / 700)));
      this.view = { x: view.x + x * (view.scale - scale), y: view.y + y * (view.scale - scale), scale };
      this.steered = true;
    },
    drag(start, card) {
      const { x, y } = card;
      const still = new Map(this.wires.map((wire) => [wire.id, wire.path]));
      const move = (dx, dy) => {
        Object.assign(card, { x: snap(x + dx / this.view.scale), y: snap(y + dy / this.view.scale) });
        this.wire(this.shown, (from, index, to, id) => (from === card || to === card ? curve(from, index, to) : still.get(id)));
      };
      this.follow(start, move, (moved) => {
        if (!moved) return this.$emit("choose", start.target.closest("[data-id]").dataset.id);
        this.moved = this.file;
        this.steered = true;
        this.settle();
      });
    },
    join(start, card) {
      const from = this.at(start);
      this.follow(start, (dx, dy, event) => (this.band = `M${from}L${this.at(event)}`), (moved, event) => {
        this.band = null;
        const to = document.elementFromPoint(event.clientX, event.clientY)?.closest("[data-state]");
        if (!moved || to) this.$emit("join", { origin: card.any ? null : card.name, to: moved ? to.dataset.state : null });
      });
    },
    add(event) {
      this.spot = this.at(event).map(snap);
      this.$emit("add");
    },
  },
};
