// Plays the characters of an npckit export in three.js. README.md shows how, npckit.d.ts says what
// each call does. The next export replaces this file and those in npckit/.
export { loadCharacters, openCharacters } from "./npckit/cast.js";
export { useNodeMaterials } from "./npckit/tint-nodes.js";
export { Ground } from "./npckit/ground.js";
export { configureIK } from "./npckit/ik-settings.js";
export { Body } from "./npckit/body.js";
