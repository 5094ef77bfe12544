// The table of the cluster's shards.
import { html } from "../html.js";
import { size } from "../show/format.js";
import { label, table } from "../show/widgets.js";

function state({ leader, moving, replicas, inSync, wanted }) {
  if (moving) return html`${label("warning", "moving")} to ${wanted.join(", ")}`;
  if (leader === null) return label("error", "no leader");
  const behind = replicas.filter((node) => !inSync.includes(node));
  return behind.length === 0 ? label("success", "ok") : html`${label("warning", "out of sync")} ${behind.join(", ")}`;
}

export function shardTable(shards) {
  return table({
    rows: shards,
    key: (shard) => shard.id,
    columns: [
      { name: "Shard", cell: (shard) => shard.id },
      { name: "Leader", cell: (shard) => shard.leader ?? label("error", "none") },
      { name: "Replicas", cell: (shard) => shard.replicas.join(", ") },
      { name: "Size", isNumber: true, cell: (shard) => size(shard.logBytes) },
      { name: "State", width: "30%", cell: state },
    ],
  });
}
