// Everything is built from elements and text nodes, never from markup, so users' bytes stay text.
const REFRESH_MS = 2000;
const PAGE = 25;
const MAX_CELL_CHARS = 2000;

function el(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

async function api(path, query = {}, options = {}) {
  const given = Object.entries(query).filter(([, value]) => value != null && value !== "");
  const response = await fetch(`api/${path}?${new URLSearchParams(given)}`, options);
  const answer = await response.json();
  if (!response.ok) throw new Error(answer.error);
  return answer;
}

const say = (text) => (document.querySelector("#notice").textContent = text);
const attempt = (action) => action().catch((error) => say(error.message));
const count = (number) => Math.round(number).toLocaleString();
const time = (ms) => new Date(ms).toLocaleString();
const bytes = (value) => (value == null ? "–" : (value.hex ? `0x${value.hex}` : value).slice(0, MAX_CELL_CHARS));
const valueOf = ({ value, omittedBytes }) => (omittedBytes ? `(${count(omittedBytes)} bytes, too large to show)` : bytes(value));

function scaled(amount, units) {
  const [size, name] = units.findLast(([size]) => amount >= size) ?? units[0];
  return `${+(amount / size).toFixed(1)} ${name}`;
}
const size = (amount) => scaled(amount, [[1, "B"], [1e3, "kB"], [1e6, "MB"], [1e9, "GB"]]);
const duration = (ms) => scaled(ms, [[1, "ms"], [1e3, "s"], [6e4, "min"], [36e5, "h"], [864e5, "d"]]);

const ruleOf = ({ cron, zone, every }) => (cron ? `${cron} (${zone ?? "UTC"})` : every ? `every ${duration(every)}` : "–");

const card = (title, ...content) => el("section", {}, el("h2", {}, title), ...content);
const tile = (name, value) => el("section", {}, el("small", {}, name), el("b", {}, value));
const button = (text, action) => el("button", { onclick: (event) => attempt(() => action(event.target)) }, text);

function table(heads, rows, whenEmpty) {
  if (rows.length === 0) return el("p", { className: "empty" }, whenEmpty);
  const cell = (content) => el("td", { title: typeof content === "string" ? content : "" }, content);
  return el("table", {}, el("tr", {}, ...heads.map((head) => el("th", {}, head))), ...rows.map((row) => el("tr", {}, ...row.map(cell))));
}

function form(fields, verb, action) {
  const inputs = Object.entries(fields).map(([name, value]) => el("label", {}, name, el("input", { name, value })));
  const element = el("form", {}, ...inputs, el("button", {}, verb));
  element.onsubmit = (event) => {
    event.preventDefault();
    say("");
    attempt(() => action(Object.fromEntries(new FormData(element))));
  };
  return element;
}

/** An element that draws itself again and again, for as long as it is shown. */
function live(draw) {
  const element = el("div", {});
  const refresh = async () => {
    if (!document.hidden) await attempt(async () => element.replaceChildren(...(await draw())));
    setTimeout(() => element.isConnected && refresh(), REFRESH_MS);
  };
  refresh();
  return element;
}

function timeline({ counts, bucketMs, exact }) {
  const highest = Math.max(...counts, 1);
  const bars = counts.map((height, index) => {
    const bar = el("div", { title: `${exact ? "" : "about "}${count(height)} in ${duration(index * bucketMs)}` });
    bar.style.height = `${(100 * height) / highest}%`;
    return bar;
  });
  const marks = [0, 1, 2, 3, 4].map((n) => el("small", {}, n ? duration((n * counts.length * bucketMs) / 4) : "now"));
  return card(`Deliveries to come${exact ? "" : " (estimated)"}`, el("div", { className: "bars" }, ...bars), el("div", { className: "axis" }, ...marks));
}

function pending({ records, now }) {
  const act = (verb, handle, done) => async (clicked) => {
    const answer = await api(`delayed/${verb}`, { handle }, { method: "POST" });
    clicked.parentElement.style.visibility = "hidden";
    say(answer.cancelled || answer.released ? done : "Too late: that record is no longer pending.");
  };
  const rows = records.map(({ due, topic, id, key, handle, ...content }) => [
    due > now ? `in ${duration(due - now)}` : "overdue", topic, bytes(id), ruleOf(content), (content.tags ?? []).map(bytes).join(", "), bytes(key), valueOf(content),
    el("span", {}, button("Deliver now", act("release", handle, "Delivered.")), button("Cancel", act("cancel", handle, "Cancelled."))),
  ]);
  return card("Next to be delivered", table(["Due", "Topic", "Id", "Repeats", "Tags", "Key", "Value", ""], rows, "Nothing is pending. Try Send, above."));
}

function overview() {
  let before;
  return [live(async () => {
    const [totals, stats, spread, page] = await Promise.all([api("overview"), api("delayed/stats"), api("delayed/timeline"), api("delayed", { limit: PAGE })]);
    const last = before;
    before = { ...totals, at: performance.now() };
    const rate = (name, show) => (last ? `${show((1000 * Math.max(totals[name] - last[name], 0)) / (before.at - last.at))}/s` : "–");
    const tiles = el("div", { className: "tiles" },
      tile(stats.paused ? "Pending (paused)" : "Pending", count(stats.pending)),
      tile("Lateness, 99%", stats.lateness.records ? duration(stats.lateness.p99Ms) : "–"),
      tile("Records", rate("offsets", count)), tile("In", rate("receivedBytes", size)), tile("Out", rate("sentBytes", size)),
      tile("Disk free", size(totals.diskFreeBytes)));
    return [tiles, ...(stats.pending ? [timeline(spread)] : []), pending(page)];
  })];
}

/** A form over a table. The search gives the table, and the query for the next page if there may be one. */
function browser(fields, verb, search) {
  const results = el("div", {});
  const show = async (query) => {
    const [content, next] = await search(query);
    results.replaceChildren(content, next ? button("Next page", () => show({ ...query, ...next })) : "");
  };
  attempt(() => show(fields));
  return [form(fields, verb, show), results];
}

function topics(name) {
  return name ? records(name) : [card("Topics", ...browser({ contains: "" }, "Filter", async (query) => {
    const page = await api("topics", query);
    const rows = page.topics.map((topic) => [el("a", { href: `#topics/${topic.name}` }, topic.name), ...[topic.partitions, topic.offsets, topic.pending].map(count)]);
    return [table(["Name", "Partitions", "Offsets", "Pending"], rows, "No topics."), page.next && { cursor: page.next }];
  }))];
}

function records(topic) {
  const path = `topics/${encodeURIComponent(topic)}`;
  const search = async ({ partition, offset, key, cursor }) => {
    const page = key
      ? await api(`${path}/find`, { key, cursor, limit: PAGE })
      : await api(`${path}/partitions/${encodeURIComponent(partition)}/records`, { offset, limit: PAGE });
    const rows = page.records.map((record) => [
      `${record.partition}`, `${record.offset}`, time(record.timestamp), bytes(record.key), valueOf(record),
      (record.headers ?? []).map((header) => `${header.name}=${bytes(header.value)}`).join(", "),
    ]);
    const next = key ? page.next && { cursor: page.next } : page.next > offset && { offset: page.next };
    return [table(["Partition", "Offset", "Time", "Key", "Value", "Headers"], rows, "No records here."), next];
  };
  return [card(topic, ...browser({ partition: "0", offset: "0", key: "" }, "Search", search)), live(async () => [pending(await api("delayed", { topic, limit: PAGE }))])];
}

/** Repeats a request until it has no next page, and returns the sums of its counts. */
async function counted(path, query) {
  const sums = { count: 0, skipped: 0 };
  let cursor;
  do {
    const page = await api(path, { ...query, cursor }, { method: "POST" });
    sums.count += page.count;
    sums.skipped += page.skipped;
    cursor = page.next;
  } while (cursor);
  return sums;
}

/** Finds pending records by id or tag, or all those of a topic, and changes them once the operator has confirmed their number. */
function editor() {
  const results = el("div", {});
  const show = async ({ topic, id, tag }) => {
    if (!topic) throw new Error("Give the topic.");
    if (id && tag) throw new Error("Give an id or a tag, not both.");
    const selection = id ? { topic, id } : tag ? { topic, tag } : { topic, all: true };
    const edit = (verb, question, done, more = {}) => async () => {
      const found = await counted(`delayed/${verb}`, { ...selection, ...more, dryRun: true });
      if (found.count + found.skipped === 0) return say("Nothing is pending there.");
      if (!confirm(`${question} ${count(found.count)} pending record(s) of ${topic}?`)) return;
      const sums = await counted(`delayed/${verb}`, { ...selection, ...more });
      await show({ topic, id, tag });
      say(`${done} ${count(sums.count)} record(s).${sums.skipped ? ` ${count(sums.skipped)} could not be changed.` : ""}`);
    };
    results.replaceChildren(
      id ? await idHistory(selection) : pending(await api("delayed", { topic, tag, limit: PAGE })),
      card(id ? "Change the record with this id" : "Change all of them, including any not shown",
        form({ by: "", to: "" }, "Move", (when) => edit("move", "Move", "Moved", when)()),
        button("Deliver all now", edit("release", "Deliver", "Delivered")), button("Cancel all", edit("cancel", "Cancel", "Cancelled"))));
  };
  return [card("Find by id or tag", form({ topic: "", id: "", tag: "" }, "Find", show)), results];
}

async function idHistory(query) {
  const page = await api("delayed/history", query);
  const rows = page.events.map((event) => [
    time(event.time), event.event, event.due ? time(event.due) : "–", event.offset == null ? "" : `partition ${event.partition}, offset ${event.offset}`,
  ]);
  const element = card(`History of ${query.id}`,
    table(["Time", "Event", "Due", "Where"], rows, page.historyMs ? `No event in the last ${duration(page.historyMs)}.` : "This topic keeps no history."),
    page.next ? button("Later events", async () => element.replaceWith(await idHistory({ ...query, cursor: page.next }))) : "");
  return element;
}

function pauses() {
  const element = card("Pauses");
  const set = async (verb, topic) => {
    if (verb === "pause" && !topic && !confirm("Pause delivery for every topic?")) return;
    await api(`delayed/${verb}`, { topic }, { method: "POST" });
    await draw();
  };
  const draw = async () => {
    const stats = await api("delayed/stats");
    const row = (name, topic) => [name, button("Resume", () => set("resume", topic))];
    const rows = [...(stats.paused ? [row("The whole broker")] : []), ...stats.pausedTopics.map((topic) => row(topic, topic))];
    element.replaceChildren(element.firstChild,
      form({ "topic (empty for all)": "" }, "Pause", (fields) => set("pause", Object.values(fields)[0])),
      table(["Paused", ""], rows, "Nothing is paused."));
  };
  attempt(draw);
  return element;
}

function schedules() {
  return [...editor(), pauses()];
}

function groups() {
  return [card("Groups, the furthest behind first", live(async () => {
    const rows = (await api("groups")).groups.map((group) => [
      group.name, group.type, group.state, count(group.lag), group.type === "share" ? count(group.waitingRetries) : "–",
    ]);
    return [table(["Name", "Type", "State", "Lag", "Waiting retries"], rows, "No group has joined or committed.")];
  }))];
}

function nodes() {
  return [card("Nodes", live(async () => {
    const cluster = await api("cluster");
    const rows = cluster.nodes.map((node) => [
      `${node.id}${node.id === cluster.node ? " (this one)" : ""}`, node.role, node.health?.replace("_", " ") ?? "–", `${node.leaderEpoch ?? "–"}`,
      node.lagBytes == null ? "–" : size(node.lagBytes), node.rack ?? "–", Object.values(node.endpoints).join(", ") || "–",
    ]);
    return [table(["Node", "Role", "Health", "Epoch", "Lag", "Rack", "Clients"], rows, "This node has yet to hear who the members are.")];
  }))];
}

function send() {
  return [card("Send a test record", form({ topic: "test", delay: "30s", id: "", key: "", value: "hello" }, "Send", async (fields) => {
    const body = JSON.stringify(fields, (name, value) => (value === "" ? undefined : value));
    const [receipt] = (await api("records", {}, { method: "POST", body })).receipts;
    say(receipt.offset == null ? "Scheduled." : `Delivered at offset ${receipt.offset}.`);
  }))];
}

function navigate() {
  const [name, argument] = (location.hash.slice(1) || "overview").split("/");
  const view = new Map(Object.entries({ schedules, topics, groups, nodes, send })).get(name) ?? overview;
  document.querySelectorAll("nav a").forEach((link) => link.setAttribute("aria-current", link.hash === `#${name}`));
  say("");
  document.querySelector("main").replaceChildren(...view(argument));
}

addEventListener("hashchange", navigate);
navigate();
