const STEPS = { ArrowLeft: -1, ArrowRight: 1, ArrowUp: -1, ArrowDown: 1 };

/** The card that an arrow key leads to. Up and down keep to the column, from group to group. */
function neighbour(cards, from, key) {
  const at = cards.indexOf(from);
  const ahead = STEPS[key] > 0 ? cards.slice(at + 1) : cards.slice(0, at).reverse();
  if (key === "ArrowLeft" || key === "ArrowRight") return ahead[0];
  const top = ahead.find((card) => card.offsetTop !== from.offsetTop)?.offsetTop;
  const aside = (card) => Math.abs(card.offsetLeft - from.offsetLeft);
  return ahead.filter((card) => card.offsetTop === top).sort((a, b) => aside(a) - aside(b))[0];
}

export default {
  template: "<div><slot /></div>",
  mounted() {
    window.addEventListener("keydown", this.pressed);
  },
  unmounted() {
    window.removeEventListener("keydown", this.pressed);
  },
  methods: {
    pressed(event) {
      if (event.ctrlKey || event.metaKey || event.altKey) return;
      const typing = event.target.matches("input, textarea");
      const chosen = this.$el.querySelector(".cast-card[aria-selected=true]");
      let next;
      if (typing) next = ["ArrowDown", "Escape", "Enter"].includes(event.key) && chosen;
      else if (event.key === "/") next = document.querySelector(".cast-search input");
      else if (event.key in STEPS && chosen) {
        const from = event.target.closest(".cast-card") ?? chosen;
        next = neighbour([...this.$el.querySelectorAll(".cast-card")], from, event.key);
      }
      if (!next) return;
      event.preventDefault();
      next.focus();
    },
  },
};
