// The parts of lit-html that the console uses. A value in a template always becomes text, never markup. Drawing again
// changes only what differs, so the selection, the focus and the scroll position survive.
export { keyed } from "./lit-html/directives/keyed.js";
export { repeat } from "./lit-html/directives/repeat.js";
export { html, nothing, render, svg } from "./lit-html/lit-html.js";
