// One execution, live.

import { ApiError, get, watch } from "./api.js";
import { html, onResize, update } from "./dom.js";
import { executionActions } from "./execution-actions.js";
import { figures, origin, rejectsCard, stepTable, troubles } from "./execution-facts.js";
import { refusal } from "./forms.js";
import { graph } from "./graph.js";
import { LogView } from "./log.js";
import { badge, card, heading } from "./parts.js";
import { ThroughputChart } from "./throughput.js";
import { Timeline } from "./timeline.js";
import { isRunning } from "./words.js";

/**
 * An execution whose files are locked or damaged has no graph, and the rest is still worth seeing.
 * @param {Visit} visit
 * @returns {Promise<Outline | null>}
 */
async function getOutline({ subject, signal }) {
  return get(`executions/${subject}/outline`, signal).catch((error) => {
    if (error instanceof ApiError && error.status === 409) return null;
    throw error;
  });
}

/**
 * Unlike scrollIntoView(), this leaves the page where it is.
 * @param {Element} box
 * @param {Element} part
 */
function scrollToMiddle(box, part) {
  const frame = box.getBoundingClientRect();
  box.scrollTop += part.getBoundingClientRect().top - frame.top - frame.height / 2;
}

class ExecutionView {
  head = html("div");
  alert = html("div", { role: "alert" });
  summary = html("div", { class: "stack" });
  drawing = html("div", { class: "drawing", tabindex: 0 });
  steps = html("div", { class: "scroller", tabindex: 0 });
  rejects = html("div");
  throughput = new ThroughputChart();
  timeline = new Timeline();
  revealed = "";

  /**
   * @param {Visit} visit
   * @param {Outline | null} outline
   */
  constructor(visit, outline) {
    this.session = visit.session;
    this.outline = outline;
    this.log = new LogView(visit);
    const charts = html("div", { class: "columns" }, this.throughput.element, this.timeline.element);
    const steps = card("Steps", this.drawing, this.steps);
    visit.root.replaceChildren(this.head, this.alert, this.summary, steps, charts, this.rejects, this.log.element);
  }

  /**
   * @param {Execution} execution
   * @param {StepActivity[]} activity
   * @param {Instance} instance
   */
  show(execution, activity, instance) {
    const { outline } = this;
    const onRefusal = (/** @type {unknown} */ error) => update(this.alert, refusal(error));
    const isLatest = instance.executionIds.at(-1) === execution.executionId;
    const actions = !this.session.readOnly && isLatest && executionActions(execution, outline, onRefusal);
    const status = html("span", { role: "status" }, badge(execution.batchStatus));
    const title = `${execution.jobName} #${execution.executionId}`;
    update(this.head, heading(title, status, html("div", { class: "actions" }, actions)), origin(execution, instance));
    update(this.summary, troubles(execution), figures(execution));
    update(this.drawing, outline && graph(outline, execution, this.drawing.clientWidth));
    update(this.steps, stepTable(execution.steps));
    this.revealStep();
    update(this.rejects, rejectsCard(execution, activity));
    this.throughput.show(execution, activity);
    this.timeline.show(execution);
  }

  /** Scrolls a long graph and table to the step that runs or went wrong, once for each such step. */
  revealStep() {
    const node = this.drawing.querySelector('.node[data-status]:not([data-status="COMPLETED"])');
    const name = node?.getAttribute("data-step");
    if (!node || !name || name === this.revealed) return;
    this.revealed = name;
    scrollToMiddle(this.drawing, node);
    const row = this.steps.querySelector('.badge:not([data-status="COMPLETED"])');
    if (row) scrollToMiddle(this.steps, row);
  }
}

/** @param {Visit} visit */
export async function executionPage(visit) {
  const { root, subject, signal } = visit;
  /** @type {ExecutionView | undefined} */
  let view;
  let redraw = () => {};
  let isUnchanged = async () => false;
  onResize(root, signal, () => redraw());
  await watch(signal, async () => {
    if (await isUnchanged()) return;
    /** @type {[Execution, Outline | null]} */
    const [execution, outline] = await Promise.all([
      get(`executions/${subject}`, signal),
      view ? view.outline : getOutline(visit),
    ]);
    // After the status, so that all of an execution that has ended is there.
    const getInstance = () => get(`instances/${execution.instanceId}`, signal);
    /** @type {[StepActivity[], Instance]} */
    const [activity, instance] = await Promise.all([get(`executions/${subject}/activity`, signal), getInstance()]);
    const shown = (view ??= new ExecutionView(visit, outline));
    redraw = () => shown.show(execution, activity, instance);
    redraw();
    await shown.log.follow();
    // All that can still happen to it, a restart or abandoning, shows in its instance, which is cheap to ask for.
    if (!isRunning(execution.batchStatus))
      isUnchanged = async () => JSON.stringify(await getInstance()) === JSON.stringify(instance);
  });
}
