// Writes numbers, sizes and times for people.
const SIZES = [
  [1, "B"],
  [1e3, "kB"],
  [1e6, "MB"],
  [1e9, "GB"],
  [1e12, "TB"],
];
const DURATIONS = [
  [1, "ms"],
  [1000, "s"],
  [60_000, "min"],
  [3_600_000, "h"],
  [86_400_000, "d"],
];

function scaled(amount, units) {
  const [unit, name] = units.findLast(([each]) => amount >= each) ?? units[0];
  return `${(amount / unit).toLocaleString(undefined, { maximumFractionDigits: 1 })} ${name}`;
}

export const count = (number) => Math.round(number).toLocaleString();
export const roughly = (number) => `about ${number.toLocaleString(undefined, { maximumSignificantDigits: 3 })}`;
export const compact = (number) => number.toLocaleString(undefined, { notation: "compact", maximumFractionDigits: 1 });
export const counted = (number, noun) => `${count(number)} ${noun}${number === 1 ? "" : "s"}`;
export const size = (bytes) => scaled(bytes, SIZES);
export const duration = (ms) => scaled(ms, DURATIONS);

export const clockTime = (ms) => new Date(ms).toLocaleTimeString();
export const localTime = (ms) => new Date(ms).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "medium" });
export const localZone = () => Intl.DateTimeFormat().resolvedOptions().timeZone;

/** A producer may set a timestamp that no calendar has. That one is shown as its number. */
export const timestamp = (ms) =>
  ms < 0 || Number.isNaN(new Date(ms).getTime()) ? `${ms} (not a date)` : localTime(ms);

export const utcTime = (ms) => new Date(ms).toISOString().replace("T", " ").replace("Z", " UTC");

export function fromNow(ms, nowMs) {
  const waitMs = Math.round((ms - nowMs) / 1000) * 1000;
  if (waitMs === 0) return "now";
  return waitMs > 0 ? `in ${duration(waitMs)}` : `${duration(-waitMs)} overdue`;
}

/** Converts epoch milliseconds to the value of a datetime-local input. */
export function toInputTime(ms) {
  const date = new Date(Number(ms));
  if (!ms || Number.isNaN(date.getTime())) return "";
  return new Date(date.getTime() - date.getTimezoneOffset() * 60_000).toISOString().slice(0, 19);
}

export const fromInputTime = (text) => (text ? new Date(text).getTime() : undefined);

/** Describes the rule of a series, or returns undefined for a record that does not repeat. */
export function rule({ cron, zone, every }) {
  if (cron) return `${cron} (${zone ?? "UTC"})`;
  if (!every) return undefined;
  const [unit, name] = DURATIONS.findLast(([each]) => every % each === 0);
  return `every ${count(every / unit)} ${name}`;
}
