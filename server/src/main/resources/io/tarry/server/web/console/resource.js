// Data from the broker that a view keeps up to date.
import { html, nothing } from "./html.js";
import { redraw } from "./screen.js";
import { clockTime } from "./show/format.js";
import { errorBox } from "./show/widgets.js";

const DEFAULT_REFRESH_MS = 2000;

function isOperatorInRows() {
  const selection = getSelection();
  const isSelecting = !selection.isCollapsed && selection.anchorNode?.parentElement?.closest("main tbody");
  return Boolean(isSelecting || document.querySelector("main tbody:hover, main tbody:focus-within"));
}

export class Resource {
  /** The last answer, or undefined before the first. It stays when a later attempt fails. */
  value;
  /** Why the last attempt failed, or undefined if it worked. */
  error;
  loadedAt;
  /** Whether a newer answer was set aside because the operator is in a table's rows. */
  isHeld = false;

  #load;
  #options;
  #attempts = 0;
  #timer;

  /**
   * Starts loading, until the signal aborts. With `once`, it stops after the first success. With `steady`, the value does
   * not change while the operator points at a table's rows, has the focus there, or has selected text there.
   */
  constructor(load, { signal, refreshMs = DEFAULT_REFRESH_MS, once = false, steady = false } = {}) {
    this.#load = load;
    this.#options = { signal, refreshMs, once, steady };
    document.addEventListener("visibilitychange", () => this.#poll(), { signal });
    this.refresh();
  }

  #poll() {
    const isFinished = this.#options.once && this.value !== undefined;
    if (!document.hidden && !isFinished && !this.#options.signal?.aborted) this.#attempt(this.#options.steady);
  }

  /** Loads now. Call this after a change. */
  refresh() {
    return this.#attempt(false);
  }

  async #attempt(mayHold) {
    clearTimeout(this.#timer);
    const attempt = ++this.#attempts;
    const outcome = await this.#load().then(
      (value) => ({ value }),
      (error) => ({ error }),
    );
    if (attempt !== this.#attempts) return;
    this.error = outcome.error;
    this.isHeld = mayHold && this.value !== undefined && isOperatorInRows();
    if (!this.error && !this.isHeld) {
      this.value = outcome.value;
      this.loadedAt = Date.now();
    }
    this.#timer = setTimeout(() => this.#poll(), this.#options.refreshMs);
    redraw();
  }

  /** Draws the value. If the last attempt failed, it says why, and marks the value as old. */
  show(draw) {
    if (this.value === undefined)
      return this.error ? errorBox(this.error.message) : html`<p class="empty">Loading…</p>`;
    return html`
      ${this.error ? errorBox(`${this.error.message} What follows is from ${clockTime(this.loadedAt)}.`) : nothing}
      <div class=${this.error ? "stale" : ""}>${draw(this.value)}</div>
    `;
  }

  /** Says whether the rows are being held. It takes the same room either way, so that they do not shift. */
  heldNote() {
    const note = `Held since ${clockTime(this.loadedAt)}, while you are in the rows`;
    return html`<p class="held">${this.isHeld ? note : nothing}</p>`;
  }
}
