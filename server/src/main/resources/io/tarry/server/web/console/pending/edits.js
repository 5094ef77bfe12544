// Cancels, delivers and moves pending records, after the operator has seen exactly which.
import { get, post } from "../api.js";
import { confirmAction, notify } from "../dialog.js";
import { html, nothing } from "../html.js";
import { asParam, fromParams, preview, previewOf } from "../show/bytes.js";
import { count, counted, fromInputTime, localTime, localZone, rule } from "../show/format.js";
import { button, facts, field, timeField } from "../show/widgets.js";

const EDITS = [
  {
    route: "release",
    verb: "Deliver",
    done: "Delivered",
    resultField: "released",
    consequence: "Consumers get it at once, even if delivery is paused.",
    forSeries: "A series delivers an extra copy, and goes on as planned.",
  },
  {
    route: "move",
    verb: "Move",
    done: "Moved",
    resultField: "moved",
    consequence: "A time in the past means now.",
    forSeries: "A series moves only its next occurrence.",
    inputs: () => html`
      <div class="fields">
        ${field("Move by", "by", "", { hint: "2h, or -30m" })} ${timeField(`Or to (${localZone()})`, "to")}
      </div>
    `,
    paramsOf: moveParams,
  },
  {
    route: "cancel",
    verb: "Cancel",
    done: "Cancelled",
    resultField: "cancelled",
    consequence: "This cannot be undone.",
    forSeries: "A series ends for good.",
    isDestructive: true,
  },
];

function moveParams({ by, to }) {
  if (Boolean(by.trim()) === Boolean(to)) throw new Error("Fill in one of the two fields: how far, or to when.");
  if (/^[-+]?[\d.]+$/.test(by.trim())) throw new Error("Give the unit too, as in 30m or 2h.");
  return { by: by.trim(), to: fromInputTime(to) };
}

/** The handle names exactly the record that the operator saw. A series is named by its id, because its handle changes at each occurrence. */
function nameOf(record) {
  return { topic: record.topic, ...(rule(record) ? asParam("id", record.id) : { handle: record.handle }) };
}

function editOne(edit, record, afterwards) {
  confirmAction({
    title: `${edit.verb} this ${rule(record) ? "series" : "record"}?`,
    isDestructive: edit.isDestructive,
    describe: () => ({
      verb: `${edit.verb} it`,
      content: html`
        ${facts({
          Topic: record.topic,
          Id: record.id === null ? undefined : preview(record.id),
          Due: localTime(record.due),
          Key: previewOf(record, "key"),
          Value: previewOf(record, "value"),
        })}
        ${edit.inputs?.()}
        <p>${edit.consequence} ${rule(record) ? edit.forSeries : nothing}</p>
      `,
    }),
    run: async (fields) => {
      const answer = await post(`delayed/${edit.route}`, { ...nameOf(record), ...edit.paramsOf?.(fields) });
      if (answer.skipped > 0)
        throw new Error(
          "The record cannot move that far. That is past the end of its series, or the broker's delay.max.ms.",
        );
      const isDone = answer[edit.resultField];
      if (isDone) notify("success", `${edit.done} 1 record.`);
      else
        notify("warning", "Nothing was changed. That record had already been delivered, cancelled, moved or replaced.");
      afterwards(isDone && edit.route);
    },
  });
}

/** Shows the buttons for one record. `afterwards` gets the route of the edit, or false if nothing was changed. */
export function recordButtons(record, afterwards) {
  const text = { release: "Deliver now…", move: "Move…", cancel: "Cancel…" };
  return EDITS.map((edit) => button(text[edit.route], () => editOne(edit, record, afterwards)));
}

/** Repeats a request until it has no next page, and adds its counts to the sums. */
async function sumPages(request, sums, onProgress) {
  let cursor;
  do {
    onProgress();
    const page = await request(cursor);
    sums.count += page.count;
    sums.skipped += page.skipped ?? 0;
    cursor = page.next;
  } while (cursor);
  return sums;
}

function countSelection(selection, { report, signal }) {
  const sums = { count: 0, skipped: 0 };
  return sumPages(
    (cursor) => get("delayed", { ...selection, dryRun: true, cursor }),
    sums,
    () => {
      signal.throwIfAborted();
      report(sums.count === 0 ? "Counting…" : `Counting… ${count(sums.count)} so far.`);
    },
  );
}

async function applyToSelection(edit, query, report) {
  const sums = { count: 0, skipped: 0 };
  const outcome = () => `${edit.done} ${counted(sums.count, "record")}`;
  try {
    await sumPages(
      (cursor) => post(`delayed/${edit.route}`, { ...query, cursor }),
      sums,
      () => report(sums.count === 0 ? "Working…" : `${outcome()} so far. Keep this page open.`),
    );
  } catch (error) {
    throw sums.count === 0 ? error : new Error(`${outcome()}, and then stopped. ${error.message}`, { cause: error });
  }
  if (sums.skipped === 0) notify("success", `${outcome()}.`);
  else
    notify(
      "warning",
      `${outcome()}. ${count(sums.skipped)} more are damaged or cannot move that far, and were left alone.`,
    );
}

function editMany(edit, selection, afterwards) {
  const tag = fromParams("tag", selection);
  const summary = facts({
    Topic: selection.topic,
    Tag: tag && preview(tag),
    "Due from": selection.from && localTime(Number(selection.from)),
    "Due before": selection.until && localTime(Number(selection.until)),
  });
  confirmAction({
    title: `${edit.verb} every record that matches?`,
    isDestructive: edit.isDestructive,
    prepare: (tools) => countSelection(selection, tools),
    describe: (found) => ({
      verb: found.count > 0 ? `${edit.verb} ${counted(found.count, "record")}` : undefined,
      content:
        found.count === 0
          ? html`${summary}<p>No pending record matches.</p>`
          : html`
              ${summary}
              <p><b>${counted(found.count, "pending record")}</b> on all pages, and any that match and arrive before you confirm.</p>
              ${edit.inputs?.()}
              <p>${edit.consequence.replace("get it", "get them")} ${edit.forSeries}</p>
            `,
    }),
    run: (fields, { report }) =>
      applyToSelection(edit, { ...selection, all: tag ? undefined : true, ...edit.paramsOf?.(fields) }, report).finally(
        afterwards,
      ),
  });
}

/** Shows the buttons for all the records that a topic, a tag and a range of due times select. */
export function selectionButtons(selection, afterwards) {
  return EDITS.map((edit) => button(`${edit.verb} all…`, () => editMany(edit, selection, afterwards)));
}
