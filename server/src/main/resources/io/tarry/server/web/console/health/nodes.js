// The table of the cluster's nodes.
import { get } from "../api.js";
import { html } from "../html.js";
import { plain } from "../show/bytes.js";
import { size } from "../show/format.js";
import { card, label, NONE, table } from "../show/widgets.js";

function nodeTable({ nodes, node: thisNode, featureLevel }) {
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
        { name: "Role", cell: (node) => (node.role === "unreachable" ? label("error", node.role) : node.role) },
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
  return () => card("Nodes", cluster.show(nodeTable));
}
