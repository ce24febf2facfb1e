// The pieces that pages have in common.

import { html, svg } from "./dom.js";
import { STATUS_WORDS, clipped, dayAndTime } from "./words.js";

/** Each status has a shape too, for those who cannot tell the colours apart. */
const STATUS_SHAPES = {
  STARTING: "M6 1.5a4.5 4.5 0 1 0 0 9 4.5 4.5 0 0 0 0-9M6 3.8V6l1.5 1",
  STARTED: "M6 1.5A4.5 4.5 0 1 1 1.5 6",
  STOPPING: "M6 1.5A4.5 4.5 0 1 1 1.5 6",
  STOPPED: "M4 2.5v7M8 2.5v7",
  FAILED: "M2.5 2.5l7 7M9.5 2.5l-7 7",
  COMPLETED: "M2 6.5l2.7 2.7L10 3.2",
  ABANDONED: "M2.5 6h7",
};

/**
 * @param {Status} status
 * @param {{x?: number, y?: number}} place within a drawing
 */
export function statusIcon(status, place = {}) {
  const frame = { class: "icon", viewBox: "0 0 12 12", width: 12, height: 12, "aria-hidden": "true", ...place };
  return svg("svg", frame, svg("path", { d: STATUS_SHAPES[status] }));
}

/** @param {Status} status */
export function badge(status) {
  return html("span", { class: "badge", "data-status": status }, statusIcon(status), STATUS_WORDS[status]);
}

/** @param {string | null} time */
export function moment(time) {
  return time ? html("time", { datetime: time, title: time }, dayAndTime(time)) : "–";
}

/** @param {{executionId: number, jobName: string}} execution */
export function executionLink({ executionId, jobName }) {
  const id = html("span", { class: "muted" }, `#${executionId}`);
  return html("a", { class: "name", href: `#/executions/${executionId}` }, jobName, " ", id);
}

/**
 * @param {Record<string, string>} parameters
 * @param {number} most characters of each value
 */
export function parameterChips(parameters, most) {
  const chips = Object.entries(parameters).map(([name, value]) =>
    html("span", { class: "chip" }, html("span", { class: "muted" }, `${name}=`), clipped(value, most)),
  );
  return chips.length > 0 && html("span", { class: "chips" }, chips);
}

/**
 * @param {string} title
 * @param {Content[]} content
 */
export function card(title, ...content) {
  return html("section", { class: "card", "aria-label": title }, html("h2", {}, title), content);
}

/**
 * @param {string} title also the tab's
 * @param {Content[]} beside
 */
export function heading(title, ...beside) {
  document.title = `${title} · Batchyard`;
  return html("header", { class: "heading" }, html("h1", {}, title), beside);
}

/** @param {[label: string, value: Content][]} figures */
export function tiles(figures) {
  const each = figures.map(([label, value]) => html("div", {}, html("dt", {}, label), html("dd", {}, value)));
  return html("dl", { class: "tiles" }, each);
}

/**
 * @param {string} what
 * @param {Content[]} advice
 */
export function empty(what, ...advice) {
  return html("div", { class: "empty" }, html("strong", {}, what), advice.length > 0 && html("p", {}, advice));
}

/**
 * A message of the server's, with its hints set apart.
 * @param {string} text
 */
export function message(text) {
  return text
    .split(/\n(?=hint: )/)
    .map((part, index) => html("p", { class: index ? "hint" : "message" }, index ? part.slice("hint: ".length) : part));
}

/**
 * @template Row
 * @typedef {[heading: string, cell: (row: Row) => Content, kind?: "number" | "wide" | "lead"]} Column
 */

/**
 * On a narrow screen each row becomes a card, and each cell takes its column's heading along.
 * @template Row
 * @param {Row[]} rows
 * @param {Column<Row>[]} columns
 */
export function table(rows, columns) {
  const headings = columns.map(([title, , kind]) => html("th", { scope: "col", class: kind }, title));
  const cells = (/** @type {Row} */ row) =>
    columns.map(([title, cell, kind]) => html("td", { class: kind, "data-heading": title }, cell(row)));
  const body = html("tbody", {}, rows.map((row) => html("tr", {}, cells(row))));
  return html("table", {}, html("thead", {}, html("tr", {}, headings)), body);
}

/**
 * @param {number} share from 0 to 1
 * @param {string} label
 * @param {Status} status for its colour
 */
export function meter(share, label, status) {
  const bar = html("progress", { value: share, "data-status": status, "aria-label": label });
  return html("span", { class: "meter" }, bar, html("span", {}, label));
}
