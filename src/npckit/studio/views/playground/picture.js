import { Field } from "npckit-playground/field.js";

export default {
  props: { selected: Array, lines: Boolean, following: Number },
  template: `
    <div class="playground-picture" style="position: relative; flex: 1; min-height: 0" :data-drawn="drawn">
      <div ref="fill" style="position: absolute; inset: 0"></div>
    </div>`,
  data: () => ({ drawn: false }),
  mounted() {
    this.field = new Field(this.$refs.fill, (name, value) => {
      if (name === "drawn") this.drawn = this.field.characters.length > 0;
      else this.$emit(name, value);
    });
    this.$el.field = this.field;
    this.$watch(() => this.selected, (now) => this.field.select([...now]), { immediate: true });
    this.$watch(() => this.lines, (now) => (this.field.wantsLines = now), { immediate: true });
    this.$watch(() => this.following, (now) => (now >= 0 ? this.field.follow(now) : this.field.overview()));
  },
  beforeUnmount() {
    this.field.dispose();
  },
  methods: {
    overview() {
      this.field.overview();
    },
  },
};
