// The table of the cluster's nodes, and that of its shards if it has several.
import { get } from "../api.js";
import { html, nothing } from "../html.js";
import { plain } from "../show/bytes.js";
import { size } from "../show/format.js";
import { card, label, NONE, table } from "../show/widgets.js";
import { shardTable } from "./shards.js";

function nodeTable({ nodes, shards, node: thisNode, featureLevel }) {
  const led = (node) => shards.filter((shard) => shard.leader === node.id).map((shard) => shard.id);
  const role = (node) => {
    if (node.role === "unreachable") return label("error", node.role);
    if (node.draining) return label("warning", "draining");
    return shards.length > 1 && led(node).length > 0 ? `leads ${led(node).join(", ")}` : node.role;
  };
  const health = (node) =>
    node.health === null ? NONE : label(node.health === "ok" ? "success" : "error", node.health.replace("_", " "));
  return html`
    <p class="summary">As node ${thisNode} sees them. The feature level is ${featureLevel}.</p>
    ${table({
      rows: nodes,
      key: (node) => node.id,
      empty: "This node has yet to hear who the members are.",
      columns: [
        { name: "Node", cell: (node) => `${node.id}${node.id === thisNode ? " (this one)" : ""}` },
        { name: "Role", cell: role },
        { name: "Health", cell: health },
        { name: "Epoch", isNumber: true, cell: (node) => node.leaderEpoch ?? NONE },
        { name: "Lag", isNumber: true, cell: (node) => (node.lagBytes === null ? NONE : size(node.lagBytes)) },
        { name: "Rack", cell: (node) => (node.rack === null ? NONE : plain(node.rack)) },
        { name: "Clients connect to", width: "25%", cell: (node) => Object.values(node.endpoints).join(", ") || NONE },
      ],
    })}
  `;
}

export function nodesCard(watch) {
  const cluster = watch(() => get("cluster"));
  const shards = () => (cluster.value?.shards.length > 1 ? card("Shards", shardTable(cluster.value.shards)) : nothing);
  return () => html`${card("Nodes", cluster.show(nodeTable))} ${shards()}`;
}
