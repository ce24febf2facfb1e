// The workers, and the work that waits for them.

import { get, post, refreshNow, watch } from "./api.js";
import { html, update } from "./dom.js";
import { ask } from "./forms.js";
import { card, empty, executionLink, heading, meter, moment, table, tiles } from "./parts.js";
import { count } from "./words.js";

/** @param {WorkerInfo} worker */
function askToDrain({ name }) {
  ask({
    title: `Drain ${name}?`,
    verb: "Drain",
    dangerous: true,
    fields: html("p", {}, "It takes no more work, finishes what it has, and exits."),
    send: () => post(`workers/${encodeURIComponent(name)}/drain`).then(refreshNow),
  });
}

/**
 * @param {WorkerInfo} worker
 * @param {Session} session
 */
function state(worker, { readOnly, local }) {
  if (worker.draining) return html("span", { class: "badge", "data-status": "STOPPED" }, "Draining");
  if (readOnly || local) return html("span", { class: "muted" }, worker.busy ? "Working" : "Idle");
  return html("button", { "aria-label": `Drain ${worker.name}`, onclick: () => askToDrain(worker) }, "Drain");
}

/**
 * @param {WorkerInfo[]} workers
 * @param {Session} session
 */
function workerTable(workers, session) {
  if (workers.length === 0) return empty("No worker has joined.", "Start one with ", html("code", {}, "batch-worker"));
  workers.sort((a, b) => a.name.localeCompare(b.name, undefined, { numeric: true }));
  return table(workers, [
    ["Worker", ({ name }) => html("span", { class: "name" }, name), "lead"],
    ["Host", ({ host }) => host, "lead"],
    ["Slots in use", ({ busy, slots }) => meter(busy / slots, `${busy} of ${slots}`, "STARTED")],
    ["Labels", ({ labels }) => labels.map((label) => html("span", { class: "tag" }, label))],
    ["Joined", ({ joinTime }) => moment(joinTime)],
    ["State", (worker) => state(worker, session), "number"],
  ]);
}

/** @param {QueueEntry[]} queue */
function queueTable(queue) {
  if (queue.length === 0) return empty("Nothing is waiting.");
  return table(queue, [
    ["Execution", executionLink, "lead"],
    ["Waiting", ({ waitingFor }) => `For ${waitingFor}`, "wide"],
    ["Step", ({ stepName }) => stepName ?? "–"],
    ["Launched", ({ createTime }) => moment(createTime)],
    ["Tasks", ({ tasks }) => (tasks ? count(tasks) : "–"), "number"],
  ]);
}

/** @param {Visit} visit */
export async function workersPage({ root, session, signal }) {
  await watch(signal, async () => {
    /** @type {[WorkerInfo[], Overview]} */
    const [workers, overview] = await Promise.all([get("workers?limit=10000", signal), get("overview", signal)]);
    update(
      root,
      heading("Workers"),
      tiles([
        ["Workers", count(overview.workers)],
        ["Slots", count(overview.slots)],
        ["Tasks running", count(overview.tasksRunning)],
        ["Tasks queued", count(overview.tasksQueued)],
      ]),
      html("div", { class: "card" }, workerTable(workers, session)),
      card("Queue", queueTable(overview.queue)),
    );
  });
}
