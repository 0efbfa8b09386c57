const hasFiles = (event) => event.dataTransfer?.types.includes("Files");

export default {
  template: `
    <div>
      <input ref="chooser" type="file" multiple hidden @change="chosen">
      <div v-if="depth > 0 || sending" class="studio-drop">
        <q-spinner v-if="sending" size="40px" />
        <q-icon v-else :name="allowed ? 'file_download' : 'lock'" size="48px" />
        <div class="text-lg">{{ title }}</div>
        <div v-if="allowed" class="soft">A copy is kept until the studio stops. Your folder is not changed.</div>
      </div>
    </div>`,
  props: { url: String, limit: Number, most: Number, allowed: Boolean, batch: Boolean },
  emits: ["refused"],
  // Entering a child comes before leaving its parent, so a count says whether the drag is inside.
  data: () => ({ depth: 0, sending: false }),
  computed: {
    title() {
      if (!this.allowed) return "This page is read-only";
      return this.sending ? "Reading…" : "Drop a model to inspect and check it";
    },
  },
  mounted() {
    this.listening = new AbortController();
    const options = { signal: this.listening.signal };
    const on = (name, handle) =>
      window.addEventListener(name, (event) => {
        if (!hasFiles(event)) return;
        event.preventDefault(); // or the browser leaves the page for the file
        handle(event.dataTransfer);
      }, options);
    on("dragenter", () => this.depth++);
    on("dragleave", () => (this.depth = Math.max(0, this.depth - 1)));
    on("dragover", () => {});
    on("drop", (transfer) => {
      this.depth = 0;
      const folder = [...transfer.items].some((item) => item.webkitGetAsEntry?.()?.isDirectory);
      if (folder) this.$emit("refused", "folder");
      else this.send([...transfer.files]);
    });
    window.addEventListener("studio-choose-files", () => this.$refs.chooser.click(), options);
  },
  unmounted() {
    this.listening.abort();
  },
  methods: {
    chosen(event) {
      this.send([...event.target.files]);
      event.target.value = "";
    },
    async send(files) {
      if (!files.length) return;
      if (!this.allowed) return this.$emit("refused", "token");
      const size = files.reduce((sum, file) => sum + file.size, 0);
      if (size > this.limit || files.length > this.most) return this.$emit("refused", "size");
      const body = new FormData();
      for (const file of files) body.append("file", file);
      this.sending = true;
      const answer = await fetch(this.url, { method: "POST", body }).catch(() => null);
      this.sending = false;
      if (!answer?.ok) this.$emit("refused", "sending");
    },
  },
};
