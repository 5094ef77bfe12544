// One record that has reached its topic.
import { link } from "../address.js";
import { get, topicPath } from "../api.js";
import { html } from "../html.js";
import { asParam, preview } from "../show/bytes.js";
import { contentViewer } from "../show/content.js";
import { timestamp } from "../show/format.js";
import { bothTimes, card, facts, topicLink } from "../show/widgets.js";
import { transactionLabel } from "../topic/records.js";

const TRANSACTIONS = {
  committed: "Committed.",
  aborted: "Its transaction was aborted. Only read_uncommitted consumers get this record.",
  unstable: "Its transaction, or an earlier one, is still open. read_committed consumers wait for that to end.",
};

function position(topic, record) {
  const header = (name) => record.headers?.findLast((each) => each.name === name)?.value ?? undefined;
  const due = header("x-delayed-until");
  const id = header("x-delayed-id");
  return facts({
    Topic: topicLink(topic),
    Partition: record.partition,
    Offset: record.offset,
    Timestamp: /^\d{1,15}$/.test(record.timestamp) ? bothTimes(record.timestamp) : timestamp(record.timestamp),
    "Was due": /^\d{1,15}$/.test(due) ? bothTimes(Number(due)) : undefined,
    Id: id ? html`<a href=${link("record", { topic, ...asParam("id", id) })}>${preview(id)}</a>` : undefined,
    Transaction: record.transaction && html`${transactionLabel(record)} ${TRANSACTIONS[record.transaction]}`,
  });
}

export function deliveredView({ params, watch }) {
  const { topic, partition, offset } = params;
  const content = contentViewer();
  const page = watch(() => get(`${topicPath(topic)}/records`, { partition, offset, limit: 1 }), { refreshMs: 5000 });
  const draw = ({ records: [record] }) =>
    record?.offset === Number(offset)
      ? html`${card("Position", position(topic, record))} ${content(record, `${topic}-${partition}-${offset}`)}`
      : html`<p class="box">There is no record at this offset. It was deleted or compacted, is a transaction's marker, or is yet to be written.</p>`;
  return () => html`
    <p class="crumbs"><a href=${link("topic", { name: topic, partition, offset, order: "oldest" })}>Records of ${topic} from here on</a></p>
    <h1>Partition ${partition}, offset ${offset}</h1>
    ${page.show(draw)}
  `;
}
