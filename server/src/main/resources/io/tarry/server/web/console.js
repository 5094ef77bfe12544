// The console's entry point. It draws the page's frame, and starts the view that the address names.
import { currentAddress, link } from "./console/address.js";
import { closeDialog, dialog, notice } from "./console/dialog.js";
import { html, keyed, nothing, render } from "./console/html.js";
import { Resource } from "./console/resource.js";
import { redraw, setDrawing } from "./console/screen.js";
import { plain } from "./console/show/bytes.js";
import { banner, status, whenStatusIsKnown } from "./console/status.js";
import { deliveredView } from "./console/views/delivered.js";
import { groupView } from "./console/views/group.js";
import { groupsView } from "./console/views/groups.js";
import { healthView } from "./console/views/health.js";
import { overviewView } from "./console/views/overview.js";
import { pendingView } from "./console/views/pending.js";
import { recordView } from "./console/views/record.js";
import { sendView } from "./console/views/send.js";
import { timelineView } from "./console/views/timeline.js";
import { topicView } from "./console/views/topic.js";
import { topicsView } from "./console/views/topics.js";

// A view is a function that starts loading its data, and returns the function that draws it. Some need a parameter.
const VIEWS = new Map([
  ["overview", { start: overviewView, section: "Overview" }],
  ["pending", { start: pendingView, section: "Pending" }],
  ["record", { start: recordView, needs: "topic", section: "Pending" }],
  ["timeline", { start: timelineView, section: "Timeline" }],
  ["topics", { start: topicsView, section: "Topics" }],
  ["topic", { start: topicView, needs: "name", section: "Topics" }],
  ["delivered", { start: deliveredView, needs: "topic", section: "Topics" }],
  ["groups", { start: groupsView, section: "Groups" }],
  ["group", { start: groupView, needs: "name", section: "Groups" }],
  ["health", { start: healthView, section: "Health" }],
  ["send", { start: sendView, section: "Send" }],
]);
const SECTIONS = [...new Set([...VIEWS.values()].map((view) => view.section))];
const NOT_FOUND = {
  start: () => () => html`<h1>There is no such page</h1><p>Choose one from the menu.</p>`,
  section: "Not found",
};

let shown = { section: "", draw: () => nothing, lifetime: new AbortController() };

function navigate() {
  const { view, params } = currentAddress();
  const named = VIEWS.get(view);
  const { start, section } = named && (!named.needs || named.needs in params) ? named : NOT_FOUND;
  const focusedId = document.activeElement?.id;
  const isFirst = shown.section === "";
  const staysInView = shown.view === view;
  shown.lifetime.abort();
  closeDialog();

  const lifetime = new AbortController();
  const watch = (load, options) => new Resource(load, { ...options, signal: lifetime.signal });
  shown = { view, section, lifetime, draw: start({ params, watch, signal: lifetime.signal }) };
  document.title = `${section} – Tarry`;
  drawPage();
  if (!isFirst) {
    // Drawing has replaced the focused element, so a keyboard user would otherwise start again at the top of the page.
    (document.getElementById(focusedId) ?? document.querySelector("main")).focus({ preventScroll: true });
  }
  if (!staysInView) scrollTo(0, 0);
}

function whoIsLoggedIn({ user, node }) {
  return html`<p id="user">${user === null ? "No login" : html`Logged in as <b>${plain(user)}</b>`} · node ${node}</p>`;
}

function drawPage() {
  const menuItem = (name) =>
    html`<a href=${link(name.toLowerCase())} aria-current=${name === shown.section ? "page" : nothing}>${name}</a>`;
  render(
    html`
      <header>
        <strong>Tarry</strong>
        <nav aria-label="Sections">${SECTIONS.map(menuItem)}</nav>
        ${status.value ? whoIsLoggedIn(status.value) : nothing}
      </header>
      ${banner()}
      <main tabindex="-1" class=${status.error ? "stale" : ""}>${keyed(shown, shown.draw())}</main>
      ${dialog()} ${notice()}
    `,
    document.body,
  );
}

// The second click of a double click would repeat the action, or press whatever button has appeared under the pointer.
function ignoreRepeatedClick(event) {
  if (event.detail > 1 && event.target.closest("button")) {
    event.preventDefault();
    event.stopPropagation();
  }
}

addEventListener("click", ignoreRepeatedClick, { capture: true });
setDrawing(drawPage);
redraw();
await whenStatusIsKnown;
addEventListener("hashchange", navigate);
navigate();
