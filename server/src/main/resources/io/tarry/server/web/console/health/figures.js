// The charts of a node's recent throughput and lateness.
import { html } from "../html.js";
import { lineChart } from "../show/charts.js";
import { clockTime, compact, duration, size } from "../show/format.js";
import { card } from "../show/widgets.js";

const MIN_SPAN_MS = 2 * 60_000;
const MAX_SPAN_MS = 30 * 60_000;

const CHARTS = [
  {
    title: "Records per second",
    formatY: compact,
    series: { Appended: "recordsPerSecond", Scheduled: "scheduledPerSecond", Released: "releasedPerSecond" },
  },
  {
    title: "Lateness in the last 1 to 2 minutes",
    formatY: duration,
    series: { "99%": "latenessP99Ms", Median: "latenessMedianMs" },
  },
  {
    title: "Client traffic per second",
    formatY: size,
    series: { In: "receivedBytesPerSecond", Out: "sentBytesPerSecond" },
  },
];

export function figureCharts({ now, intervalMs, samples: all }) {
  const samples = all.filter((sample) => sample.time >= now - MAX_SPAN_MS && sample.time <= now);
  const fromMs = Math.min(samples[0]?.time ?? now, now - MIN_SPAN_MS);
  const draw = (chart) =>
    card(
      chart.title,
      samples.length === 0
        ? html`<p class="empty">The node takes a sample every ${duration(intervalMs)}, and has none yet.</p>`
        : lineChart({ ...chart, samples, fromMs, untilMs: now, maxGapMs: 3 * intervalMs, formatX: clockTime }),
    );
  return html`<div class="columns">${CHARTS.map(draw)}</div>`;
}
