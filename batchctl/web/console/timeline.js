// The timeline of partitions by worker. All bars of one colour are one path, so that ten thousand draw at once.

import { MARGIN, TimeAxis, periodOf } from "./axis.js";
import { html, svg, update } from "./dom.js";
import { card, empty } from "./parts.js";
import { barsOf, stack } from "./timeline-layout.js";
import { STATUS_WORDS, count, counted, duration } from "./words.js";

/** @typedef {import("./timeline-layout.js").Bar} Bar */

const USUAL_HEIGHT = 152;
const LETTER = 6.5; // its usual width
const TALLEST_BAR = 28;
const NARROWEST_VIEW = 20;
const ZOOM_STEP = 3;

export class Timeline {
  /** @type {Bar[]} */
  bars = [];
  /** @type {import("./timeline-layout.js").Band[]} */
  bands = [];
  length = 1;
  laneHeight = 1;
  zoom = 1;
  centre = 0;
  pickedName = "";
  axis = new TimeAxis(0, 1, 1);

  label = "Timeline. Arrow keys pick a partition, and plus and minus zoom.";
  chart = html("div", { class: "chart", tabindex: 0, role: "group", "aria-label": this.label });
  readout = html("p", { class: "readout" });
  tools = html(
    "div",
    { class: "aside chips" },
    html("button", { onclick: () => this.reveal(this.slowest()) }, "Slowest"),
    html("button", { "aria-label": "Zoom out", onclick: () => this.zoomBy(1 / ZOOM_STEP) }, "−"),
    html("button", { "aria-label": "Zoom in", onclick: () => this.zoomBy(ZOOM_STEP) }, "+"),
  );
  element = card("Partitions by worker", this.tools, this.chart, this.readout);

  constructor() {
    this.chart.onpointermove = this.chart.onpointerdown = (event) => this.point(event);
    this.chart.onkeydown = (event) => this.press(event);
  }

  /** @param {Execution} execution */
  show(execution) {
    const { origin } = periodOf(execution, 0);
    this.bars = barsOf(execution, origin);
    this.bands = stack(this.bars);
    this.length = periodOf(execution, origin + (this.bars.at(-1)?.start ?? 0)).length;
    this.draw();
  }

  get picked() {
    return this.bars.find(({ name }) => name === this.pickedName);
  }

  /** @param {Bar} bar */
  timeOf({ start, end }) {
    return Math.min(end, this.length) - start;
  }

  slowest() {
    return this.bars.reduce((most, bar) => (this.timeOf(bar) > this.timeOf(most) ? bar : most));
  }

  /** @param {Bar} bar */
  reveal(bar) {
    this.pickedName = bar.name;
    this.centre = bar.start + this.timeOf(bar) / 2;
    this.draw();
    this.chart.querySelector(".picked")?.scrollIntoView({ block: "nearest" });
  }

  /** @param {number} factor */
  zoomBy(factor) {
    this.zoom = Math.max(Math.min(this.zoom * factor, this.length / NARROWEST_VIEW), 1);
    this.reveal(this.picked ?? this.slowest());
  }

  /** @param {KeyboardEvent} event */
  press({ key, ctrlKey, metaKey }) {
    const move = { ArrowLeft: -1, ArrowRight: 1 }[key];
    const factor = { "+": ZOOM_STEP, "=": ZOOM_STEP, "-": 1 / ZOOM_STEP }[key];
    if (this.bars.length === 0 || ctrlKey || metaKey) return;
    const index = this.bars.findIndex(({ name }) => name === this.pickedName);
    if (move) this.reveal(this.bars[Math.min(Math.max(index + move, 0), this.bars.length - 1)]);
    if (factor) this.zoomBy(factor);
  }

  /**
   * Picks the bar under the pointer, or pans if it is dragging.
   * @param {PointerEvent} event
   */
  point({ clientX, clientY, buttons, movementX }) {
    if (buttons && movementX) {
      this.centre = (this.axis.from + this.axis.to) / 2 - movementX / this.axis.scale;
      return this.draw();
    }
    const { left, top } = this.chart.getBoundingClientRect();
    const time = this.axis.timeAt(clientX - left);
    const lane = Math.floor((clientY - top + this.chart.scrollTop - MARGIN.top) / this.laneHeight);
    const slack = 1 / this.axis.scale;
    const bar = this.bars.find((each) => each.lane === lane && each.start <= time + slack && time <= each.end + slack);
    if (!bar || bar.name === this.pickedName) return;
    this.pickedName = bar.name;
    this.drawPicked();
  }

