// How the broker is doing: its throughput and lateness, its nodes, its relay, its disk and any damage.
import { get } from "../api.js";
import { damageCard } from "../health/damage.js";
import { figureCharts } from "../health/figures.js";
import { nodesCard } from "../health/nodes.js";
import { relayCard } from "../health/relay.js";
import { html, nothing } from "../html.js";
import { plain } from "../show/bytes.js";
import { counted, size } from "../show/format.js";
import { card, facts, label, topicLink } from "../show/widgets.js";
import { problems, rights, status } from "../status.js";
import { pauseButton } from "../topic/delivery.js";

function problemList() {
  const all = problems();
  const item = ({ severe, message }) =>
    html`<p>${severe ? label("error", "severe") : label("warning", "warning")} ${plain(message)}</p>`;
  return all.length === 0
    ? html`<p>${label("success", "healthy")} This node knows of nothing that is wrong.</p>`
    : all.map(item);
}

function details(watch) {
  const recent = watch(() => get("recent"));
  const totals = watch(() => Promise.all([get("overview"), get("delayed/stats")]));
  const refresh = () => Promise.all([totals.refresh(), status.refresh()]);
  const nodes = nodesCard(watch);
  const damage = damageCard(watch, recent);

  const disk = ([{ logBytes, diskFreeBytes }, { pendingBytes }]) =>
    facts({ Log: size(logBytes), "Pending records": size(pendingBytes), "Free space": size(diskFreeBytes) });
  const delivery = ([, stats]) =>
    facts({
      "Whole broker": stats.paused ? label("warning", "paused") : "Delivering",
      "Paused topics":
        stats.pausedTopics.length === 0 ? "None" : stats.pausedTopics.map((name) => html`${topicLink(name)} `),
      Pending: counted(stats.pending, "record"),
    });
  const pause = () =>
    totals.value && rights().alterConfigs ? pauseButton(undefined, totals.value[1].paused, refresh) : nothing;
  return () => html`
    ${recent.show(figureCharts)} ${nodes()}
    <div class="columns">${card("Delivery", totals.show(delivery), pause())} ${card("Disk", totals.show(disk))}</div>
    ${relayCard()} ${damage()}
  `;
}

export function healthView({ watch }) {
  const more = rights().describe
    ? details(watch)
    : () =>
        html`<p class="box">The charts, the nodes and the relay need Describe on the cluster, which your login lacks.</p>`;
  return () => html`<h1>Health</h1>${card("Status", problemList())}${more()}`;
}
