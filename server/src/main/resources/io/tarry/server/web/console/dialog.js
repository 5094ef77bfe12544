// Every change goes through a dialog that says what will happen, and ends with a notice of what did.
import { html, keyed, nothing } from "./html.js";
import { redraw } from "./screen.js";
import { plain } from "./show/bytes.js";
import { button, errorBox, onSubmit } from "./show/widgets.js";

const NOTICE_MS = 10_000;

let open;
let lastNotice;

/** Tells the operator how an action ended. The kind is "success" or "warning". A warning stays until it is dismissed. */
export function notify(kind, message) {
  const shown = { kind, message };
  lastNotice = shown;
  if (kind === "success") setTimeout(() => dismiss(shown), NOTICE_MS);
  redraw();
}

function dismiss(shown) {
  if (lastNotice === shown) lastNotice = undefined;
  redraw();
}

export function notice() {
  const shown = lastNotice;
  const draw = () => html`
    <div class="notice ${shown.kind}">
      <p>${plain(shown.message)}</p>
      ${button("Dismiss", () => dismiss(shown))}
    </div>
  `;
  return html`<div id="notice" role="status">${shown ? draw() : nothing}</div>`;
}

/**
 * Asks the operator to confirm an action.
 *
 * - `prepare({ report, signal })` runs first, if it is given. It finds out what is at stake, such as a count.
 * - `describe(prepared)` gives the dialog's `content` and the button's `verb`. With no verb, there is nothing to confirm.
 * - `run(fields, { report })` acts, with the fields of the content's inputs. If it fails, the dialog shows why.
 */
export async function confirmAction({ title, prepare = async () => {}, describe, run, isDestructive = false }) {
  const state = { title, run, isDestructive, isWorking: false, lifetime: new AbortController() };
  open = state;
  lastNotice = undefined;
  redraw();
  queueMicrotask(() => document.querySelector("dialog").showModal());
  await attempt(state, async (tools) => Object.assign(state, describe(await prepare(tools))));
}

async function attempt(state, step) {
  const report = (progress) => {
    state.progress = progress;
    redraw();
  };
  state.error = undefined;
  try {
    await step({ report, signal: state.lifetime.signal });
  } catch (error) {
    state.error = error.message;
    // The dialog is gone if the operator went to another page while the action ran.
    if (open !== state && state.isWorking) notify("warning", error.message);
  }
  state.isWorking = false;
  report(undefined);
}

function confirm(state, fields) {
  if (state.isWorking || !state.verb) return;
  state.isWorking = true;
  redraw();
  attempt(state, async (tools) => {
    await state.run(fields, tools);
    if (open === state) closeDialog();
  });
}

export function closeDialog() {
  open?.lifetime.abort();
  open = undefined;
  document.querySelector("dialog")?.close();
  redraw();
}

function onEscape(event) {
  event.preventDefault();
  if (!open.isWorking) closeDialog();
}

function dialogForm(state) {
  const confirmButton = html`<button id="confirm" class=${state.isDestructive ? "danger" : "primary"} ?disabled=${state.isWorking}>${state.verb}</button>`;
  return html`
    <form @submit=${onSubmit((fields) => confirm(state, fields))}>
      <h2 id="dialog-title">${state.title}</h2>
      ${state.content} ${state.progress ? html`<p role="status">${state.progress}</p>` : nothing}
      ${state.error ? errorBox(state.error) : nothing}
      <div class="buttons">
        <button type="button" autofocus ?disabled=${state.isWorking} @click=${closeDialog}>Go back</button>
        ${state.verb ? confirmButton : nothing}
      </div>
    </form>
  `;
}

export function dialog() {
  return html`<dialog aria-labelledby="dialog-title" @cancel=${onEscape}>${open ? keyed(open, dialogForm(open)) : nothing}</dialog>`;
}
