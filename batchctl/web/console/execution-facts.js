// What is said of an execution in words and tables.

import { html } from "./dom.js";
import { badge, card, message, meter, moment, parameterChips, table, tiles } from "./parts.js";
import { count, counted, duration, lengthOf, roughly, skips, timeTaken } from "./words.js";

const FEW_FAULTS = 3;
const MOST_FAULTS = 200;

/**
 * @param {Execution} execution
 * @param {(metrics: Metrics) => number} pick
 */
function total({ steps }, pick) {
  return steps.reduce((sum, step) => sum + pick(step.metrics), 0);
}

/**
 * @param {Execution} execution
 * @param {Instance} instance
 */
export function origin(execution, { executionIds }) {
  /** @type {(words: string, distance: number) => Content} */
  const neighbour = (words, distance) => {
    const id = executionIds[executionIds.indexOf(execution.executionId) + distance];
    return id ? [words, html("a", { href: `#/executions/${id}` }, `#${id}`)] : null;
  };
  const { instanceId, createTime, launchedBy, skippedSteps, rerunSteps, exitStatus, batchStatus } = execution;
  const facts = [
    [moment(createTime), launchedBy && `, by ${launchedBy}`],
    `Instance ${instanceId}`,
    neighbour("Restart of ", -1),
    neighbour("Restarted as ", 1),
    exitStatus && exitStatus !== batchStatus && `Exit status ${exitStatus}`,
    skippedSteps.length > 0 && `Skips ${skippedSteps.join(", ")}`,
    rerunSteps.length > 0 && `Runs ${rerunSteps.join(", ")} again`,
  ];
  const line = html("p", { class: "facts" }, facts.map((fact) => fact && html("span", {}, fact)));
  return html("div", { class: "origin" }, line, parameterChips(execution.parameters, 2000));
}

/**
 * A batchlet has no items, and zeros would say that it had found none.
 * @param {Step} step
 */
function hasItems({ metrics }) {
  return Object.values(metrics).some(Boolean);
}

/** @param {Execution} execution */
export function figures(execution) {
  const read = total(execution, (metrics) => metrics.readCount);
  /** @type {(pick: (metrics: Metrics) => number) => string} */
  const items = (pick) => (execution.steps.some(hasItems) ? count(total(execution, pick)) : "–");
  return tiles([
    ["Time", timeTaken(execution)],
    ["Read", items((metrics) => metrics.readCount)],
    ["Written", items((metrics) => metrics.writeCount)],
    ["Filtered", items((metrics) => metrics.filterCount)],
    ["Skipped", items(skips)],
    ["Read per second", read ? roughly((1000 * read) / Math.max(lengthOf(execution), 1)) : "–"],
  ]);
}

/**
 * Each error once, at the innermost place that has it.
 * @param {Execution} execution
 */
function faultsOf({ steps, error }) {
  /** @type {Map<string, {place: string, fault: Fault}>} */
  const found = new Map();
  /** @type {(place: string, fault: Fault | null) => void} */
  const note = (place, fault) => {
    if (fault && !found.has(fault.message)) found.set(fault.message, { place, fault });
  };
  for (const step of steps) {
    for (const { partition, worker, error: fault } of step.partitions.filter((each) => each.error))
      note(`Step "${step.stepName}" failed in partition ${partition}${worker ? `, on ${worker}` : ""}`, fault);
    note(`Step "${step.stepName}" failed`, step.error);
  }
  note("The job failed", error);
  return [...found.values()];
}

/** @param {Execution} execution */
export function troubles(execution) {
  const faults = faultsOf(execution);
  const shown = faults.slice(0, MOST_FAULTS).map(({ place, fault }) =>
    html(
      "div",
      { class: "callout", "data-status": "FAILED" },
      html("h2", {}, place, " ", html("code", {}, fault.class)),
      message(fault.message),
      fault.record && html("pre", {}, fault.record),
    ),
  );
  const { waitingFor } = execution;
  const cut = faults.length > MOST_FAULTS ? `, of which these are the first ${MOST_FAULTS}` : "";
  const many = faults.length > FEW_FAULTS && [
    html("p", { class: "hint" }, `${counted(faults.length, "different error")}${cut}:`),
    html("div", { class: "scroller stack", tabindex: 0, role: "group", "aria-label": "Errors" }, shown),
  ];
  return [
    waitingFor && html("div", { class: "callout", "data-status": "STOPPED" }, `Waiting for ${waitingFor}.`),
    many || shown,
  ];
}

/** @param {Step} step */
function progressOf(step) {
  const { progress, batchStatus } = step;
  const left = batchStatus === "STARTED" && progress > 0.02 ? (lengthOf(step) * (1 - progress)) / progress : 0;
  const estimate = left >= 1000 ? `, ${duration(1000 * Math.round(left / 1000))} left` : "";
  return meter(progress, `${Math.floor(100 * progress)}%${estimate}`, batchStatus);
}

/** @param {Step} step */
function outcomeOf({ batchStatus, exitStatus }) {
  return [badge(batchStatus), exitStatus && exitStatus !== batchStatus && html("span", { class: "tag" }, exitStatus)];
}

/** @param {Step} step */
function partitionsOf({ partitionsCompleted, partitionCount }) {
  return partitionCount ? `${count(partitionsCompleted)} of ${count(partitionCount)}` : "–";
}

/** @param {Step[]} steps */
export function stepTable(steps) {
  if (steps.length === 0) return null;
  /** @type {(pick: (metrics: Metrics) => number) => (step: Step) => string} */
  const items = (pick) => (step) => (hasItems(step) ? count(pick(step.metrics)) : "–");
  return table(steps, [
    ["Step", ({ stepName }) => html("span", { class: "name" }, stepName), "lead"],
    ["Status", outcomeOf, "lead"],
    ["Progress", progressOf],
    ["Partitions", partitionsOf, "number"],
    ["Read", items((metrics) => metrics.readCount), "number"],
    ["Written", items((metrics) => metrics.writeCount), "number"],
    ["Skipped", items(skips), "number"],
    ["Time", timeTaken, "number"],
  ]);
}

/** @param {Fault} fault */
function placeOf({ file, line }) {
  return file ? `${file}${line ? `:${line}` : ""}` : "";
}

/** @param {Fault} fault */
function causeOf(fault) {
  const place = `${placeOf(fault)}: `;
  const [cause] = fault.message.slice(fault.message.startsWith(place) ? place.length : 0).split("\nhint: ");
  return [cause, " ", html("code", {}, fault.class), fault.record && html("pre", {}, fault.record)];
}

/**
 * @param {Execution} execution
 * @param {StepActivity[]} activity
 */
export function rejectsCard(execution, activity) {
  const rejects = activity.flatMap(({ stepName, rejects: faults }) => faults.map((fault) => ({ stepName, fault })));
  if (rejects.length === 0) return null;
  const skipped = total(execution, skips);
  const rows = table(rejects.reverse(), [
    ["Place", ({ fault }) => html("span", { class: "place" }, placeOf(fault) || "–"), "lead"],
    ["Cause and record", ({ fault }) => causeOf(fault), "wide"],
    ["Step", ({ stepName }) => stepName],
  ]);
  const note = `The latest ${count(rejects.length)} of ${count(skipped)}. The log names each of them.`;
  return card(
    "Rejects",
    skipped > rejects.length && html("p", { class: "hint aside" }, note),
    html("div", { class: "scroller", tabindex: 0 }, rows),
  );
}
