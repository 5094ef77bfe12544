// The list of groups.
import { link } from "../address.js";
import { get } from "../api.js";
import { html, nothing } from "../html.js";
import { preview } from "../show/bytes.js";
import { count } from "../show/format.js";
import { card, label, NONE, nameSearch, pagedTable } from "../show/widgets.js";

export const isShareGroup = (group) => group.type.toLowerCase() === "share";

/** A consumer with no committed offset may be anywhere in its partition, so only the most that its lag can be is known. */
export function groupLag(group) {
  if (group.uncommittedPartitions > 0) return `up to ${count(group.lag)}`;
  return count(group.lag);
}

export function groupsView({ params, watch }) {
  const { contains } = params;
  const page = watch(() => get("groups", { contains }), { steady: true });
  const uncommitted = (group) => (group.uncommittedPartitions > 0 ? label("warning", "uncommitted") : nothing);
  const draw = ({ groups, total }) => html`
    ${total > groups.length ? html`<p class="summary">These are ${count(groups.length)} of ${count(total)}. Search to find the others.</p>` : nothing}
    ${pagedTable("groups", params, {
      rows: groups,
      key: (group) => group.name,
      empty: contains ? "No group has that in its name." : "No group that you may see has joined or committed.",
      columns: [
        {
          name: "Name",
          width: "30%",
          cell: (group) => html`<a href=${link("group", { name: group.name })}>${preview(group.name)}</a>`,
        },
        { name: "Type", cell: (group) => group.type },
        { name: "State", cell: (group) => group.state },
        { name: "Members", isNumber: true, cell: (group) => count(group.memberCount) },
        { name: "Lag", width: "22%", isNumber: true, cell: (group) => html`${uncommitted(group)} ${groupLag(group)}` },
        {
          name: "Waiting retries",
          isNumber: true,
          cell: (group) => (isShareGroup(group) ? count(group.waitingRetries) : NONE),
        },
      ],
    })}
    ${page.heldNote()}
  `;
  return () => html`
    <h1>Groups</h1>
    ${nameSearch("groups", contains)}
    ${card("The furthest behind first", page.show(draw))}
  `;
}
