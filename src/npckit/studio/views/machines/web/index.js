export * from "./layout.js";
export * from "./routing.js";
