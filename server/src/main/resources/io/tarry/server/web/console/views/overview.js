// The first page: the main figures, and what will be delivered next.
import { link } from "../address.js";
import { get } from "../api.js";
import { html, nothing } from "../html.js";
import { histogram, histogramLoader } from "../pending/histogram.js";
import { pendingTable } from "../pending/table.js";
import { count, duration, fromNow, size } from "../show/format.js";
import { card, NONE, tiles, topicLink, warningBox } from "../show/widgets.js";
import { rights } from "../status.js";
import { ownTopics } from "../topic/chooser.js";

const NEXT_RECORDS = 10;
const MAX_PAUSED_TOPICS = 20;

function figures(watch) {
  const all = watch(() => Promise.all([get("delayed/stats"), get("overview"), get("recent")]));
  const draw = ([stats, totals, recent]) => {
    const latest = recent.samples.findLast((sample) => sample.time > recent.now - 3 * recent.intervalMs);
    const paused = stats.pausedTopics.slice(0, MAX_PAUSED_TOPICS).map((name) => html`${topicLink(name)} `);
    return html`
      ${tiles({
        Pending: count(stats.pending),
        "Next due": stats.nextDue === null ? NONE : fromNow(stats.nextDue, stats.now),
        "Lateness, 99%": stats.lateness.records > 0 ? duration(stats.lateness.p99Ms) : NONE,
        "Records per second": latest ? count(latest.recordsPerSecond) : NONE,
        Topics: count(totals.topics),
        "Disk free": size(totals.diskFreeBytes),
      })}
      ${paused.length > 0 ? warningBox(html`Delivery is paused for: ${paused}`) : nothing}
    `;
  };
  const timeline = watch(histogramLoader({}), { refreshMs: 5000 });
  return () => html`
    ${all.show(draw)}
    ${card("Deliveries to come", timeline.show(histogram), html`<a href=${link("timeline")}>Open the timeline</a>`)}
  `;
}

function nextRecords(watch) {
  const page = watch(() => get("delayed", { limit: NEXT_RECORDS }), { steady: true });
  const empty = html`Nothing is pending. <a href=${link("send")}>Send a record</a> to try it.`;
  return () =>
    card(
      "Next to be delivered",
      page.show((value) => html`${pendingTable(value, empty)}${page.heldNote()}`),
      html`<a href=${link("pending")}>All pending records</a>`,
    );
}

export function overviewView({ watch }) {
  const top = rights().describe ? figures(watch) : () => nothing;
  if (rights().clusterAction) {
    const next = nextRecords(watch);
    return () => html`<h1>Overview</h1>${top()}${next()}`;
  }
  const topics = ownTopics(watch);
  return () => html`<h1>Overview</h1>${top()}${card("Your topics", topics())}`;
}
