// Forms that send something, on a page or in a dialog.

import { ApiError } from "./api.js";
import { html, update } from "./dom.js";
import { message } from "./parts.js";

/** @param {unknown} error */
export function refusal(error) {
  if (!(error instanceof ApiError)) throw error;
  return html("div", { class: "callout", "data-status": "FAILED" }, message(error.message));
}

/**
 * Sends once at a time, and shows why the server refused, with all that was typed still in place.
 * @param {Content} fields
 * @param {Content} buttons
 * @param {() => Promise<void>} send
 */
export function form(fields, buttons, send) {
  const alert = html("div", { role: "alert" });
  const made = html("form", { autocomplete: "off" }, fields, alert, html("div", { class: "actions" }, buttons));
  made.onsubmit = async (event) => {
    event.preventDefault();
    if (made.hasAttribute("aria-busy")) return;
    made.setAttribute("aria-busy", "true");
    update(alert);
    await send().catch((error) => update(alert, refusal(error)));
    made.removeAttribute("aria-busy");
  };
  made.onkeydown = (event) => {
    if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) made.requestSubmit();
  };
  return made;
}

/**
 * @param {{title: string, verb: string, dangerous?: boolean, fields: Content, send: () => Promise<void>}} question
 */
export function ask({ title, verb, dangerous, fields, send }) {
  const dialog = html("dialog", { "aria-label": title }, html("h2", {}, title));
  dialog.onclose = () => dialog.remove();
  const buttons = [
    html("button", { type: "button", autofocus: dangerous, onclick: () => dialog.close() }, "Cancel"),
    html("button", { class: dangerous ? "danger" : "primary" }, verb),
  ];
  dialog.append(form(fields, buttons, () => send().then(() => dialog.close())));
  document.body.append(dialog);
  dialog.showModal();
}

let fieldsMade = 0;

/**
 * @param {string} label
 * @param {HTMLElement} control
 * @param {{tags?: (string | false)[], help?: Content}} notes
 */
export function field(label, control, { tags = [], help } = {}) {
  control.id = `field-${++fieldsMade}`;
  if (help) control.setAttribute("aria-describedby", `${control.id}-help`);
  const shownTags = tags.map((tag) => tag && html("span", { class: "tag" }, tag));
  return html(
    "div",
    { class: "field" },
    html("div", {}, html("label", { for: control.id }, label), shownTags),
    control,
    help ? html("p", { class: "hint", id: `${control.id}-help` }, help) : null,
  );
}
