// The chart of items read and written per second.

import { MARGIN, TimeAxis, periodOf, roundUp } from "./axis.js";
import { html, svg, update } from "./dom.js";
import { card } from "./parts.js";
import { count, duration, roughly } from "./words.js";

const HEIGHT = 190;
const BOTTOM = HEIGHT - MARGIN.bottom;

/** Workers report in bursts, which narrower bins would show in place of the rate. */
const NARROWEST_BIN = 500;
const MOST_BINS = 60;

/** @typedef {{time: number, read: number, written: number}} Rate */

/**
 * A step's running totals at any time, taken to grow evenly between its samples.
 * @param {Sample[]} samples
 */
function totalsOf(samples) {
  const times = samples.map(({ sampleTime }) => Date.parse(sampleTime));
  /** @type {(time: number, counter: "readCount" | "writeCount") => number} */
  return (time, counter) => {
    const next = times.findIndex((sampled) => sampled > time);
    if (next <= 0) return samples[next === 0 ? 0 : samples.length - 1][counter];
    const [before, after] = [samples[next - 1][counter], samples[next][counter]];
    return before + ((after - before) * (time - times[next - 1])) / (times[next] - times[next - 1]);
  };
}

/**
 * @param {StepActivity[]} activity
 * @param {{origin: number, length: number}} period
 * @returns {Rate[]}
 */
function ratesOf(activity, { origin, length }) {
  const steps = activity.map(({ samples }) => totalsOf(samples));
  const bins = Math.min(Math.max(Math.floor(length / NARROWEST_BIN), 1), MOST_BINS);
  const width = length / bins;
  return Array.from({ length: bins }, (_, bin) => {
    const start = origin + bin * width;
    /** @param {"readCount" | "writeCount"} counter */
    const rate = (counter) => {
      const gained = steps.reduce((sum, at) => sum + at(start + width, counter) - at(start, counter), 0);
      return Math.max((1000 * gained) / width, 0); // a rollback takes counts back
    };
    return { time: (bin + 0.5) * width, read: rate("readCount"), written: rate("writeCount") };
  });
}

/**
 * @param {Rate[]} rates
 * @param {TimeAxis} axis
 * @param {Rate | undefined} picked
 */
function plot(rates, axis, picked) {
  const peak = Math.max(...rates.flatMap(({ read, written }) => [read, written]));
  const step = roundUp(peak / 4);
  const levels = Array.from({ length: Math.ceil(peak / step) + 1 }, (_, index) => index * step);
  const y = (/** @type {number} */ rate) => BOTTOM - ((BOTTOM - MARGIN.top) * rate) / levels[levels.length - 1];
  const [left, right] = [axis.x(axis.from), axis.x(axis.to)];
  /** @param {"read" | "written"} series */
  const line = (series) => {
    const points = rates.map((rate) => `${axis.x(rate.time)} ${y(rate[series])}`);
    return `M${left} ${y(rates[0][series])}L${points.join("L")}H${right}`;
  };
  return [
    axis.draw(BOTTOM),
    levels.map((level) => [
      svg("path", { class: "grid", d: `M${left} ${y(level)}H${right}` }),
      svg("text", { x: left - 8, y: y(level) + 4, "text-anchor": "end" }, `${roughly(level)}/s`),
    ]),
    svg("path", { class: "area", d: `${line("written")}V${BOTTOM}H${left}z` }),
    svg("path", { class: "line read", d: line("read") }),
    svg("path", { class: "line written", d: line("written") }),
    picked && svg("path", { class: "picked", d: `M${axis.x(picked.time)} ${MARGIN.top}V${BOTTOM}` }),
  ];
}

export class ThroughputChart {
  /** @type {Rate[]} */
  rates = [];
  axis = new TimeAxis(0, 1, 1);
  picked = -1;
  chart = html("div", { class: "chart", tabindex: 0, role: "group", "aria-label": "Chart. Arrow keys pick a time." });
  readout = html("p", { class: "readout" });
  element = card("Throughput", this.chart, this.readout);

  constructor() {
    this.chart.onpointermove = ({ clientX }) => {
      const time = this.axis.timeAt(clientX - this.chart.getBoundingClientRect().left);
      this.pick(Math.floor((this.rates.length * time) / this.axis.to));
    };
    this.chart.onpointerleave = this.chart.onblur = () => this.pick(-1);
    this.chart.onkeydown = ({ key }) => {
      const move = { ArrowLeft: -1, ArrowRight: 1 }[key];
      if (move) this.pick(Math.min(Math.max(this.picked + move, 0), this.rates.length - 1));
    };
  }

  /**
   * @param {Execution} execution
   * @param {StepActivity[]} activity
   */
  show(execution, activity) {
    const latest = Math.max(0, ...activity.map(({ samples }) => Date.parse(samples[samples.length - 1].sampleTime)));
    const period = periodOf(execution, latest);
    this.rates = ratesOf(activity, period);
    this.element.hidden = !this.rates.some(({ read, written }) => read + written > 0);
    this.axis = new TimeAxis(0, period.length, this.chart.clientWidth);
    if (!this.element.hidden) this.pick(this.picked);
  }

  /** @param {number} index of a rate; any other number picks none */
  pick(index) {
    this.picked = index;
    const { rates } = this;
    const peak = (/** @type {"read" | "written"} */ series) => Math.max(...rates.map((rate) => rate[series]));
    const shown = rates[index] ?? { read: peak("read"), written: peak("written") };
    const size = { width: this.chart.clientWidth, height: HEIGHT };
    update(this.chart, svg("svg", size, plot(rates, this.axis, rates[index])));
    update(
      this.readout,
      html("span", {}, rates[index] ? `At ${duration(shown.time)}` : "At the peak"),
      html("span", { class: "key read" }, `${count(shown.read)}/s read`),
      html("span", { class: "key written" }, `${count(shown.written)}/s written`),
    );
  }
}
