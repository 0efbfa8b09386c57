import { Figure } from "npckit-stage/figure.js";
import { listenForKeys } from "npckit-stage/keys.js";
import { Pins, drag, layOut } from "npckit-stage/pins.js";
import { Stage, THREE, loadModel } from "npckit-stage/stage.js";
import { Tool, Transport } from "npckit-stage/transport.js";

const OVERLAYS = { skeleton: "Skeleton", sockets: "Sockets", contacts: "Contacts", trails: "Trails" };
const VIEWS = { orbit: "Orbit", front: "Front", side: "Side" };
// The page's viewers. A key goes to the one last pointed at, of those that have a use for it.
const viewers = new Set();
const taker = (key) => [...viewers].findLast((v) => v.cast.length && (key === "f" || v.transport));

export default {
  components: { Pins, Tool, Transport },
  props: {
    figures: { type: Array, default: () => [] },
    takes: { type: Array, default: () => [] },
    orders: Object,
    busy: Boolean,
    toggles: Boolean,
    transport: Boolean,
  },
  template: `
    <div class="stage-viewer" :data-ready="!working && shown.length > 0" :data-clip="state.clip"
         @pointerenter="activate">
      <div class="stage-picture">
        <div ref="picture" class="stage-fill" @dblclick="frame"></div>
        <Pins :pins="pins" @grab="grab" />
        <div class="stage-panes">
          <div v-for="(about, side) in shown">
            <span v-if="about.label" class="stage-label">{{ about.label }}</span>
            <small v-if="pace(side)">floor {{ pace(side).toFixed(2) }} m/s</small>
            <small v-if="state.clip !== null && !takes[side] && !working">no clip “{{ state.clip }}”</small>
          </div>
        </div>
        <div v-if="shown.length" class="stage-tools">
          <div v-if="toggles">
            <Tool v-for="(text, name) in overlays" :on="state[name]" @click="set(name, !state[name])">{{ text }}</Tool>
          </div>
          <div class="stage-views">
            <Tool v-for="(text, name) in views" :on="state.view === name" @click="set('view', name)">{{ text }}</Tool>
            <Tool icon="center_focus_strong" tip="Frame (F)" @click="frame" />
          </div>
        </div>
        <div v-if="state.weights !== null && shown.length" class="stage-legend">
          <span>{{ state.weights }}</span>0<i></i>1
        </div>
        <div v-if="failure" class="stage-notice" role="alert">{{ failure }}</div>
        <q-spinner v-else-if="working" class="stage-spinner" size="22px" />
      </div>
      <Transport v-if="transport" :state="state" :takes="takes" :duration="duration" :step="step"
                 @toggle="toggle" @step="advance" @scrub="scrub" @speed="set('speed', $event)"
                 @repeat="set('liked', !(state.repeat ?? state.liked)); set('repeat', null)" />
    </div>`,
  data: () => ({
    overlays: OVERLAYS,
    views: VIEWS,
    // `repeat` is what the server asked for, if anything; `liked` is the user's choice.
    state: {
      ...{ clip: null, time: 0, laps: 0, playing: false, speed: 1, repeat: null, liked: true },
      ...{ skeleton: false, sockets: false, contacts: false, trails: false, weights: null },
      ...{ ground: null, mark: null, markers: [], view: "orbit" },
    },
    shown: [],
    pins: [],
    loading: false,
    failure: "",
  }),
  computed: {
    working() {
      return this.busy || this.loading;
    },
    duration() {
      return Math.max(0, ...this.takes.map((take) => take?.duration ?? 0));
    },
    /** Seconds a frame: the clip's own keys, where they are dense enough to be frames. */
    step() {
      const step = this.takes.find(Boolean)?.step;
      return step >= 1 / 121 && step <= 1 / 11 ? step : 1 / 30;
    },
  },
  watch: {
    figures: "load",
    orders: "obey",
    takes() {
      this.stage?.invalidate();
    },
  },
  mounted() {
    // These stay out of `data`: three.js does not work through Vue's proxies.
    Object.assign(this, { cast: [], retired: [], obeyed: 0, loads: 0, wanted: "[]" });
    try {
      this.stage = new Stage(this.$refs.picture);
    } catch {
      this.failure = "This browser has no WebGL 2. Switch on its hardware acceleration, and reload.";
      return;
    }
    this.stage.onFrame = this.tick;
    this.stage.onDrawn = () => {
      for (const figure of this.retired.splice(0)) figure.dispose();
      this.state.view = this.stage.viewing;
      this.pin();
    };
    this.stage.onPane = (pane) => {
      this.cast.forEach((figure, side) => (figure.visible = side === pane));
      if (this.cast[pane]) this.stage.floor.shift.copy(this.cast[pane].shift);
    };
    const keys = {
      " ": (event) => event.repeat || this.toggle(),
      arrowleft: (event) => this.advance(event.shiftKey ? -10 : -1),
      arrowright: (event) => this.advance(event.shiftKey ? 10 : 1),
      f: this.frame,
    };
    const wanted = (key) => taker(key) === this;
    this.activate();
    this.stopKeys = listenForKeys(new Map(Object.entries(keys)), wanted);
    this.obey();
    this.load();
  },
  beforeUnmount() {
    viewers.delete(this);
    this.loads++;
    this.stopKeys?.();
    for (const figure of [...this.cast, ...this.retired]) figure.dispose();
    this.stage?.dispose();
  },
  methods: {
    activate() {
      viewers.delete(this);
      viewers.add(this);
    },
    async load() {
      const { figures, stage } = this;
      if (!stage || JSON.stringify(figures) === this.wanted) return;
      this.wanted = JSON.stringify(figures);
      const number = ++this.loads;
      this.loading = true;
      const results = await Promise.allSettled(figures.map(({ url }) => loadModel(url)));
      const failed = results.find(({ status }) => status === "rejected");
      const stale = number !== this.loads;
      if (failed || stale) for (const { value } of results) value?.dispose();
      if (stale) return;
      this.loading = false;
      this.failure = failed ? `The model cannot be shown: ${failed.reason?.message}. Reload the page.` : "";
      const before = this.shown;
      this.shown = failed ? [] : JSON.parse(this.wanted);
      // They are freed after the next draw, so that their shaders need not be compiled again.
      this.retired.push(...this.cast.map((figure) => figure.removeFromParent()));
      this.cast = this.shown.map((about, side) => new Figure(results[side].value, { ...about }));
      stage.panes = this.cast.length;
      if (!this.cast.length) return;
      stage.scene.add(...this.cast);
      stage.fit(this.extent());
      const turned = stage.heading !== this.shown[0].heading;
      stage.heading = this.shown[0].heading;
      if (turned) stage.view(this.state.view);
      else if (before[0]?.name !== this.shown[0].name) stage.frame();
    },
    obey() {
      const fresh = Object.entries(this.orders).filter(([, [serial]]) => serial > this.obeyed);
      for (const [name, [serial, value]] of fresh.sort((a, b) => a[1][0] - b[1][0])) {
        this.obeyed = serial;
        this.set(name, value);
      }
    },
    set(name, value) {
      const { state, stage } = this;
      if (!stage) return;
      state[name] = name === "time" ? Math.max(value, 0) : value;
      if (name === "clip") state.time = state.laps = 0;
      if (name === "playing" && value && this.duration && state.time >= this.duration) state.time = 0;
      if (name === "view") stage.view(value);
      stage.invalidate();
    },
    toggle() {
      this.set("playing", !this.state.playing);
    },
    scrub(time) {
      this.set("playing", false);
      this.set("time", time);
    },
    advance(frames) {
      const count = Math.round(this.duration / this.step) + 1;
      const frame = Math.round(Math.min(this.state.time, this.duration) / this.step) + frames;
      this.scrub(Math.min(THREE.MathUtils.euclideanModulo(frame, count) * this.step, this.duration));
    },
    /** The Box3 of the present poses. With `rest`, a body's rest pose counts too. */
    extent(rest = true) {
      const box = new THREE.Box3();
      this.tick(0);
      for (const { model } of this.cast) {
        box.union(model.measure());
        if (rest && model.meshes.length) box.union(model.bounds);
      }
      return box;
    },
    frame() {
      this.stage?.fit(this.extent());
      this.stage?.frame(this.extent(false));
    },
    /** The floor's speed under one side, in metres a second. */
    pace(side) {
      const take = this.takes[side];
      const [x, z] = (take && (this.state.ground ?? take.ground)) ?? [0, 0];
      const speed = Math.hypot(x - (take?.travel?.[0] ?? 0), z - (take?.travel?.[1] ?? 0));
      return speed < 0.005 ? 0 : speed;
    },
    tick(seconds) {
      const { state, duration } = this;
      const running = state.playing && duration > 0 && this.cast.length > 0;
      if (running) {
        const time = state.time + seconds * state.speed;
        if (state.repeat ?? state.liked) {
          state.laps += Math.floor(time / duration);
          state.time = THREE.MathUtils.euclideanModulo(time, duration);
        } else {
          state.time = THREE.MathUtils.clamp(time, 0, duration);
          state.playing = time < duration;
        }
      }
      this.cast.forEach((figure, side) => figure.update(this.takes[side] ?? null, state));
      return running && state.playing && state.speed !== 0;
    },
    pin() {
      const { mark, markers, sockets } = this.state;
      const pins = [];
      const add = (kind, side, pin) => {
        const position = this.cast[side]?.localToWorld(new THREE.Vector3(...pin.position));
        if (position) pins.push({ name: "", ...pin, kind, side, position });
      };
      for (const marker of markers) add("marker", 0, marker);
      if (mark) add("mark", mark.side, mark);
      for (const [side, figure] of sockets ? this.cast.entries() : []) {
        for (const { name, axes } of figure.sockets) {
          const position = axes.getWorldPosition(new THREE.Vector3());
          pins.push({ kind: "socket", name: `${side}:${name}`, label: name, side, position });
        }
      }
      if (pins.length || this.pins.length) this.pins = layOut(this.stage, pins);
    },
    grab(event, name) {
      const { position } = this.state.markers.find((marker) => marker.name === name);
      const placed = (place) => (one) => (one.name === name ? { ...one, position: place } : one);
      drag(this.stage, event, position, {
        moved: (place) => this.set("markers", this.state.markers.map(placed(place))),
        dropped: (place) => this.$emit("moved", { name, position: place }),
        clicked: () => this.$emit("picked", name),
      });
    },
  },
};
