// What every view needs to know: who is logged in, the broker's time, and whether anything is wrong.
import { link } from "./address.js";
import { get } from "./api.js";
import { html, nothing } from "./html.js";
import { Resource } from "./resource.js";
import { plain } from "./show/bytes.js";
import { clockTime, duration } from "./show/format.js";

const STATUS_TIMEOUT_MS = 4000;
const RELAY_REFRESH_MS = 5000;
const MAX_RELAY_LAG_MS = 60_000;

let noteStatusIsKnown;
export const whenStatusIsKnown = new Promise((resolve) => {
  noteStatusIsKnown = resolve;
});

export const status = new Resource(async () => {
  const answer = await get("status", {}, STATUS_TIMEOUT_MS);
  setTimeout(noteStatusIsKnown);
  return answer;
});

// Only the leader knows how the relay is doing, so this is asked apart from the node's own status.
export const relay = new Resource(
  async () => {
    await whenStatusIsKnown;
    return rights().describe ? get("relay") : { enabled: false };
  },
  { refreshMs: RELAY_REFRESH_MS },
);

/** The user's rights on the cluster as a whole. */
export function rights() {
  return status.value.rights;
}

/** The time by which records fall due. It differs from the browser's if either clock is wrong, or the broker has a test clock. */
export function brokerNow() {
  return status.value.now + (Date.now() - status.loadedAt);
}

function relayProblems() {
  if (!relay.value?.enabled) return [];
  const flows = [relay.value.inbox, ...relay.value.targets].filter(Boolean);
  const failing = flows.filter((flow) => flow.failing).map((flow) => flow.topic);
  const lagMs = Math.max(0, ...flows.map((flow) => flow.lagMs));
  if (failing.length > 0)
    return [{ severe: true, message: `The relay is failing for ${failing.slice(0, 3).join(", ")}.` }];
  return lagMs > MAX_RELAY_LAG_MS ? [{ severe: true, message: `The relay is ${duration(lagMs)} behind.` }] : [];
}

export function problems() {
  if (status.error) {
    const age = status.value
      ? ` Everything below is stale: the last answer came at ${clockTime(status.loadedAt)}.`
      : "";
    return [{ severe: true, message: status.error.message + age }];
  }
  return status.value ? [...status.value.problems, ...relayProblems()] : [];
}

export function banner() {
  const all = problems();
  const severity = all.some((problem) => problem.severe) ? "error" : "warning";
  const content = html`
    <div class="banner ${severity}">
      ${all.map((problem) => html`<p>${plain(problem.message)}</p>`)}
      ${status.error ? nothing : html`<a href=${link("health")}>See Health</a>`}
    </div>
  `;
  return html`<div id="banner" role="alert">${all.length > 0 ? content : nothing}</div>`;
}
