// The fields of a record to send, and how they become the body of a request.
import { html, keyed, nothing, repeat } from "../html.js";
import { redraw } from "../screen.js";
import { fromInput } from "../show/bytes.js";
import { fromInputTime, localZone } from "../show/format.js";
import { button, choiceField, encodingField, field, timeField } from "../show/widgets.js";

const TIMINGS = {
  delay: "After a delay",
  date: "At a date",
  cron: "By a cron rule",
  every: "At a fixed rate",
  now: "With no delay",
};

function needed(text, message) {
  if (!text?.trim()) throw new Error(message);
  return text.trim();
}

function timingOf(fields) {
  switch (fields.timing) {
    case "delay":
      return { delay: needed(fields.delay, "Give the delay, such as 30s or 2h.") };
    case "date":
      return { due: fromInputTime(needed(fields.date, "Give the date and the time.")) };
    case "cron":
      return {
        cron: needed(fields.cron, "Give the rule, such as 0 9 * * MON-FRI."),
        zone: fields.zone.trim() || undefined,
      };
    case "every":
      return { every: needed(fields.every, "Give the rate, such as 15m.") };
    default:
      return {};
  }
}

function headersOf(data) {
  const values = data.getAll("headerValue");
  const headers = data.getAll("headerName").map((name, index) => ({ name, value: values[index] }));
  const given = headers.filter(({ name, value }) => name || value);
  for (const { name } of given) {
    if (!name) throw new Error("Give each header a name.");
    // Such a header could cancel or replace a record without the warning that the form's own fields give.
    if (/^\s*x-(delay|deliver)(-|\s*$)/i.test(name))
      throw new Error(`Use the fields above instead of the header ${name}.`);
  }
  return given;
}

/** Reads the form as a record for the API. It throws if a field is missing. */
export function recordOf(form) {
  const data = new FormData(form);
  const fields = Object.fromEntries(data);
  const topic = needed(fields.topic, "Give the topic.");
  if (fields.timing === "cron" || fields.timing === "every")
    needed(fields.id, "Give the series an id, by which it can be cancelled.");
  const tags = (fields.tags ?? "").split(",").filter((tag) => tag.trim());
  return {
    topic,
    partition: fields.partition === "" ? undefined : Number(fields.partition),
    ...timingOf(fields),
    id: fields.id || undefined,
    // A pending record with the same id is safe, even if it arrives after the preview.
    if: fields.id && !fields.replaces ? "absent" : undefined,
    tags: tags.length === 0 ? undefined : tags.map((tag) => tag.trim()),
    key: fields.key === "" ? undefined : fromInput(fields.key, fields.keyEncoding),
    value: fields.valueEncoding === "null" ? null : fromInput(fields.value, fields.valueEncoding),
    headers: headersOf(data),
  };
}

function timingFields(timing) {
  if (timing === "delay") return field("Delay", "delay", "30s");
  if (timing === "date") return timeField(`Date (${localZone()})`, "date");
  if (timing === "every") return field("Every", "every", "", { hint: "15m" });
  if (timing === "cron")
    return html`${field("Rule", "cron", "", { hint: "0 9 * * MON-FRI" })} ${field("Zone", "zone", localZone())}`;
  return nothing;
}

/** Returns the function that draws the fields. `onChange` is called when a header's row is removed. */
export function recordFields(topicInput, onChange) {
  let timing = "delay";
  let headerRows = [];
  const setHeaderRows = (rows) => {
    headerRows = rows;
    redraw();
    onChange();
  };
  const noteTiming = (event) => {
    if (event.target.name === "timing") timing = event.target.value;
    redraw();
  };
  const headerRow = (row) => html`
    <div class="fields">
      <label>Header name <input name="headerName" autocomplete="off"></label>
      <label>Header value <input name="headerValue" autocomplete="off"></label>
      ${button("Remove", () => setHeaderRows(headerRows.filter((each) => each !== row)))}
    </div>
  `;
  const naming = html`
    <div class="fields">
      ${field("Id", "id")} ${field("Tags, with commas between", "tags")}
      <label class="check"><input id="field-replaces" name="replaces" type="checkbox"> Replace a pending record with this id</label>
    </div>
  `;
  return () => html`
    <div class="fields">${topicInput()} ${field("Partition", "partition", "", { type: "number", min: 0, hint: "By key" })}</div>
    <div class="fields" @change=${noteTiming}>
      ${choiceField("Deliver", "timing", timing, TIMINGS)} ${keyed(timing, timingFields(timing))}
    </div>
    ${timing === "now" ? nothing : naming}
    <div class="fields">${field("Key", "key", "", { hint: "None" })} ${encodingField("Key written as", "keyEncoding")}</div>
    <label>Value <textarea id="field-value" name="value" rows="5" spellcheck="false"></textarea></label>
    <div class="fields">${choiceField("Value written as", "valueEncoding", "text", { text: "Text", hex: "Hex", null: "No value (null)" })}</div>
    ${repeat(headerRows, (row) => row, headerRow)}
    ${button("Add a header", () => setHeaderRows([...headerRows, {}]))}
  `;
}
