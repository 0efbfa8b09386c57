import { listenForKeys } from "npckit-stage/keys.js";

// Held down, these go on stepping. Any other acts once.
const REPEATS = /^arrow|^[[\]]$|^ctrl\+.*[yz]$/;

// Tells the server of these `keys`, under the same rules of focus as the Viewer's own.
export default {
  props: { keys: Array },
  template: "<span hidden></span>",
  mounted() {
    const tell = (key) => (event) => (!event.repeat || REPEATS.test(key)) && this.$emit("pressed", key);
    this.stop = listenForKeys(new Map(this.keys.map((key) => [key, tell(key)])));
  },
  beforeUnmount() {
    this.stop();
  },
};
