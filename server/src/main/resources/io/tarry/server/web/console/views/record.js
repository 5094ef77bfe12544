// One pending record, and the history of its id.
import { goTo, link } from "../address.js";
import { get, getIfPresent, topicPath } from "../api.js";
import { html, nothing } from "../html.js";
import { recordButtons } from "../pending/edits.js";
import { tagLinks } from "../pending/table.js";
import { fromParams, preview } from "../show/bytes.js";
import { contentViewer } from "../show/content.js";
import { duration, fromNow, localTime, rule, timestamp, utcTime } from "../show/format.js";
import { bothTimes, card, cursorPager, facts, NONE, table, topicLink, warningBox } from "../show/widgets.js";
import { brokerNow } from "../status.js";

const NEXT_TIMES = 5;
const PAGE_EVENTS = 50;

function schedule(record) {
  const times = record.times.map((ms) => html`<li>${localTime(ms)} <span class="faint">${utcTime(ms)}</span></li>`);
  return facts({
    Due: bothTimes(record.due),
    Wait: fromNow(record.due, brokerNow()),
    Repeats: rule(record),
    "Next times": rule(record) && html`<ol class="times">${times}</ol>`,
    Until: record.until && bothTimes(record.until),
    Expires: record.expire && `if it is more than ${duration(record.expire)} late`,
    Topic: html`${topicLink(record.topic)}, partition ${record.partition}`,
    Tags: tagLinks(record),
    Timestamp: timestamp(record.timestamp),
    Handle: record.handle,
  });
}

function historyTable(params, { events, historyMs, next }) {
  const where = ({ partition, offset }) =>
    offset === undefined
      ? NONE
      : html`<a href=${link("delivered", { topic: params.topic, partition, offset })}>partition ${partition}, offset ${offset}</a>`;
  return html`
    ${table({
      rows: events,
      empty:
        historyMs > 0 ? `This id has had no event in the last ${duration(historyMs)}.` : "This topic keeps no history.",
      columns: [
        { name: "Time", cell: (event) => localTime(event.time) },
        { name: "Event", cell: (event) => event.event },
        { name: "Due", cell: (event) => (event.due ? localTime(event.due) : NONE) },
        { name: "Delivered to", cell: where },
      ],
    })}
    ${cursorPager("record", params, next)}
  `;
}

export function recordView({ params, watch }) {
  const { topic, id, idHex, handle, cursor } = params;
  const name = fromParams("id", params);
  const content = contentViewer();
  // The topic is loaded with the record, so that a misspelled topic is not mistaken for a record that is gone.
  const found = watch(() =>
    Promise.all([
      getIfPresent("delayed/record", { topic, id, idHex, handle, times: NEXT_TIMES }),
      get(topicPath(topic)),
    ]),
  );
  const history = name && watch(() => get("delayed/history", { topic, id, idHex, cursor, limit: PAGE_EVENTS }));

  const afterwards = (route) => {
    // A moved record has a new handle, so without an id it can only be found in the list.
    if (route === "move" && !name) goTo("pending", { topic });
    found.refresh();
    history?.refresh();
  };
  const draw = ([record, about]) => {
    if (record === null) {
      const hint = name ? "Its history says what became of it." : "It has been delivered, cancelled or moved.";
      return html`<p class="box">No such record is pending in ${topicLink(topic)}. ${hint}</p>`;
    }
    return html`
      ${about.paused ? warningBox("Delivery is paused for this topic.") : nothing}
      ${card("Schedule", schedule(record), about.rights.write ? recordButtons(record, afterwards) : nothing)}
      ${content(record, `${topic}-${record.handle}`)}
    `;
  };
  return () => html`
    <p class="crumbs"><a href=${link("pending", { topic })}>Pending in ${topic}</a></p>
    <h1>${name ? html`Id ${preview(name)}` : "A record with no id"}</h1>
    ${found.show(draw)} ${
      history
        ? card(
            "History",
            history.show((page) => historyTable(params, page)),
          )
        : nothing
    }
  `;
}
