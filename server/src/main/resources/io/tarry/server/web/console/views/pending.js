// Searches the pending records by topic, id, tag and due time.
import { goTo } from "../address.js";
import { get, topicPath } from "../api.js";
import { html, nothing } from "../html.js";
import { selectionButtons } from "../pending/edits.js";
import { PAGE_RECORDS, pendingTable } from "../pending/table.js";
import { asParam, fromInput } from "../show/bytes.js";
import { counted, fromInputTime } from "../show/format.js";
import {
  card,
  cursorPager,
  encodingField,
  field,
  onSubmit,
  refuseField,
  timeField,
  warningBox,
} from "../show/widgets.js";
import { rights } from "../status.js";
import { ownTopics, topicField } from "../topic/chooser.js";

function search(fields, form) {
  const topic = fields.topic.trim();
  if (!topic && (fields.id || fields.tag))
    return refuseField(form, "topic", "Ids and tags belong to a topic. Choose it.");
  if (fields.id && fields.tag) return refuseField(form, "tag", "Search by an id or by a tag, not by both.");
  if (fields.id) return goTo("record", { topic, ...asParam("id", fromInput(fields.id, fields.encoding)) });
  return goTo("pending", {
    topic,
    ...asParam("tag", fromInput(fields.tag, fields.encoding)),
    from: fromInputTime(fields.from),
    until: fromInputTime(fields.until),
  });
}

function results({ params, watch }) {
  const { topic, tag, tagHex, from, until, cursor } = params;
  const selection = { topic, tag, tagHex, from, until };
  const isFiltered = Boolean(tag || tagHex || from || until);
  const page = watch(() => get("delayed", { ...selection, cursor, limit: PAGE_RECORDS }), { steady: true });
  const about = watch(async () => (topic ? get(topicPath(topic)) : rights().describe && get("delayed/stats")));
  const refresh = () => Promise.all([page.refresh(), about.refresh()]);

  const emptyText = () => {
    if (cursor) return "No more records are pending.";
    return isFiltered ? "No pending record matches." : `Nothing is pending${topic ? " in this topic" : ""}.`;
  };
  const total = () =>
    about.value && !about.error ? `${counted(about.value.pending, "record")} in ${topic ?? "all topics"}.` : "";
  const draw = (value) => html`
    <p class="summary">${total()} ${isFiltered ? "These match the search, soonest first." : "The soonest come first."}</p>
    ${topic && about.value?.paused ? warningBox("Delivery is paused for this topic.") : nothing}
    ${pendingTable(value, emptyText())} ${page.heldNote()} ${cursorPager("pending", params, value.next)}
  `;
  const actions = () => {
    if (!topic) return html`<span class="faint">Choose a topic to change many records at once.</span>`;
    return about.value?.rights.write ? selectionButtons(selection, refresh) : nothing;
  };
  return () => card("Records", page.show(draw), actions());
}

export function pendingView(context) {
  const { params, watch } = context;
  const topicInput = topicField(watch);
  const mayListAll = rights().clusterAction;
  const topics = params.topic || mayListAll ? undefined : ownTopics(watch);
  const found = topics ? () => card("Your topics", topics()) : results(context);
  return () => html`
    <h1>Pending</h1>
    <form class="fields panel" role="search" @submit=${onSubmit(search)}>
      ${topicInput(params.topic, { hint: mayListAll ? "All" : undefined })} ${field("Id", "id")}
      ${field("Tag", "tag", params.tagHex ?? params.tag)} ${encodingField("Written as", "encoding", params.tagHex)}
      ${timeField("Due from", "from", params.from)} ${timeField("Due before", "until", params.until)}
      <button id="search" class="primary">Search</button>
    </form>
    ${found()}
  `;
}
