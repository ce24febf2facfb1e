// Calls the REST API, once or again and again.

import { byId, update } from "./dom.js";
import { token } from "./token.js";

const USUAL_PAUSE = 1000;

export class ApiError extends Error {
  /**
   * @param {number} status 0 if no answer came
   * @param {string} message
   */
  constructor(status, message) {
    super(message);
    this.status = status;
  }

  /** Whether asking again may help. */
  get isOutage() {
    return this.status === 0 || this.status >= 500;
  }
}

/**
 * @param {string} path under api/
 * @param {RequestInit} request
 */
async function call(path, request) {
  const headers = { Authorization: `Bearer ${token()}`, "Content-Type": "application/json" };
  try {
    const response = await fetch(`api/${path}`, { ...request, headers });
    const body = await response.json();
    if (!response.ok) throw new ApiError(response.status, body.error.message);
    return { body, headers: response.headers };
  } catch (error) {
    throw error instanceof ApiError ? error : new ApiError(0, "batchctl web does not answer");
  }
}

/**
 * @param {string} path
 * @param {AbortSignal} signal
 * @returns {Promise<any>}
 */
export async function get(path, signal) {
  return (await call(path, { signal })).body;
}

/**
 * @param {string} path
 * @param {object} options
 * @returns {Promise<any>}
 */
export async function post(path, options = {}) {
  return (await call(path, { method: "POST", body: JSON.stringify(options) })).body;
}

/**
 * @param {number | string} id
 * @param {{offset: number, limit: number}} page
 * @param {AbortSignal} signal
 * @returns {Promise<{lines: LogLine[], total: number}>}
 */
export async function getLog(id, { offset, limit }, signal) {
  const { body, headers } = await call(`executions/${id}/logs?offset=${offset}&limit=${limit}`, { signal });
  return { lines: body, total: Number(headers.get("X-Total-Count")) };
}

/** Ends the pause of the page's `watch`. */
let wake = () => {};

export function refreshNow() {
  wake();
}

/**
 * Calls `refresh` until the signal is aborted, riding out outages. It waits longer after a slow call, so that a huge
 * execution does not keep the coordinator busy, and makes none while the tab is hidden.
 * @param {AbortSignal} signal
 * @param {() => Promise<number | void>} refresh may return the pause to make, in milliseconds; Infinity for the last
 */
export async function watch(signal, refresh) {
  for (let shown = false; !signal.aborted; ) {
    const start = performance.now();
    let pause = USUAL_PAUSE;
    const woken = new Promise((resolve) => (wake = () => resolve(null)));
    try {
      if (!shown || !document.hidden) pause = (await refresh()) ?? Math.max(pause, 5 * (performance.now() - start));
      shown = true;
      update(byId("outage"));
    } catch (error) {
      if (signal.aborted) return;
      if (!(error instanceof ApiError && error.isOutage)) throw error;
      update(byId("outage"), `Not up to date: ${error.message.split("\n")[0]}. Trying again…`);
    }
    if (pause === Infinity) return;
    await Promise.race([woken, new Promise((resolve) => setTimeout(resolve, Math.min(pause, 10 * USUAL_PAUSE)))]);
  }
}
