// Damage in the log, and the delayed records that were set aside because of it.
import { get, post } from "../api.js";
import { confirmAction, notify } from "../dialog.js";
import { html, nothing } from "../html.js";
import { preview } from "../show/bytes.js";
import { count, localTime } from "../show/format.js";
import { button, card, facts, table, topicLink } from "../show/widgets.js";
import { rights } from "../status.js";

const topicOf = (record) => (record.topic === null ? "A deleted topic" : topicLink(record.topic));

function drop(record, afterwards) {
  confirmAction({
    title: "Drop this damaged record?",
    isDestructive: true,
    describe: () => ({
      verb: "Drop it",
      content: html`
        ${facts({ Topic: topicOf(record), "Was due": localTime(record.due), Handle: record.handle })}
        <p>What remains of it is lost. If it still matters, send it again first.</p>
      `,
    }),
    run: async () => {
      const { dropped } = await post("delayed/damaged/drop", { handle: record.handle });
      if (dropped) notify("success", "Dropped 1 damaged record.");
      else notify("warning", "Nothing was changed. That record had already been dropped.");
      afterwards();
    },
  });
}

function setAside(watch) {
  const page = watch(() => get("delayed/damaged"), { steady: true });
  const draw = ({ records, next }) => html`
    ${table({
      rows: records,
      key: (record) => record.handle,
      empty: "No delayed record has been set aside as damaged.",
      columns: [
        { name: "Topic", cell: topicOf },
        { name: "Was due", cell: (record) => localTime(record.due) },
        { name: "First bytes", width: "40%", cell: (record) => preview(record.remains.hex ? record.remains : "") },
        rights().alter && {
          name: "Action",
          width: "6em",
          cell: (record) => button("Drop…", () => drop(record, () => page.refresh())),
        },
      ],
    })}
    ${next ? html`<p class="summary">There are more. The command <code>tarry delayed damaged</code> lists them all.</p>` : nothing}
  `;
  return () => page.show(draw);
}

export function damageCard(watch, recent) {
  const records = rights().clusterAction ? setAside(watch) : () => nothing;
  const log = ({ damagedSegments, repairedFrames }) =>
    facts({ "Damaged log files": count(damagedSegments), "Frames repaired": count(repairedFrames) });
  return () => card("Damage", html`${recent.show(log)} ${records()}`);
}
