// The state of the relay to another Kafka cluster.
import { html } from "../html.js";
import { plain } from "../show/bytes.js";
import { count, duration, localTime } from "../show/format.js";
import { card, facts, label, NONE, table, warningBox } from "../show/widgets.js";
import { relay } from "../status.js";

const problem = ({ at, message }) => html`<span class="faint">${localTime(Date.parse(at))}</span> ${plain(message)}`;

function draw({ enabled, bootstrapServers, taken, forwarded, deadLetters, inbox, targets, incidents }) {
  if (!enabled) return html`<p class="empty">The relay is off. The setting relay.bootstrap.servers turns it on.</p>`;
  const flows = [
    ...(inbox ? [{ ...inbox, direction: "Inbox" }] : []),
    ...targets.map((target) => ({ ...target, direction: "Target" })),
  ];
  return html`
    ${incidents.map((incident) => warningBox(problem(incident)))}
    ${facts({ Kafka: bootstrapServers, "Taken from the inbox": count(taken), Forwarded: count(forwarded), "Dead letters": count(deadLetters) })}
    ${table({
      rows: flows,
      empty: "The relay has no inbox, and no topic is forwarded.",
      rowClass: () => "wraps",
      columns: [
        { name: "Role", width: "5em", cell: (flow) => flow.direction },
        { name: "Topic on Kafka", width: "18%", cell: (flow) => plain(flow.topic) },
        {
          name: "State",
          width: "6em",
          cell: (flow) => (flow.failing ? label("error", "failing") : label("success", "ok")),
        },
        { name: "Lag", width: "6em", isNumber: true, cell: (flow) => count(flow.lag) },
        { name: "Behind by", width: "7em", isNumber: true, cell: (flow) => duration(flow.lagMs) },
        { name: "Last error", cell: (flow) => (flow.lastError ? problem(flow.lastError) : NONE) },
      ],
    })}
  `;
}

export function relayCard() {
  return card("Relay", relay.show(draw));
}
