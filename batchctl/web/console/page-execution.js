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

/** An execution that has ended changes only if somebody abandons it. */
const PAUSE_WHEN_ENDED = 10000;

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

class ExecutionView {
  head = html("div");
  alert = html("div", { role: "alert" });
  summary = html("div", { class: "stack" });
  drawing = html("div", { class: "drawing", tabindex: 0 });
  steps = html("div", { class: "scroller", tabindex: 0 });
  rejects = html("div");
  throughput = new ThroughputChart();
  timeline = new Timeline();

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
   */
  show(execution, activity) {
    const { outline } = this;
    const onRefusal = (/** @type {unknown} */ error) => update(this.alert, refusal(error));
    const actions = !this.session.readOnly && executionActions(execution, outline, onRefusal);
    const status = html("span", { role: "status" }, badge(execution.batchStatus));
    const title = `${execution.jobName} #${execution.executionId}`;
    update(this.head, heading(title, status, html("div", { class: "actions" }, actions)), origin(execution));
    update(this.summary, figures(execution), troubles(execution));
    update(this.drawing, outline && graph(outline, execution, this.drawing.clientWidth));
    update(this.steps, stepTable(execution.steps));
    update(this.rejects, rejectsCard(execution, activity));
    this.throughput.show(execution, activity);
    this.timeline.show(execution);
  }
}

/** @param {Visit} visit */
export async function executionPage(visit) {
  const { root, subject, signal } = visit;
  /** @type {ExecutionView | undefined} */
  let view;
  let redraw = () => {};
  onResize(root, signal, () => redraw());
  await watch(signal, async () => {
    /** @type {[Execution, Outline | null]} */
    const [execution, outline] = await Promise.all([
      get(`executions/${subject}`, signal),
      view ? view.outline : getOutline(visit),
    ]);
    // After the status, so that all of an execution that has ended is there.
    /** @type {StepActivity[]} */
    const activity = await get(`executions/${subject}/activity`, signal);
    const shown = (view ??= new ExecutionView(visit, outline));
    redraw = () => shown.show(execution, activity);
    redraw();
    await shown.log.follow();
    return isRunning(execution.batchStatus) ? undefined : PAUSE_WHEN_ENDED;
  });
}
