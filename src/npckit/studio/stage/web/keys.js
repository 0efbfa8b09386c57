// Shortcuts that work wherever the focus is, except where it has its own use for the key.

const TYPING = "input, textarea, select, [contenteditable], .q-slider, .q-select, .q-dialog, .q-menu";
const PRESSED = "button, a, [role=button], [role=checkbox], [role=switch], [role=tab], .q-item";

/** Call `actions[key](event)` while `wanted(key)`. Returns a function that stops listening. */
export function listenForKeys(actions, wanted) {
  const listening = new AbortController();
  const options = { capture: true, signal: listening.signal };
  // Space presses a button that was reached by Tab, but not one that was merely clicked last.
  let tabbed = false;
  const heard = (event) => {
    tabbed ||= event.key === "Tab";
    const key = event.key?.toLowerCase();
    const action = actions.get(key);
    if (!action || event.ctrlKey || event.metaKey || event.altKey || !wanted(key)) return;
    if (event.target.closest?.(TYPING)) return;
    if (tabbed && event.key === " " && event.target.closest?.(PRESSED)) return;
    event.preventDefault();
    event.stopPropagation();
    if (event.type === "keydown") action(event);
  };
  addEventListener("keydown", heard, options);
  addEventListener("keyup", heard, options);
  addEventListener("pointerdown", () => (tabbed = false), options);
  return () => listening.abort();
}
