// Stopping, restarting and abandoning an execution.

import { post, refreshNow } from "./api.js";
import { html } from "./dom.js";
import { ask, field } from "./forms.js";
import { parameterFields } from "./parameters.js";

/**
 * @param {Execution} execution
 * @param {string} verb
 * @param {object} options
 */
async function change({ executionId }, verb, options = {}) {
  /** @type {Execution} */
  const changed = await post(`executions/${executionId}/${verb}`, options);
  location.hash = `#/executions/${changed.executionId}`;
  refreshNow();
}

/** @param {Execution} execution */
function askToForce(execution) {
  ask({
    title: `Force execution ${execution.executionId} to stop?`,
    verb: "Force it",
    dangerous: true,
    fields: html("p", {}, "What it runs is killed. Work since the last checkpoint is done again at a restart."),
    send: () => change(execution, "stop", { force: true }),
  });
}

/** @param {Execution} execution */
function askToAbandon(execution) {
  ask({
    title: `Abandon execution ${execution.executionId}?`,
    verb: "Abandon it",
    dangerous: true,
    fields: html("p", {}, "It can never be restarted, and the output that it has not published is deleted."),
    send: () => change(execution, "abandon"),
  });
}

/** @param {JobElement} step */
function stepChoice({ id }) {
  const options = Object.entries({ "": "As usual", skip: "Skip it", rerun: "Run it again from its beginning" });
  return html("select", { "data-step": id }, options.map(([value, label]) => html("option", { value }, label)));
}

/**
 * @param {Execution} execution
 * @param {Outline} outline
 */
function askToRestart(execution, outline) {
  const { fields, values } = parameterFields(outline, execution.parameters);
  const choices = outline.elements.filter(({ kind }) => kind === "step").map(stepChoice);
  const chosen = (/** @type {string} */ what) =>
    choices.filter(({ value }) => value === what).map(({ dataset }) => dataset.step);
  ask({
    title: `Restart execution ${execution.executionId}`,
    verb: "Restart with these",
    fields: [
      html("p", { class: "hint" }, "A parameter that is left empty keeps its value."),
      fields,
      html("div", { class: "step-choices" }, choices.map((choice) => field(`Step ${choice.dataset.step}`, choice))),
    ],
    send: async () =>
      change(execution, "restart", { parameters: values(), skipSteps: chosen("skip"), rerunSteps: chosen("rerun") }),
  });
}

/**
 * What can be undone takes one click, and the rest asks first.
 * @param {Execution} execution
 * @param {Outline | null} outline
 * @param {(error: unknown) => void} onRefusal
 */
export function executionActions(execution, outline, onRefusal) {
  /** @type {(label: string, act: () => void, kind?: string) => HTMLElement} */
  const button = (label, act, kind) =>
    // The second click of a double click would fall on whichever button has taken this one's place.
    html("button", { class: kind, onclick: (/** @type {MouseEvent} */ event) => event.detail < 2 && act() }, label);
  const status = execution.batchStatus;
  const atOnce = (/** @type {string} */ verb) => () => change(execution, verb).catch(onRefusal);
  if (status === "STARTING" || status === "STARTED") return button("Stop", atOnce("stop"));
  if (status === "STOPPING") return button("Force stop…", () => askToForce(execution));
  if (status !== "FAILED" && status !== "STOPPED") return null;
  return [
    button("Abandon…", () => askToAbandon(execution)),
    execution.restartable && outline && button("Restart with changes…", () => askToRestart(execution, outline)),
    execution.restartable && button("Restart", atOnce("restart"), "primary"),
  ];
}
