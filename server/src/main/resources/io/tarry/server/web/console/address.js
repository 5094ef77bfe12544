// The address says everything that a view shows, as in #pending?topic=orders, so reloading and Back work.

// Bookmarks may still have these names.
const FORMER_NAMES = new Map([
  ["schedules", "pending"],
  ["nodes", "health"],
]);

/** Writes the parameters that have a value as a query string. */
export function queryOf(params) {
  const given = Object.entries(params).filter(([, value]) => value !== undefined && value !== null && value !== "");
  return given.length === 0 ? "" : `?${new URLSearchParams(given)}`;
}

export function link(view, params = {}) {
  return `#${view}${queryOf(params)}`;
}

export function goTo(view, params) {
  location.hash = link(view, params);
}

export function currentAddress() {
  const [, view, query] = location.hash.match(/^#?([^?]*)\??(.*)$/s);
  const params = Object.fromEntries(new URLSearchParams(query));
  if (view.startsWith("topics/")) return { view: "topic", params: { ...params, name: view.slice("topics/".length) } };
  return { view: FORMER_NAMES.get(view) ?? (view || "overview"), params };
}
