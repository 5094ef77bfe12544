// The building blocks of the views.
import { goTo, link } from "../address.js";
import { html, nothing, repeat } from "../html.js";
import { plain } from "./bytes.js";
import { localTime, localZone, toInputTime, utcTime } from "./format.js";

export const NONE = html`<span class="faint">–</span>`;

export function card(title, content, actions = nothing) {
  return html`<section aria-label=${title}><div class="toolbar"><h2>${title}</h2>${actions}</div>${content}</section>`;
}

export function errorBox(message) {
  return html`<p class="box error" role="alert"><b>Error:</b> ${plain(message)}</p>`;
}

export function warningBox(content) {
  return html`<p class="box warning">${content}</p>`;
}

export function label(kind, text) {
  return html`<span class="label ${kind}">${text}</span>`;
}

export function button(text, action, kind = "") {
  return html`<button type="button" class=${kind} @click=${action}>${text}</button>`;
}

export function topicLink(name) {
  return html`<a href=${link("topic", { name })}>${name}</a>`;
}

export function bothTimes(ms) {
  return html`${localTime(ms)} <span class="faint">${localZone()}</span><br><span class="faint">${utcTime(ms)}</span>`;
}

/** Shows pairs of a name and a value. A pair whose value is undefined is left out. */
export function facts(pairs, style = "facts") {
  const given = Object.entries(pairs).filter(([, value]) => value !== undefined);
  return html`<dl class=${style}>${given.map(([name, value]) => html`<div><dt>${name}</dt><dd>${value}</dd></div>`)}</dl>`;
}

export const tiles = (pairs) => facts(pairs, "tiles");

/**
 * Each column has a `name`, a `cell(row, index)`, and perhaps a `width` and `isNumber`. The widths do not depend on the
 * rows, so that new rows shift nothing sideways. A row keeps its elements for as long as its `key` stays the same.
 */
export function table({ columns, rows, empty, key = (_, index) => index, rowClass = () => "" }) {
  if (rows.length === 0) return html`<p class="empty">${empty}</p>`;
  const shown = columns.filter(Boolean);
  const minWidthEm = shown.reduce(
    (sum, { width }) => sum + (width?.endsWith("em") ? Number.parseFloat(width) : 7.5),
    0,
  );
  const align = (column) => (column.isNumber ? "number" : "");
  const head = (column) =>
    html`<th scope="col" class=${align(column)} .style=${`width: ${column.width ?? "auto"}`}>${column.name}</th>`;
  const line = (row, index) =>
    html`<tr class=${rowClass(row)}>${shown.map((column) => html`<td class=${align(column)}>${column.cell(row, index)}</td>`)}</tr>`;
  return html`
    <div class="scrolls" tabindex="0">
      <table .style=${`min-width: ${minWidthEm}em`}>
        <thead><tr>${shown.map(head)}</tr></thead>
        <tbody>${repeat(rows, key, line)}</tbody>
      </table>
    </div>
  `;
}

/** Shows links between pages, by their text. One with no address is shown as disabled. */
export function pager(links) {
  if (!Object.values(links).some(Boolean)) return nothing;
  const item = ([text, href]) => (href ? html`<a href=${href}>${text}</a>` : html`<span class="faint">${text}</span>`);
  return html`<nav class="pager" aria-label="Pages">${Object.entries(links).map(item)}</nav>`;
}

// A cursor only leads forwards, so this remembers the page that led to each page.
const previousPages = new Map();

/** Shows links between the pages of a list that the API pages with `cursor` and `next`. */
export function cursorPager(view, params, next) {
  const here = link(view, params);
  const nextPage = next && link(view, { ...params, cursor: next });
  if (nextPage) previousPages.set(nextPage, here);
  return pager({
    First: params.cursor && link(view, { ...params, cursor: undefined }),
    Previous: previousPages.get(here),
    Next: nextPage,
  });
}

/** Shows one page of a list that is already loaded. The parameter `pageParam` counts the pages from 0. */
export function pagedTable(view, params, options, pageParam = "page") {
  const rowsPerPage = 100;
  const page = Math.max(Math.min(Number(params[pageParam]) || 0, Math.ceil(options.rows.length / rowsPerPage) - 1), 0);
  const end = (page + 1) * rowsPerPage;
  return html`
    ${table({ ...options, rows: options.rows.slice(page * rowsPerPage, end) })}
    ${pager({
      Previous: page > 0 && link(view, { ...params, [pageParam]: page - 1 }),
      Next: end < options.rows.length && link(view, { ...params, [pageParam]: page + 1 }),
    })}
  `;
}

/** Makes a form's submit listener. It calls the action with the form's fields, and with the form. */
export function onSubmit(action) {
  return (event) => {
    event.preventDefault();
    action(Object.fromEntries(new FormData(event.target)), event.target);
  };
}

/** Makes the browser point out what is wrong with a field, until the operator changes the form. */
export function refuseField(form, name, message) {
  const element = form.elements.namedItem(name);
  element.setCustomValidity(message);
  element.reportValidity();
  form.addEventListener("input", () => element.setCustomValidity(""), { once: true });
}

/** The value is only the initial one, so drawing again does not disturb what the operator has typed. */
export function field(text, name, value, { type = "text", list, hint, min, step, required = false } = {}) {
  return html`
    <label>
      ${text}
      <input id=${`field-${name}`} name=${name} type=${type} value=${value ?? ""} list=${list ?? nothing} placeholder=${hint ?? nothing}
        min=${min ?? nothing} step=${step ?? nothing} ?required=${required} autocomplete="off" autocapitalize="off" spellcheck="false">
    </label>
  `;
}

export function timeField(text, name, ms) {
  return field(text, name, toInputTime(ms), { type: "datetime-local", step: 1 });
}

/** `options` has the text of each option by its value. */
export function choiceField(text, name, chosen, options) {
  const option = ([value, words]) => html`<option value=${value} ?selected=${value === chosen}>${words}</option>`;
  return html`<label>${text}<select id=${`field-${name}`} name=${name}>${Object.entries(options).map(option)}</select></label>`;
}

export function encodingField(text, name, isHex) {
  return choiceField(text, name, isHex ? "hex" : "text", { text: "Text", hex: "Hex" });
}

/** Shows the form that filters a view's list by a part of the name. */
export function nameSearch(view, contains) {
  return html`
    <form class="fields panel" role="search" @submit=${onSubmit((fields) => goTo(view, { contains: fields.contains.trim() }))}>
      ${field("Name contains", "contains", contains)}
      <button id="search" class="primary">Search</button>
    </form>
  `;
}
