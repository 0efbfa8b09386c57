import { listenForKeys } from "npckit-stage/keys.js";

// Tells the server of these `keys`, under the same rules of focus as the Viewer's own.
export default {
  props: { keys: Array },
  template: "<span hidden></span>",
  mounted() {
    const actions = new Map(this.keys.map((key) => [key, () => this.$emit("pressed", key)]));
    this.stop = listenForKeys(actions, () => true);
  },
  beforeUnmount() {
    this.stop();
  },
};
