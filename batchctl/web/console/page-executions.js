// The executions, newest first, filtered and paged.

import { get, watch } from "./api.js";
import { html, update } from "./dom.js";
import { badge, empty, executionLink, heading, moment, parameterChips, table } from "./parts.js";
import { STATUS_WORDS, clipped, count, timeTaken } from "./words.js";

const PAGE_SIZE = 25;
const MOST_JOBS = 1000;

/** @typedef {{job: string, status: string, page: number}} Filter */

/** @param {Record<string, string | number>} members those that are empty or 0 are left out */
function queryOf(members) {
  const given = Object.entries(members).filter(([, value]) => value);
  return new URLSearchParams(given.map(([name, value]) => [name, String(value)]));
}

/** @param {Filter} filter */
function addressOf({ job, status, page }) {
  return `#/executions?${queryOf({ job, status, page: page > 1 ? page : 0 })}`;
}

/**
 * @param {Filter} filter
 * @param {Overview} overview
 */
function statusTabs(filter, overview) {
  /** @type {(status: string, label: string, number: number) => HTMLElement} */
  const tab = (status, label, number) => {
    const link = { href: addressOf({ ...filter, status, page: 1 }), "aria-current": String(status === filter.status) };
    return html("a", { ...link, "data-status": status }, label, " ", html("span", { class: "count" }, count(number)));
  };
  const usual = ["STARTED", "FAILED", "STOPPED", "COMPLETED", filter.status];
  const tabs = overview.executions
    .filter((each) => each.count > 0 || usual.includes(each.batchStatus))
    .map((each) => tab(each.batchStatus, STATUS_WORDS[each.batchStatus], each.count));
  return html("nav", { class: "tabs", "aria-label": "Status" }, tab("", "All", totalOf(overview, "")), tabs);
}

/**
 * @param {Filter} filter
 * @param {Job[]} jobs
 */
function jobChoice(filter, jobs) {
  const names = [...new Set([...jobs.map((job) => job.jobName), filter.job])].filter(Boolean).sort();
  const options = names.map((name) => html("option", {}, name));
  return html("select", { "aria-label": "Job" }, html("option", { value: "" }, "All jobs"), options);
}

/**
 * @param {Overview} overview
 * @param {string} status empty for all
 */
function totalOf(overview, status) {
  const counted = overview.executions.filter((each) => !status || each.batchStatus === status);
  return counted.reduce((sum, each) => sum + each.count, 0);
}

/** @param {Execution} execution */
function details({ parameters, error, waitingFor, exitStatus, batchStatus }) {
  const note = waitingFor ? `Waiting for ${waitingFor}` : exitStatus && !(exitStatus in STATUS_WORDS) && exitStatus;
  return [
    parameterChips(parameters, 48),
    error && html("div", { class: "why", "data-status": batchStatus }, clipped(error.message.split("\n")[0], 200)),
    !error && note && html("div", { class: "why" }, clipped(note, 200)),
  ];
}

/**
 * @param {Execution[]} executions
 * @param {Filter} filter
 */
function listing(executions, { job, status, page }) {
  if (executions.length === 0 && (job || status || page > 1)) return empty("No execution matches.");
  if (executions.length === 0)
    return empty("Nothing has run yet.", "Launch a deployed job, or type ", html("code", {}, "batchctl run job.xml"));
  return table(executions, [
    ["Execution", executionLink, "lead"],
    ["Status", (execution) => badge(execution.batchStatus), "lead"],
    ["Details", details, "wide"],
    ["Launched", (execution) => moment(execution.createTime)],
    ["Time", timeTaken, "number"],
  ]);
}

/**
 * @param {Filter} filter
 * @param {number} total
 */
function pager(filter, total) {
  const first = (filter.page - 1) * PAGE_SIZE;
  /** @type {(label: string, page: number, exists: boolean) => HTMLElement} */
  const link = (label, page, exists) =>
    html("a", { class: "button", href: exists && addressOf({ ...filter, page }) }, label);
  const range = [first + 1, first + PAGE_SIZE].map((number) => count(Math.min(number, total))).join("–");
  return html(
    "nav",
    { class: "pager", "aria-label": "Pages of executions", hidden: total <= PAGE_SIZE && filter.page === 1 },
    html("span", { class: "muted" }, `${range} of ${count(total)}`),
    link("Newer", filter.page - 1, filter.page > 1),
    link("Older", filter.page + 1, first + PAGE_SIZE < total),
  );
}

/** @param {Visit} visit */
export async function executionsPage({ root, query, session, signal }) {
  const job = query.get("job") ?? "";
  const status = (query.get("status") ?? "").toUpperCase();
  const filter = { job, status, page: Math.max(parseInt(query.get("page") ?? "") || 1, 1) };
  const offset = (filter.page - 1) * PAGE_SIZE;
  /** @param {Event} event */
  const chooseJob = ({ target }) => {
    if (target instanceof HTMLSelectElement) location.hash = addressOf({ job: target.value, status, page: 1 });
  };
  root.addEventListener("change", chooseJob, { signal });

  await watch(signal, async () => {
    /** @type {[Execution[], Overview, Job[]]} */
    const [executions, overview, jobs] = await Promise.all([
      get(`executions?${queryOf({ job, status, offset, limit: PAGE_SIZE })}`, signal),
      get(`overview?${queryOf({ job })}`, signal),
      get(`jobs?limit=${MOST_JOBS}`, signal),
    ]);
    const launch = !session.readOnly && html("a", { class: "button primary", href: "#/jobs" }, "Launch a job");
    update(
      root,
      heading("Executions", html("div", { class: "actions" }, launch)),
      html("div", { class: "filters" }, statusTabs(filter, overview), jobChoice(filter, jobs)),
      html("div", { class: "card" }, listing(executions, filter)),
      pager(filter, totalOf(overview, status)),
    );
    // Not by an attribute, which would count for nothing once a job has been picked by hand.
    for (const choice of root.querySelectorAll("select")) if (choice.value !== job) choice.value = job;
  });
}
