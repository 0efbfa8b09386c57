// The bar under the picture: play, step, speed, and a timeline with events and foot contacts.

import { footColor } from "./overlays.js";

const SPEEDS = [0.1, 0.25, 0.5, 1, 1.5, 2];

export const Tool = {
  props: { icon: String, tip: String, on: { type: Boolean, default: undefined } },
  template: `
    <button type="button" class="stage-tool" :title="tip" :aria-label="tip" :aria-pressed="on">
      <q-icon v-if="icon" :name="icon" /><slot />
    </button>`,
};

export const Transport = {
  components: { Tool },
  props: { state: Object, takes: Array, duration: Number, step: Number },
  emits: ["toggle", "step", "scrub", "speed", "repeat"],
  template: `
    <div class="stage-transport" :inert="!duration">
      <Tool icon="skip_previous" tip="Previous frame (←)" @click="$emit('step', -1)" />
      <Tool class="stage-play" :icon="running ? 'pause' : 'play_arrow'"
            :tip="running ? 'Pause (Space)' : 'Play (Space)'" @click="$emit('toggle')" />
      <Tool icon="skip_next" tip="Next frame (→)" @click="$emit('step', 1)" />
      <div class="stage-timeline" role="slider" tabindex="0" aria-label="Time" aria-valuemin="0"
           :aria-valuemax="duration" :aria-valuenow="time"
           @pointerdown.left="grab" @pointermove="scrub">
        <div class="stage-ruler">
          <span v-for="tick in ticks" :style="{ left: share(tick) }">{{ tick }}</span>
        </div>
        <div class="stage-lanes">
          <div v-for="lane in lanes" :class="['stage-lane', { first: lane.first }]" :title="lane.name">
            <i v-for="span in lane.down" :style="{ ...stretch(span), background: lane.color }"></i>
            <i v-for="span in lane.sunk" class="sunk" :style="stretch(span)"></i>
          </div>
        </div>
        <b v-for="event in events" :class="['stage-event', { late: event.time > 0.85 * duration }]"
           :style="{ left: share(event.time) }" :title="event.name + ' at ' + event.time.toFixed(2) + ' s'"
           @pointerdown.left.stop="$emit('scrub', event.time)"><span>{{ event.name }}</span></b>
        <div v-if="duration" class="stage-head" :style="{ left: share(time) }"></div>
      </div>
      <div class="stage-clock">
        <span>{{ time.toFixed(2) }} / {{ duration.toFixed(2) }} s</span>
        <small>frame {{ Math.round(time / step) }}</small>
      </div>
      <select aria-label="Speed" title="Speed" :value="state.speed"
              @change="$emit('speed', Number($event.target.value)); $event.target.blur()">
        <option v-for="speed in speeds" :value="speed">{{ speed }}×</option>
      </select>
      <Tool icon="repeat" tip="Repeat" :on="state.repeat ?? state.liked" @click="$emit('repeat')" />
    </div>`,
  computed: {
    time() {
      return Math.min(this.state.time, this.duration);
    },
    running() {
      return this.state.playing && this.duration > 0;
    },
    speeds() {
      return [...new Set([...SPEEDS, this.state.speed])].sort((a, b) => a - b);
    },
    ticks() {
      if (!this.duration) return [];
      const power = 10 ** Math.floor(Math.log10(this.duration / 6));
      const gap = power * [1, 2, 5, 10].find((factor) => this.duration / (factor * power) <= 7);
      const length = Math.ceil((this.duration * 0.95) / gap);
      return Array.from({ length }, (_, index) => Number((index * gap).toPrecision(3)));
    },
    lanes() {
      return this.takes.flatMap((take) =>
        (take?.feet ?? []).map((foot, index) => ({ ...foot, color: footColor(index), first: !index })),
      );
    },
    events() {
      return this.takes.findLast(Boolean)?.events ?? [];
    },
  },
  methods: {
    share(time) {
      return `${100 * Math.min(time / this.duration || 0, 1)}%`;
    },
    stretch([from, to]) {
      return { left: this.share(from), width: this.share(to - from) };
    },
    grab(event) {
      event.currentTarget.setPointerCapture(event.pointerId);
      this.scrub(event);
    },
    scrub({ currentTarget, pointerId, clientX }) {
      if (!currentTarget.hasPointerCapture(pointerId)) return;
      const { left, width } = currentTarget.getBoundingClientRect();
      this.$emit("scrub", Math.min(Math.max((clientX - left) / width, 0), 1) * this.duration);
    },
  },
};
