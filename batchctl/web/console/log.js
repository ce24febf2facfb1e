// An execution's log: its end, followed as it grows, and what came before on request.

import { getLog } from "./api.js";
import { html } from "./dom.js";
import { card } from "./parts.js";
import { counted, timeOfDay } from "./words.js";

const PAGE_SIZE = 500;
const MOST_FOLLOWED = 2000;

/** @param {LogLine} line */
function rowOf({ logTime, worker, stepName, partition, text }) {
  const source = `${worker}${stepName ? ` ${stepName}` : ""}${partition === null ? "" : `#${partition}`}`;
  const time = html("time", { datetime: logTime, title: logTime }, timeOfDay(logTime));
  return html("div", {}, time, html("span", { class: "muted", title: source }, source), html("span", {}, text));
}

export class LogView {
  /** The lines that are shown: from the first, up to the end. */
  first = 0;
  end = 0;
  lines = html("div", { class: "log", tabindex: 0, role: "group", "aria-label": "Lines" });
  earlier = html("button", { class: "aside", hidden: true, onclick: () => this.showEarlier() });
  element = card("Log", this.earlier, this.lines);

  /** @param {Visit} visit */
  constructor({ subject, signal }) {
    /** @type {(offset: number, limit: number) => ReturnType<typeof getLog>} */
    this.fetch = (offset, limit) => getLog(subject, { offset, limit }, signal);
  }

  /** Where more has come than a page holds, it leaps to the end. */
  async follow() {
    let { lines, total } = await this.fetch(this.end, PAGE_SIZE);
    const box = this.lines;
    const atEnd = box.scrollHeight - box.scrollTop - box.clientHeight < 8;
    if (total > this.end + PAGE_SIZE) {
      if (!atEnd) return; // somebody is reading
      ({ lines } = await this.fetch(total - PAGE_SIZE, PAGE_SIZE));
      this.first = this.end = total - PAGE_SIZE;
      box.replaceChildren();
    }
    box.append(...lines.map(rowOf));
    this.end += lines.length;
    if (atEnd && lines.length > 0) {
      for (; this.end - this.first > MOST_FOLLOWED; this.first++) box.firstChild?.remove();
      box.scrollTop = box.scrollHeight;
    }
    this.offerEarlier();
  }

  async showEarlier() {
    const before = this.first;
    const from = Math.max(before - PAGE_SIZE, 0);
    const { lines } = await this.fetch(from, before - from);
    if (this.first !== before) return;
    this.lines.prepend(...lines.map(rowOf));
    this.lines.scrollTop = 0;
    this.first = from;
    this.offerEarlier();
  }

  offerEarlier() {
    this.earlier.hidden = this.first === 0;
    this.earlier.textContent = `Show earlier (${counted(this.first, "line")})`;
  }
}