  /** @param {Bar} bar */
  shapeOf({ start, end, lane }) {
    const left = this.axis.x(start);
    const room = this.axis.x(end) - left;
    const width = room > 4 ? room - 1 : Math.max(room, 1);
    const height = Math.min(this.laneHeight - 2, TALLEST_BAR);
    const top = MARGIN.top + (lane + 0.5) * this.laneHeight - height / 2;
    return `M${left.toFixed(1)} ${Math.round(top)}h${width.toFixed(1)}v${height}h-${width.toFixed(1)}z`;
  }

  /** Those that completed come first, so that a thin bar in trouble is not painted over. */
  drawBars() {
    const paths = new Map(["even", "odd"].map((parity) => [`COMPLETED ${parity}`, ""]));
    for (const bar of this.bars) {
      if (bar.end < this.axis.from || bar.start > this.axis.to) continue;
      const kind = `${bar.status} ${bar.odd ? "odd" : "even"}`;
      paths.set(kind, (paths.get(kind) ?? "") + this.shapeOf(bar));
    }
    return [...paths].map(([kind, d]) => {
      const [status, parity] = kind.split(" ");
      return svg("path", { class: `bars ${parity}`, "data-status": status, d });
    });
  }

  /**
   * A long name loses its beginning, since the workers of one cluster tend to differ at the end.
   * @param {number} width
   * @param {number} letters
   */
  drawBands(width, letters) {
    return this.bands.map(({ worker, first, lanes }) => {
      const top = MARGIN.top + first * this.laneHeight;
      const place = { x: this.axis.left - 8, y: top + (lanes * this.laneHeight) / 2 + 4, "text-anchor": "end" };
      const name = worker.length > letters ? `…${worker.slice(1 - letters)}` : worker;
      return [
        first > 0 && svg("path", { class: "grid", d: `M12 ${top}H${width - MARGIN.right}` }),
        svg("text", place, name, svg("title", {}, worker)),
      ];
    });
  }

  draw() {
    this.tools.hidden = this.bars.length === 0;
    if (this.bars.length === 0) return update(this.chart, empty("No worker has run any of it."));
    const lanes = this.bands.reduce((sum, band) => sum + band.lanes, 0);
    const fewest = Math.min(...this.bands.map((band) => band.lanes));
    this.laneHeight = Math.max(Math.floor(USUAL_HEIGHT / lanes), Math.ceil(14 / fewest), 4);
    const bottom = MARGIN.top + Math.max(lanes * this.laneHeight, USUAL_HEIGHT);
    const view = this.length / this.zoom;
    const from = Math.min(Math.max(this.centre - view / 2, 0), this.length - view);
    const width = this.chart.clientWidth;
    const letters = Math.min(Math.max(...this.bands.map(({ worker }) => worker.length)), Math.floor(width / 30));
    this.axis = new TimeAxis(from, from + view, width, 24 + LETTER * letters);
    const content = [this.axis.draw(bottom), this.drawBands(width, letters), this.drawBars()];
    const size = { width, height: bottom + MARGIN.bottom };
    update(this.chart, svg("svg", size, content, svg("path", { class: "picked" })));
    this.drawPicked();
  }

  drawPicked() {
    const bar = this.picked;
    this.chart.querySelector(".picked")?.setAttribute("d", bar ? this.shapeOf(bar) : "");
    const facts = bar
      ? [
          `${bar.name} on ${bar.worker}`,
          STATUS_WORDS[bar.status],
          duration(this.timeOf(bar)),
          `${count(bar.written)} written`,
          bar.attempts > 1 && `attempt ${bar.attempts}`,
        ]
      : [
          `${counted(this.bars.length, "task")} on ${counted(this.bands.length, "worker")}`,
          `The slowest took ${duration(this.timeOf(this.slowest()))}`,
        ];
    update(this.readout, facts.map((fact) => fact && html("span", {}, fact)));
  }
}
