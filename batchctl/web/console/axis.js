// The axes of the charts.

import { svg } from "./dom.js";
import { duration, lengthOf } from "./words.js";

/** Around what is plotted. */
export const MARGIN = { left: 64, right: 18, top: 12, bottom: 26 };

const TIME_STEPS = [
  ...[1, 2, 5, 10, 20, 50, 100, 200, 500],
  ...[1, 2, 5, 10, 15, 30].map((seconds) => seconds * 1000),
  ...[1, 2, 5, 10, 15, 30, 60, 120, 180, 360, 720].map((minutes) => minutes * 60000),
];

/**
 * The least of 1, 2 and 5 times a power of ten that is no less than the number.
 * @param {number} number
 */
export function roundUp(number) {
  const power = 10 ** Math.floor(Math.log10(number));
  return power * ([1, 2, 5].find((factor) => factor * power >= number) ?? 10);
}

/**
 * When it began, and how long it has run. The clock of the browser may be behind the coordinator's.
 * @param {Execution} execution
 * @param {number} latest the last time that the coordinator has told of
 */
export function periodOf(execution, latest) {
  const origin = Date.parse(execution.startTime ?? execution.createTime);
  return { origin, length: Math.max(lengthOf(execution), latest - origin, 1) };
}

/** A stretch of an execution, in milliseconds since its start, laid over the width of a chart. */
export class TimeAxis {
  /**
   * @param {number} from
   * @param {number} to
   * @param {number} width
   * @param {number} left the room for labels
   */
  constructor(from, to, width, left = MARGIN.left) {
    this.left = left;
    this.from = from;
    this.to = to;
    this.scale = Math.max(width - left - MARGIN.right, 1) / (to - from);
  }

  /** @param {number} time */
  x(time) {
    return this.left + (Math.min(Math.max(time, this.from), this.to) - this.from) * this.scale;
  }

  /** @param {number} x */
  timeAt(x) {
    return this.from + (x - this.left) / this.scale;
  }

  /** @param {number} bottom of the plot */
  draw(bottom) {
    const least = 84 / this.scale;
    const step = TIME_STEPS.find((candidate) => candidate >= least) ?? roundUp(least / 864e5) * 864e5;
    const marks = [];
    for (let time = Math.ceil(this.from / step) * step; time <= this.to; time += step) {
      const x = this.x(time);
      const label = step < 1000 && time >= 1000 ? `${time / 1000} s` : time ? duration(time) : "0";
      marks.push(svg("path", { class: "grid", d: `M${x} ${MARGIN.top}V${bottom + 4}` }));
      if (this.x(this.to) - x > 4) marks.push(svg("text", { x, y: bottom + 18, "text-anchor": "middle" }, label));
    }
    return svg("g", {}, marks);
  }
}
