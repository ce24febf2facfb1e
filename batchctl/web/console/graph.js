// Draws a job's graph, with the states that its steps have in an execution.

import { svg } from "./dom.js";
import { PADDING, layOut } from "./graph-layout.js";
import { statusIcon } from "./parts.js";
import { STATUS_WORDS, clipped } from "./words.js";

/** @typedef {import("./graph-layout.js").Pair} Pair */

/**
 * @typedef {object} Scene
 * @property {(pair: Pair) => [x: number, y: number]} plane
 * @property {boolean} slim each artifact has a line of its own
 * @property {Map<string, Step>} steps
 * @property {string[]} skipped
 */

const LINE = 16;
const TITLE_ROOM = 26;
const MARGIN = 18;
const LETTER = 6.2; // its usual width

/**
 * What an element runs, and those of its transitions that no edge can show.
 * @param {JobElement} element
 * @param {boolean} slim
 */
function linesOf({ kind, artifacts, transitions }, slim) {
  const ways = transitions
    .filter(({ to }) => to === null || to.includes("#{"))
    .map(({ kind, to, on, restart }) => [to ? `to ${to}` : kind, on && ` on ${on}`, restart && `, then ${restart}`])
    .map((parts) => parts.filter(Boolean).join(""));
  const work = artifacts.join(slim ? "\n→ " : " → ") || kind;
  return [...work.split("\n"), ...ways].map((line) => clipped(line, 44));
}

/**
 * @param {JobElement} element
 * @param {boolean} slim
 */
function sizeOf(element, slim) {
  const lines = linesOf(element, slim);
  const letters = Math.max(1.25 * clipped(element.id, 30).length + 4, ...lines.map((line) => line.length));
  return [Math.max(Math.round(letters * LETTER) + 28, 124), 40 + LINE * lines.length];
}

/**
 * @param {JobElement} element
 * @param {number[]} size
 * @param {Scene} scene
 */
function drawNode(element, [width, height], { steps, skipped, slim }) {
  const step = steps.get(element.id);
  const state = step ? STATUS_WORDS[step.batchStatus] : skipped.includes(element.id) ? "Skipped" : "Not run";
  const frame = { width, height, rx: element.kind === "decision" ? 22 : 8 };
  const bar = step && step.batchStatus !== "COMPLETED" && (width - 28) * step.progress;
  return svg(
    "g",
    { class: `node ${element.kind}`, "data-status": step?.batchStatus, "data-step": element.id },
    svg("title", {}, `${element.kind} ${element.id}${element.kind === "step" && steps.size ? `: ${state}` : ""}`),
    element.partitioned && svg("rect", { ...frame, x: 4, y: 4 }),
    svg("rect", frame),
    svg("text", { x: 14, y: 23, class: state === "Skipped" ? "title struck" : "title" }, clipped(element.id, 30)),
    linesOf(element, slim).map((line, index) => svg("text", { x: 14, y: 41 + LINE * index }, line)),
    step && statusIcon(step.batchStatus, { x: width - 25, y: 12 }),
    bar ? svg("rect", { class: "done", x: 14, y: height - 8, width: bar, height: 3, rx: 1.5 }) : null,
  );
}

/**
 * @param {import("./graph-layout.js").Box} box
 * @param {Scene} scene
 * @returns {SVGElement}
 */
function drawBox({ element, at, size, inside }, scene) {
  const [width, height] = scene.plane(size);
  const content = inside
    ? [
        svg("rect", { class: `group ${element.kind}`, width, height, rx: 12 }),
        svg("text", { x: PADDING + 2, y: 17 }, clipped(`${element.kind} ${element.id}`, Math.floor(width / 7))),
        svg("g", { transform: `translate(${PADDING} ${TITLE_ROOM})` }, drawLayout(inside, scene)),
      ]
    : drawNode(element, [width, height], scene);
  return svg("g", { transform: `translate(${scene.plane(at)})` }, content);
}

/**
 * @param {import("./graph-layout.js").Edge} edge
 * @param {Scene} scene
 */
function drawEdge({ label, isRestart, points }, { plane }) {
  const { along, across } = points[points.length - 1];
  const head = [-4, 0, 4].map((offset) => plane({ along: along - (offset ? 6 : 1), across: across + offset }));
  const [x, y] = plane({ along: (points[2].along + points[3].along) / 2, across: points[2].across });
  return [
    svg("path", { class: isRestart ? "edge restart" : "edge", d: `M${points.map(plane).join("L")}M${head.join("L")}` }),
    label && svg("text", { class: "on", x, y: y + 4 }, clipped(label, 13), svg("title", {}, label)),
  ];
}

/**
 * @param {import("./graph-layout.js").Layout} layout
 * @param {Scene} scene
 */
function drawLayout({ boxes, edges }, scene) {
  return [edges.map((edge) => drawEdge(edge, scene)), boxes.map((box) => drawBox(box, scene))];
}

/**
 * @param {JobElement[]} elements
 * @param {boolean} sideways
 */
function arrange(elements, sideways) {
  /** @type {(xy: number[]) => Pair} */
  const pair = ([x, y]) => (sideways ? { along: x, across: y } : { along: y, across: x });
  /** @type {Scene["plane"]} */
  const plane = ({ along, across }) => (sideways ? [along, across] : [across, along]);
  const gaps = sideways ? { gap: 44, labelGap: 132 } : { gap: 34, labelGap: 50 };
  const lead = pair([PADDING, TITLE_ROOM]);
  const layout = layOut(elements, { ...gaps, lead, sizeOf: (element) => pair(sizeOf(element, !sideways)) });
  const [width, height] = plane(layout.size).map((length) => length + 2 * MARGIN);
  return { layout, plane, width, height, slim: !sideways };
}

/**
 * From left to right if that about fits, and else from top to bottom.
 * @param {Outline} outline
 * @param {Execution | null} execution
 * @param {number} room its width
 */
export function graph({ jobName, elements }, execution, room) {
  const sideways = arrange(elements, true);
  const { layout, width, height, ...way } = sideways.width * 0.8 <= room ? sideways : arrange(elements, false);
  const steps = new Map(execution?.steps.map((step) => [step.stepName, step]));
  const scale = Math.min(Math.max(room / width, 0.7), 1);
  const frame = { viewBox: [-MARGIN, -MARGIN, width, height].join(" "), width: width * scale, height: height * scale };
  const drawn = drawLayout(layout, { ...way, steps, skipped: execution?.skippedSteps ?? [] });
  return svg("svg", { class: "graph", role: "group", "aria-label": `The graph of ${jobName}`, ...frame }, drawn);
}
