// Browses and searches the records that have reached a topic.
import { goTo, link } from "../address.js";
import { get, topicPath } from "../api.js";
import { html, nothing } from "../html.js";
import { redraw } from "../screen.js";
import { asParam, fromInput, fromParams, previewOf } from "../show/bytes.js";
import { fromInputTime, timestamp } from "../show/format.js";
import {
  card,
  choiceField,
  cursorPager,
  encodingField,
  field,
  label,
  onSubmit,
  pager,
  refuseField,
  table,
  timeField,
} from "../show/widgets.js";

const PAGE_RECORDS = 25;
const OLDEST = "0-0";

export function transactionLabel({ transaction }) {
  if (transaction === "aborted") return label("error", "aborted");
  return transaction === "unstable" ? label("warning", "undecided") : nothing;
}

function recordTable(topic, records, empty) {
  const open = ({ partition, offset }) => link("delivered", { topic, partition, offset });
  return table({
    rows: records,
    empty,
    key: (record) => `${record.partition}-${record.offset}`,
    rowClass: (record) => (record.transaction === "aborted" ? "aborted" : ""),
    columns: [
      {
        name: "Time",
        width: "15.5em",
        cell: (record) => html`<a href=${open(record)}>${timestamp(record.timestamp)}</a>`,
      },
      { name: "Partition", width: "6em", isNumber: true, cell: (record) => record.partition },
      { name: "Offset", width: "8em", isNumber: true, cell: (record) => record.offset },
      { name: "Key", width: "20%", cell: (record) => previewOf(record, "key") },
      { name: "Value", cell: (record) => html`${transactionLabel(record)} ${previewOf(record, "value")}` },
    ],
  });
}

function browseForm(params) {
  const { name, partition, offset, from, order } = params;
  let start = ["offset", "from"].find((each) => params[each]) ?? order ?? "newest";
  const noteStart = (event) => {
    start = event.currentTarget.elements.start.value;
    redraw();
  };
  const browse = (fields, form) => {
    if (start === "offset" && fields.partition === "")
      return refuseField(form, "partition", "Each partition has its own offsets. Choose one.");
    if (start === "from" && !fields.from) return refuseField(form, "from", "Give the time to start at.");
    return goTo("topic", {
      name,
      partition: fields.partition,
      order: start === "newest" ? undefined : "oldest",
      offset: fields.offset,
      from: fromInputTime(fields.from),
    });
  };
  return () => html`
    <form class="fields" @change=${noteStart} @submit=${onSubmit(browse)}>
      ${field("Partition", "partition", partition, { type: "number", min: 0, hint: "All" })}
      ${choiceField("Start at", "start", start, { newest: "The newest", oldest: "The oldest", offset: "An offset", from: "A time" })}
      ${start === "offset" ? field("Offset", "offset", offset, { type: "number", min: 0, required: true }) : nothing}
      ${start === "from" ? timeField("Time", "from", from) : nothing}
      <button id="browse">Show</button>
    </form>
  `;
}

function keyForm({ name, key, keyHex }) {
  const find = (fields) => goTo("topic", { name, ...asParam("key", fromInput(fields.key, fields.encoding)) });
  return html`
    <form class="fields" @submit=${onSubmit(find)}>
      ${field("Key", "key", keyHex ?? key)} ${encodingField("Written as", "encoding", keyHex)}
      <button id="find">Find</button>
    </form>
  `;
}

function keySearch({ params, watch }) {
  const { name, key, keyHex, cursor } = params;
  const found = watch(() => get(`${topicPath(name)}/find`, { key, keyHex, cursor, limit: PAGE_RECORDS }), {
    steady: true,
  });
  const draw = ({ records, next }) => html`
    <p class="summary">Committed records with this key, in all partitions, oldest first.</p>
    ${recordTable(name, records, next ? "None on this page. Go to the next to search on." : "No record with this key was found.")}
    ${found.heldNote()} ${cursorPager("topic", params, next)}
  `;
  return () => found.show(draw);
}

function browser({ params, watch }) {
  const { name, partition, order, offset, from, after, before } = params;
  const isAtEnd = !(offset || from || after || before);
  const isAtNewest = isAtEnd && !order;
  const follows = params.follow !== "off";
  const query = { partition, offset, from, before, after: isAtEnd && order ? OLDEST : after, limit: PAGE_RECORDS };
  const page = watch(() => get(`${topicPath(name)}/records`, query), { steady: true, once: !follows });
  const turn = (cursor) => link("topic", { name, partition, order, ...cursor });

  const draw = ({ records, previous, next }) => {
    const older = { Older: previous && turn({ before: previous }) };
    const newer = { Newer: next && turn({ after: next }) };
    const followLink = html`<a href=${link("topic", { ...params, follow: follows ? "off" : undefined })}>${follows ? "Stop following" : "Follow live"}</a>`;
    return html`
      <p class="summary">
        ${order ? "Oldest first." : "Newest first."} ${isAtNewest && follows ? label("success", "live") : nothing}
        ${isAtNewest ? followLink : html`<a href=${link("topic", { name, partition })}>Go to the newest</a>`}
      </p>
      ${recordTable(name, order ? records : records.toReversed(), previous || next ? "No records here." : "No record has been delivered here, or all have been deleted.")}
      ${page.heldNote()} ${pager(order ? { ...older, ...newer } : { ...newer, ...older })}
    `;
  };
  return () => page.show(draw);
}

export function recordsTab(context) {
  const form = browseForm(context.params);
  const results = fromParams("key", context.params) ? keySearch(context) : browser(context);
  return () => card("Records", html`<div class="forms">${form()} ${keyForm(context.params)}</div>${results()}`);
}
