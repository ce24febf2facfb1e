// The form that launches a deployed job.

import { ApiError, get, post, watch } from "./api.js";
import { html, onResize, update } from "./dom.js";
import { form } from "./forms.js";
import { graph } from "./graph.js";
import { parameterFields } from "./parameters.js";
import { card, heading } from "./parts.js";

/**
 * @param {string} name as it stands in a path
 * @param {Outline} outline
 * @param {Session} session
 */
function launchForm(name, outline, { directory }) {
  const { fields, values } = parameterFields(outline);
  const fresh = html("input", { type: "checkbox" });
  const advice = "Otherwise a failed or stopped run with these parameters is resumed, and a completed one refused.";
  const choice = html(
    "div",
    { class: "field" },
    html("label", { class: "check" }, fresh, "Make a new instance ", html("code", {}, "--new")),
    html("p", { class: "hint" }, advice),
  );
  const place = directory && html("p", { class: "hint" }, "Relative paths start at ", html("code", {}, directory));
  const buttons = [html("button", { class: "primary" }, "Launch"), html("span", { class: "hint" }, "or Ctrl+Enter")];
  return form([place, fields, choice], buttons, async () => {
    /** @type {Execution} */
    const execution = await post(`jobs/${name}/executions`, { parameters: values(), new: fresh.checked });
    location.hash = `#/executions/${execution.executionId}`;
  });
}

/** @param {Visit} visit */
export async function launchPage({ root, subject, session, signal }) {
  if (session.readOnly) throw new ApiError(403, "This console has a viewer's key, and cannot launch jobs.");
  await watch(signal, async () => {
    /** @type {Outline} */
    const outline = await get(`jobs/${subject}/outline`, signal);
    const drawing = html("div", { class: "drawing tall", tabindex: 0 });
    const draw = () => update(drawing, graph(outline, null, drawing.clientWidth));
    const cards = [card("Parameters", launchForm(subject, outline, session)), card("Steps", drawing)];
    root.replaceChildren(heading(`Launch ${decodeURIComponent(subject)}`), html("div", { class: "columns" }, cards));
    draw();
    onResize(drawing, signal, draw);
    return Infinity;
  });
}
