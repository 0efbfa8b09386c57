// Refuses a three.js that would draw nothing, or the wrong thing.
import { REVISION } from "three";

// Up to r150 a tint's shader does not compile, and r151 does not take colours as sRGB.
const OLDEST = 152;

export function requireRelease() {
  if (parseInt(REVISION, 10) >= OLDEST) return;
  throw new Error(
    `npckit: this export needs three.js r${OLDEST} or later, and this is r${REVISION}. ` +
      "Update it with: npm install three@latest",
  );
}
