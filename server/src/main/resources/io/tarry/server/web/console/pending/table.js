// The table of pending records. A row only leads to its record's page, so a click on the wrong row changes nothing.
import { link } from "../address.js";
import { html, nothing } from "../html.js";
import { asParam, preview, previewOf } from "../show/bytes.js";
import { counted, fromNow, localTime, rule } from "../show/format.js";
import { label, NONE, table, topicLink, warningBox } from "../show/widgets.js";

export const PAGE_RECORDS = 25;

/** A record with an id is linked by that, because a series or a moved record gets a new handle. */
export function recordLink({ topic, id, handle }) {
  return link("record", id === null ? { topic, handle } : { topic, ...asParam("id", id) });
}

export function tagLinks({ topic, tags }) {
  return tags?.map((tag) => html`<a href=${link("pending", { topic, ...asParam("tag", tag) })}>${preview(tag)}</a> `);
}

export function pendingTable({ records, damaged, now }, empty) {
  const repeats = (record) =>
    rule(record) ? html`<span title=${rule(record)}>${label("", "repeats")}</span> ` : nothing;
  return html`
    ${damaged ? warningBox(`${counted(damaged.length, "more record")} on this page cannot be read, because the log is damaged.`) : nothing}
    ${table({
      rows: records,
      key: (record) => record.handle,
      empty: damaged ? "No other records are on this page." : empty,
      columns: [
        {
          name: "Due",
          width: "15.5em",
          cell: (record) => html`<a href=${recordLink(record)}>${localTime(record.due)}</a>`,
        },
        { name: "Wait", width: "12em", cell: (record) => html`${fromNow(record.due, now)} ${repeats(record)}` },
        { name: "Topic", cell: (record) => topicLink(record.topic) },
        { name: "Id", cell: (record) => (record.id === null ? NONE : preview(record.id)) },
        { name: "Tags", width: "10%", cell: (record) => tagLinks(record) ?? NONE },
        { name: "Key", width: "9%", cell: (record) => previewOf(record, "key") },
        { name: "Value", width: "22%", cell: (record) => previewOf(record, "value") },
      ],
    })}
  `;
}
