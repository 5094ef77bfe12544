// The chart of how many records fall due when.
import { link } from "../address.js";
import { get } from "../api.js";
import { html, nothing } from "../html.js";
import { barChart } from "../show/charts.js";
import { compact, count, localTime, localZone, roughly } from "../show/format.js";
import { brokerNow, rights } from "../status.js";

const MINUTE_MS = 60_000;
const HOUR_MS = 60 * MINUTE_MS;
const DAY_MS = 24 * HOUR_MS;
const API_BUCKETS = 60;
const CLOCK = { hour: "numeric", minute: "2-digit" };
const DATE = { month: "short", day: "numeric" };

// Each range has bars of a round length, and a label on every few of them.
export const RANGES = [
  { name: "10m", text: "10 minutes", barMs: 10_000, bars: 60, barsPerTick: 12, tickFormat: CLOCK },
  { name: "1h", text: "Hour", barMs: MINUTE_MS, bars: 60, barsPerTick: 10, tickFormat: CLOCK },
  { name: "6h", text: "6 hours", barMs: 10 * MINUTE_MS, bars: 36, barsPerTick: 6, tickFormat: CLOCK },
  { name: "1d", text: "Day", barMs: 30 * MINUTE_MS, bars: 48, barsPerTick: 8, tickFormat: CLOCK },
  { name: "7d", text: "Week", barMs: 3 * HOUR_MS, bars: 56, barsPerTick: 8, tickFormat: DATE },
  { name: "30d", text: "30 days", barMs: 12 * HOUR_MS, bars: 60, barsPerTick: 10, tickFormat: DATE },
  { name: "1y", text: "Year", barMs: 7 * DAY_MS, bars: 54, barsPerTick: 9, tickFormat: DATE },
];

export const spanOf = (range) => range.barMs * range.bars;

/** Returns how far a time is past the last whole step of the local clock. */
function pastStep(ms, stepMs) {
  return (ms - new Date(ms).getTimezoneOffset() * MINUTE_MS) % stepMs;
}

/** Chooses the shortest range that holds half of the records, so that a few distant ones do not squeeze the rest into one bar. */
async function usualRange(topic) {
  const { now, medianDue } = await get("delayed/timeline", { topic });
  if (medianDue === null) return undefined;
  return RANGES.find((range) => medianDue - now < spanOf(range) - range.barMs) ?? RANGES.at(-1);
}

/** Returns the function that loads a histogram. With no range, it keeps the one that it chooses when it first finds records. */
export function histogramLoader({ topic, range: rangeName, from }) {
  let chosen = RANGES.find((each) => each.name === rangeName);
  return async () => {
    chosen ??= await usualRange(topic);
    const range = chosen ?? RANGES[1];
    const now = Math.round(brokerNow());
    const start = from ?? now - pastStep(now, Math.min(range.barMs, DAY_MS));
    const answer = await get("delayed/timeline", { topic, from: start, span: API_BUCKETS * range.barMs });
    const later = answer.counts.slice(range.bars).reduce((sum, each) => sum + each, answer.later);
    return { ...answer, topic, range, later, counts: answer.counts.slice(0, range.bars) };
  };
}

function ticksOf({ from, range }) {
  const tickMs = range.barsPerTick * range.barMs;
  const first = tickMs > DAY_MS ? range.barMs * 2 : tickMs - pastStep(from, tickMs);
  const ticks = [];
  for (let offset = first; offset < spanOf(range) * 0.97; offset += tickMs) {
    ticks.push({
      at: offset / spanOf(range),
      text: new Date(from + offset).toLocaleString(undefined, range.tickFormat),
    });
  }
  return ticks;
}

export function histogram(timeline) {
  const { topic, from, range, counts, earlier, later, exact } = timeline;
  const until = from + spanOf(range);
  const amountOf = exact ? count : roughly;
  const records = (amount) => `${amountOf(amount)} record${amount === 1 ? "" : "s"}`;
  const listLink = (between) => (topic || rights().clusterAction ? link("pending", { topic, ...between }) : undefined);
  const names = Object.keys(timeline.topics).sort();

  const bars = counts.map((total, index) => {
    const parts = names.map((name) => timeline.topics[name][index]);
    const start = from + index * range.barMs;
    return {
      parts: [...parts, total - parts.reduce((sum, part) => sum + part, 0)],
      description: `${records(total)} due from ${localTime(start)}`,
      href: listLink({ from: start, until: start + range.barMs }),
    };
  });
  const legend = names.map((name) => html`<a href=${link("timeline", { topic: name, range: range.name })}>${name}</a>`);
  if (bars.some((bar) => bar.parts.at(-1) > 0)) legend.push("Other topics");

  const within = counts.reduce((sum, each) => sum + each, 0);
  const outside = (amount, words, between) =>
    amount > 0 ? html` · <a href=${listLink(between) ?? nothing}>${amountOf(amount)} ${words}</a>` : nothing;
  return html`
    <p class="summary">
      ${records(within)} from ${localTime(from)} to ${localTime(until)} (${localZone()})
      ${outside(earlier, from <= timeline.now ? "overdue" : "earlier", { until: from })} ${outside(later, "later", { from: until })}
    </p>
    ${barChart({ bars, legend, formatY: compact, xTicks: ticksOf(timeline) })}
  `;
}
