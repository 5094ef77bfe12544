// One group: its members, and its lag in each partition.
import { link } from "../address.js";
import { get } from "../api.js";
import { html } from "../html.js";
import { preview } from "../show/bytes.js";
import { count } from "../show/format.js";
import { card, label, NONE, pagedTable, tiles, topicLink } from "../show/widgets.js";
import { groupLag, isShareGroup } from "./groups.js";

function partitionTable(params, group) {
  const shares = isShareGroup(group);
  const owners = new Map(
    group.members.flatMap((member) =>
      Object.entries(member.assigned).flatMap(([topic, indexes]) =>
        indexes.map((index) => [`${topic} ${index}`, member.clientId]),
      ),
    ),
  );
  const keyOf = ({ topic, partition }) => `${topic} ${partition}`;
  const committed = ({ topic, partition, committed: offset }) =>
    offset === null
      ? label("warning", "never")
      : html`<a href=${link("topic", { name: topic, partition, offset, order: "oldest" })}>${count(offset)}</a>`;
  return pagedTable("group", params, {
    rows: group.partitions,
    key: keyOf,
    empty: "The group has no offset or assignment in any topic that you may see.",
    columns: [
      { name: "Topic", width: "25%", cell: (row) => topicLink(row.topic) },
      { name: "Partition", isNumber: true, cell: (row) => row.partition },
      !shares && { name: "Committed", isNumber: true, cell: committed },
      { name: "End offset", isNumber: true, cell: (row) => count(row.end) },
      {
        name: "Lag",
        isNumber: true,
        cell: (row) => `${!shares && row.committed === null ? "up to " : ""}${count(row.lag)}`,
      },
      shares && { name: "Waiting retries", isNumber: true, cell: (row) => count(row.waitingRetries) },
      !shares && {
        name: "Client",
        width: "22%",
        cell: (row) => (owners.has(keyOf(row)) ? preview(owners.get(keyOf(row))) : NONE),
      },
    ],
  });
}

function memberTable(params, { members }) {
  const assigned = (member) =>
    Object.entries(member.assigned).map(([topic, indexes]) => `${topic}: ${indexes.join(", ")}`);
  const options = {
    rows: members,
    key: (member) => member.id,
    empty: "No consumer is connected.",
    rowClass: () => "wraps",
    columns: [
      { name: "Client", cell: (member) => preview(member.clientId) },
      { name: "Host", width: "10em", cell: (member) => member.host },
      { name: "Member id", cell: (member) => preview(member.id) },
      { name: "Partitions", cell: (member) => assigned(member).join("; ") || NONE },
    ],
  };
  return pagedTable("group", params, options, "memberPage");
}

export function groupView({ params, watch }) {
  const group = watch(() => get("group", { name: params.name }));
  const draw = (value) => html`
    ${tiles({
      Type: value.type,
      State: value.state,
      Members: count(value.memberCount),
      Lag: groupLag(value),
      "Waiting retries": isShareGroup(value) ? count(value.waitingRetries) : undefined,
    })}
    ${card("Partitions", partitionTable(params, value))} ${card("Members", memberTable(params, value))}
  `;
  return () => html`<h1>Group ${preview(params.name)}</h1>${group.show(draw)}`;
}
