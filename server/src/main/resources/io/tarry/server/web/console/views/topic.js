// One topic: its records, its partitions, its settings, and the state of its deliveries.
import { link } from "../address.js";
import { get, topicPath } from "../api.js";
import { html, nothing } from "../html.js";
import { plain, preview } from "../show/bytes.js";
import { count, size } from "../show/format.js";
import { card, label, pagedTable, table, tiles } from "../show/widgets.js";
import { paceButton, pauseButton } from "../topic/delivery.js";
import { recordsTab } from "../topic/records.js";

const TABS = { records: "Records", partitions: "Partitions", settings: "Settings" };

function summary(topic) {
  const sum = (of) => topic.partitions.reduce((total, partition) => total + of(partition), 0);
  const pace = topic.maxPerSecond === null ? "Not paced" : `${count(topic.maxPerSecond)} a second`;
  return tiles({
    Partitions: count(topic.partitions.length),
    Offsets: count(sum((partition) => partition.end - partition.start)),
    Size: size(sum((partition) => partition.bytes)),
    Pending: html`<a href=${link("pending", { topic: topic.name })}>${count(topic.pending)}</a>`,
    "Pending size": size(topic.pendingBytes),
    Delivery: topic.paused ? label("warning", "Paused") : pace,
  });
}

function partitions(params, topic) {
  const browse = (partition) => html`<a href=${link("topic", { name: topic.name, partition })}>${partition}</a>`;
  return card(
    "Partitions",
    pagedTable("topic", params, {
      rows: topic.partitions.map((partition, index) => ({ ...partition, index })),
      columns: [
        { name: "Partition", cell: (partition) => browse(partition.index) },
        ...("shard" in topic.partitions[0] ? [{ name: "Shard", cell: (partition) => partition.shard }] : []),
        { name: "First offset", isNumber: true, cell: (partition) => count(partition.start) },
        { name: "End offset", isNumber: true, cell: (partition) => count(partition.end) },
        { name: "Size", isNumber: true, cell: (partition) => size(partition.bytes) },
      ],
    }),
  );
}

function settings(topic) {
  if (!topic.settings)
    return card("Settings", html`<p class="empty">Your login lacks DescribeConfigs on this topic.</p>`);
  const rowsOf = (values, isOwn) => Object.entries(values).map(([name, value]) => ({ name, value, isOwn }));
  return card(
    "Settings",
    table({
      rows: [...rowsOf(topic.settings, true), ...rowsOf(topic.defaults, false)],
      columns: [
        { name: "Name", cell: (setting) => setting.name },
        { name: "Value", cell: (setting) => preview(setting.value) },
        {
          name: "Source",
          width: "9em",
          cell: (setting) => (setting.isOwn ? label("success", "this topic") : "default"),
        },
      ],
    }),
  );
}

export function topicView(context) {
  const { params, watch } = context;
  const { name } = params;
  const tab = Object.hasOwn(TABS, params.tab) ? params.tab : "records";
  const topic = watch(() => get(topicPath(name), { sizes: true, defaults: tab === "settings" }));
  const refresh = () => topic.refresh();
  let records;

  const content = (value) => {
    if (tab === "partitions") return partitions(params, value);
    if (tab === "settings") return settings(value);
    if (!value.rights.read) return card("Records", html`<p class="empty">Your login lacks Read on this topic.</p>`);
    records ??= recordsTab(context);
    return records();
  };
  const tabLink = ([each, text]) =>
    html`<a id=${`tab-${each}`} href=${link("topic", { name, tab: each })} aria-current=${each === tab ? "true" : nothing}>${text}</a>`;
  const draw = (value) => html`
    ${summary(value)}
    <div class="toolbar">
      <nav class="choices" aria-label="Parts of the topic">${Object.entries(TABS).map(tabLink)}</nav>
      <a href=${link("timeline", { topic: name })}>Timeline</a>
      ${value.rights.write ? html`<a href=${link("send", { topic: name })}>Send a record</a>` : nothing}
      ${value.rights.alterConfigs ? [pauseButton(name, value.paused, refresh), paceButton(value, refresh)] : nothing}
    </div>
    ${content(value)}
  `;
  return () => html`<h1>Topic ${plain(name)}</h1>${topic.show(draw)}`;
}
