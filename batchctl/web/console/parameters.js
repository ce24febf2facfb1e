// The fields for a job's parameters.

import { ApiError } from "./api.js";
import { html } from "./dom.js";
import { field } from "./forms.js";

/** @typedef {{fields: Content, values: () => Record<string, string>}} ParameterFields */

/**
 * A declaration does not say whether its text has several lines, so each box grows with what it holds.
 * @param {import("./dom.js").Attributes} attributes
 * @param {number} rows at least
 */
function textBox(attributes, rows) {
  const box = html("textarea", { ...attributes, rows, spellcheck: "false" });
  box.oninput = () => (box.rows = Math.min(Math.max(box.value.split("\n").length, rows), 16));
  return box;
}

/**
 * What applies otherwise is only a placeholder: it may be masked, and must never be sent back.
 * @param {Parameter} parameter
 * @param {string | null} otherwise
 */
function controlFor({ name, type, isRequired, isSecret, description }, otherwise) {
  const common = { name, required: isRequired && otherwise === null, placeholder: otherwise };
  if (isSecret) return html("input", { ...common, type: "password", autocomplete: "new-password" });
  if (type === "text") return textBox(common, /\blines?\b/i.test(description ?? "") ? 5 : 1);
  if (type === "date") return html("input", { ...common, type: "date" });
  if (type !== "bool") return html("input", { ...common, type: "text", spellcheck: "false" });
  const unset = html("option", { value: "" }, otherwise === null ? "" : `Leave it ${otherwise}`);
  return html("select", common, unset, html("option", {}, "true"), html("option", {}, "false"));
}

/**
 * @param {Parameter} parameter
 * @param {string | null} otherwise
 */
function helpFor({ type, description, pattern }, otherwise) {
  const notes = [
    description,
    pattern && ["Matches ", html("code", {}, pattern), "."],
    type === "date" && otherwise && `If left empty, ${otherwise}.`,
  ].filter(Boolean);
  return notes.length > 0 && notes.map((note) => [note, " "]);
}

/**
 * @param {Parameter[]} declared
 * @param {Map<string, string>} earlier
 * @returns {ParameterFields}
 */
function declaredFields(declared, earlier) {
  const made = declared.map((parameter) => {
    const otherwise = earlier.get(parameter.name) ?? parameter.defaultValue;
    const control = controlFor(parameter, otherwise);
    const tags = [parameter.type, control.required && "required", parameter.isSecret && "secret"];
    return { control, shown: field(parameter.name, control, { tags, help: helpFor(parameter, otherwise) }) };
  });
  // A stray Enter at either end must not make another value, and so another instance.
  const typed = () => made.map(({ control }) => [control.name, control.value.replace(/^\n+|\n+$/g, "")]);
  return {
    fields: made.map(({ shown }) => shown),
    values: () => Object.fromEntries(typed().filter(([, value]) => value)),
  };
}

/** @param {string} text */
function readAssignments(text) {
  const values = new Map();
  for (const [index, line] of text.split("\n").entries()) {
    const [, name, value] = /^\s*([^=]*[^=\s])\s*=\s*(.*?)\s*$/.exec(line) ?? [];
    if (line.trim() && !name) throw new ApiError(400, `line ${index + 1} is not of the form name=value`);
    if (values.has(name)) throw new ApiError(400, `the parameter "${name}" is given twice`);
    if (name) values.set(name, value);
  }
  return Object.fromEntries(values);
}

/**
 * @param {Outline} outline
 * @param {Record<string, string>} earlier the parameters of the execution that is to be restarted
 * @returns {ParameterFields}
 */
export function parameterFields(outline, earlier = {}) {
  if (outline.declaresParameters) return declaredFields(outline.parameters, new Map(Object.entries(earlier)));
  const box = textBox({ name: "parameters", placeholder: "name=value" }, 3);
  const help = "This job declares none, and takes any: one name=value on each line.";
  return { fields: field("Parameters", box, { help }), values: () => readAssignments(box.value) };
}
