// A line over a chart of `span` seconds, at the time of the Viewer with the id `viewer`.
export default {
  props: { viewer: Number, span: Number },
  template: `
    <div class="review-playhead" v-show="span > 0" @pointerdown.left="grab" @pointermove="drag">
      <div :style="{ left: 100 * Math.min(time / span, 1) + '%' }"></div>
    </div>`,
  computed: {
    time() {
      return this.stage?.state.time ?? 0;
    },
  },
  data: () => ({ stage: null }),
  async mounted() {
    await this.$nextTick();
    this.stage = getElement(this.viewer);
  },
  updated() {
    this.stage ??= getElement(this.viewer); // its script may have loaded after this one
  },
  methods: {
    grab(event) {
      this.$el.setPointerCapture(event.pointerId);
      this.drag(event);
    },
    drag(event) {
      if (!this.$el.hasPointerCapture(event.pointerId)) return;
      const { left, width } = this.$el.getBoundingClientRect();
      this.stage?.scrub(this.span * Math.min(Math.max((event.clientX - left) / width, 0), 1));
    },
  },
};
