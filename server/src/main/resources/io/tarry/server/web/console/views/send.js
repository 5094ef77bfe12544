// Sends one record, after showing what will become of it.
import { link } from "../address.js";
import { ask, post } from "../api.js";
import { html, nothing } from "../html.js";
import { recordLink } from "../pending/table.js";
import { redraw } from "../screen.js";
import { recordFields, recordOf } from "../send/form.js";
import { fromNow, localTime, utcTime } from "../show/format.js";
import { button, card, errorBox, onSubmit, warningBox } from "../show/widgets.js";
import { brokerNow } from "../status.js";
import { topicField } from "../topic/chooser.js";

const TYPING_PAUSE_MS = 250;

const wouldBeIgnored = ({ record, preview }) => preview.idPending && record.if === "absent";

function previewOf(state) {
  const { record, preview, checkedAt } = state;
  const time = (ms) =>
    html`<li>${localTime(ms)}, ${fromNow(ms, checkedAt)}<br><span class="faint">${utcTime(ms)}</span></li>`;
  const pendingLink = html`<a href=${recordLink(record)}>pending record with this id</a>`;
  return html`
    <p>
      It goes to ${preview.partition === null ? "any partition" : `partition ${preview.partition}`} of <b>${record.topic}</b>
      ${preview.times.length === 0 ? html`<b>at once</b>.` : `${record.cron || record.every ? "first " : ""}at:`}
    </p>
    <ol class="times">${preview.times.map(time)}</ol>
    ${record.delay || record.every ? html`<p class="faint">The wait starts when you send it.</p>` : nothing}
    ${preview.createsTopic ? warningBox("That topic does not exist. Sending creates it.") : nothing}
    ${wouldBeIgnored(state) ? warningBox(html`There is already a ${pendingLink}. Choose another id, or tick Replace.`) : nothing}
    ${preview.idPending && !wouldBeIgnored(state) ? warningBox(html`This replaces the ${pendingLink}, which is then lost.`) : nothing}
  `;
}

function receiptOf({ record, receipt: { topic, partition, offset, replaced, ignored } }) {
  if (ignored) return warningBox("Nothing was sent, because a record with this id has just become pending.");
  const replacement = replaced ? "It replaced the pending record with the same id." : "";
  if (offset !== null) {
    const place = html`<a href=${link("delivered", { topic, partition, offset })}>partition ${partition}, offset ${offset}</a>`;
    return html`<p class="box success">Delivered to ${place}. ${replacement}</p>`;
  }
  const pending = record.id ? recordLink(record) : link("pending", { topic });
  return html`<p class="box success">Scheduled for partition ${partition}. ${replacement} <a href=${pending}>Show it</a></p>`;
}

export function sendView({ params, watch, signal }) {
  // The state has at most one of: a hint, an error, a record with its preview, or a record with its receipt.
  let state = { hint: "Checking…" };
  let timer;
  const setState = (next) => {
    state = next;
    redraw();
    return next;
  };
  /** Shows a state until the request ends, and then its outcome, unless the operator has changed the form meanwhile. */
  const showOutcome = async (meanwhile, request) => {
    const waiting = setState(meanwhile);
    const outcome = await request.catch((error) => ({ error: error.message }));
    if (state === waiting) setState(outcome);
  };

  const check = () => {
    if (signal.aborted) return;
    try {
      const record = recordOf(document.querySelector("#send-form"));
      showOutcome(
        { hint: "Checking…" },
        ask("records/preview", record).then((preview) => ({ record, preview, checkedAt: brokerNow() })),
      );
    } catch (missing) {
      setState({ hint: missing.message });
    }
  };
  const checkSoon = () => {
    setState({ hint: "Checking…" });
    clearTimeout(timer);
    timer = setTimeout(check, TYPING_PAUSE_MS);
  };
  const isReady = () => Boolean(state.preview) && !wouldBeIgnored(state);
  const send = () => {
    if (!isReady()) return;
    const { record } = state;
    const request = post("records", {}, record).then(({ receipts: [receipt] }) => ({ record, receipt }));
    showOutcome({ hint: "Sending…", isSending: true }, request);
  };

  const topicInput = topicField(watch);
  const fields = recordFields(() => topicInput(params.topic), checkSoon);
  const outcome = () => {
    if (state.error) return html`${errorBox(state.error)} ${button("Check again", checkSoon)}`;
    if (state.receipt) return html`${receiptOf(state)} ${button("Prepare another", checkSoon)}`;
    return state.preview ? previewOf(state) : html`<p class="faint">${state.hint}</p>`;
  };
  checkSoon();
  return () => html`
    <h1>Send</h1>
    <form id="send-form" class="columns" @input=${checkSoon} @submit=${onSubmit(send)}>
      ${card("Record", html`<fieldset ?disabled=${state.isSending}>${fields()}</fieldset>`)}
      ${card(
        "What will happen",
        html`<div aria-live="polite">${outcome()}</div>`,
        html`<button id="send" class="primary" ?disabled=${!isReady()}>Send record</button>`,
      )}
    </form>
  `;
}
