// Shortcuts that work wherever the focus is, except where it has its own use for the key.

const TEXT = "input:not([readonly], [type=color]), textarea, [contenteditable]";
const LIST = "select, .q-select, .q-menu";
const PRESSED = "button, a, [role=button], [role=checkbox], [role=switch], [role=tab], .q-item";

/** Such as "b", "arrowup" or "ctrl+shift+z". Cmd counts as Ctrl, and Shift only beside them. */
function nameOf(event) {
  const key = event.key?.toLowerCase();
  if (event.altKey) return /^[^\w\s]$/.test(key) ? key : null; // many keyboards need Alt for [ and ]
  return event.ctrlKey || event.metaKey ? `ctrl+${event.shiftKey ? "shift+" : ""}${key}` : key;
}

function isTaken(key, target, tabbed) {
  if (document.querySelector(".q-dialog")) return true;
  if (key === "ctrl+s") return false;
  const within = (selector) => target.closest?.(selector);
  if (key.startsWith("ctrl+")) return within(TEXT);
  if (key === " " && tabbed && within(PRESSED)) return true;
  return within(TEXT) || within(LIST) || (key.startsWith("arrow") && within(".q-slider"));
}

/** Call `actions[key](event)` while `wanted(key)`. Returns a function that stops listening. */
export function listenForKeys(actions, wanted = () => true) {
  const listening = new AbortController();
  const options = { capture: true, signal: listening.signal };
  // Space presses a button that was reached by Tab, but not one that was merely clicked last.
  let tabbed = false;
  const heard = (event) => {
    tabbed ||= event.key === "Tab";
    const key = nameOf(event);
    const action = actions.get(key);
    if (!action || !wanted(key) || isTaken(key, event.target, tabbed)) return;
    event.preventDefault();
    event.stopPropagation();
    if (event.type !== "keydown") return;
    if (key === "ctrl+s") document.activeElement?.blur(); // which hands in what was typed
    action(event);
  };
  addEventListener("keydown", heard, options);
  addEventListener("keyup", heard, options);
  addEventListener("pointerdown", () => (tabbed = false), options);
  return () => listening.abort();
}
