// Shows users' bytes so that different bytes look different. The API gives them as a string, as { hex } or as null.
import { html } from "../html.js";

const PREVIEW_CHARS = 200;
// A browser needs seconds to lay out thousands of badges, so any further codes are only put in brackets.
const MAX_BADGES = 500;
// These characters are invisible, look like a space, or change the direction of the text around them.
const DECEPTIVE = /((?![ \n\t])[\p{C}\p{Z}])/u;
const LINE_BREAK = /([\n\t])/;

const badge = (text) => html`<span class="badge">${text}</span>`;

function codeOf(character) {
  const number = character.codePointAt(0).toString(16).toUpperCase().padStart(4, "0");
  return { "\n": "\\n", "\t": "\\t", "\r": "\\r" }[character] ?? `U+${number}`;
}

/** Splitting at the pattern leaves the characters that it matches at the odd places. */
function marking(pattern, text, drawRest = (rest) => rest) {
  const parts = text.split(pattern);
  const withBadges = parts
    .slice(0, 2 * MAX_BADGES)
    .map((part, index) => (index % 2 === 1 ? badge(codeOf(part)) : drawRest(part)));
  const inBrackets = parts.slice(2 * MAX_BADGES).map((part, index) => (index % 2 === 1 ? `⟨${codeOf(part)}⟩` : part));
  return [...withBadges, inBrackets.join("")];
}

/** Shows text with each deceptive character replaced by its code. */
export function plain(text) {
  return html`<bdi>${marking(DECEPTIVE, text)}</bdi>`;
}

/** Shows the start of some bytes on one line. */
export function preview(bytes) {
  if (bytes === null || bytes === undefined) return badge("null");
  if (bytes === "") return badge("empty");
  const whole = bytes.hex ? bytes.hex : bytes;
  const start = [...whole.slice(0, 2 * PREVIEW_CHARS)].slice(0, PREVIEW_CHARS).join("");
  const more = start.length < whole.length ? "…" : "";
  if (bytes.hex) return html`${badge("hex")} <code>${start.replace(/(..)(?=.)/g, "$1 ")}</code>${more}`;
  return html`<code dir="ltr">${marking(LINE_BREAK, start, (line) => marking(DECEPTIVE, line))}</code>${more}`;
}

/** Shows the start of a record's key or value. The API leaves both out of a very large record. */
export function previewOf(record, field) {
  return record.omittedBytes ? badge("too large to show") : preview(record[field]);
}

export function toArray(bytes) {
  if (!bytes.hex) return new TextEncoder().encode(bytes);
  return Uint8Array.from({ length: bytes.hex.length / 2 }, (_, at) =>
    Number.parseInt(bytes.hex.slice(2 * at, 2 * at + 2), 16),
  );
}

/** Reads what the operator typed as "text" or as "hex". Hexadecimal digits may have spaces between them, and 0x in front. */
export function fromInput(text, encoding) {
  if (encoding !== "hex" || text === "") return text;
  return { hex: text.trim().replace(/^0x/i, "").replace(/\s/g, "") };
}

/** Gives the query parameter for some bytes, such as { id } or { idHex }. */
export function asParam(name, bytes) {
  return bytes?.hex === undefined ? { [name]: bytes } : { [`${name}Hex`]: bytes.hex };
}

export function fromParams(name, params) {
  return params[`${name}Hex`] ? { hex: params[`${name}Hex`] } : params[name];
}
