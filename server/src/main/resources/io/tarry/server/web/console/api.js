// Calls the broker's HTTP API. Every failure becomes an ApiError, whose message is meant for the operator.
import { queryOf } from "./address.js";

const READ_TIMEOUT_MS = 15_000;
// This is longer than the broker waits for a write, so that the operator sees the broker's own reason.
const WRITE_TIMEOUT_MS = 30_000;

export class ApiError extends Error {
  /** The status is 0 if the broker did not answer. */
  constructor(message, status, cause) {
    super(message, { cause });
    this.status = status;
  }
}

async function call(path, query, request, timeoutMs) {
  const url = new URL(`api/${path}${queryOf(query)}`, location.origin + location.pathname);
  let response;
  let body;
  try {
    response = await fetch(url, { ...request, signal: AbortSignal.timeout(timeoutMs) });
    body = await response.text();
  } catch (error) {
    const reason = error.name === "TypeError" ? "cannot be reached" : `did not answer within ${timeoutMs / 1000} s`;
    throw new ApiError(`The broker ${reason}.`, 0, error);
  }
  if (!response.headers.get("content-type")?.startsWith("application/json")) {
    throw new ApiError(`A server in front of the broker answered with status ${response.status}.`, 0);
  }
  const answer = JSON.parse(body);
  if (!response.ok) throw new ApiError(answer.error, response.status);
  return answer;
}

export function get(path, query = {}, timeoutMs = READ_TIMEOUT_MS) {
  return call(path, query, {}, timeoutMs);
}

/** Like get, but gives null for something that does not exist. */
export async function getIfPresent(path, query) {
  try {
    return await get(path, query);
  } catch (error) {
    if (error.status === 404) return null;
    throw error;
  }
}

/** Makes a request that changes nothing, although it has a body. */
export function ask(path, body) {
  return call(path, {}, { method: "POST", body: JSON.stringify(body) }, READ_TIMEOUT_MS);
}

export async function post(path, query = {}, body = undefined) {
  try {
    return await call(path, query, { method: "POST", body: JSON.stringify(body) }, WRITE_TIMEOUT_MS);
  } catch (error) {
    if (error.status !== 0) throw error;
    throw new ApiError(`${error.message} It may still have acted, so check before you try again.`, 0, error);
  }
}

export function topicPath(name) {
  return `topics/${encodeURIComponent(name)}`;
}
