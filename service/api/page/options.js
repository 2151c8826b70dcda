// The method, the kind of input and the options, with a field for each option in the spec.

import { methods } from "./api.js";
import { $, choices, element } from "./dom.js";

const KINDS = {
  table: "A table of rows",
  distances: "A matrix of distances",
  similarities: "A matrix of similarities",
  kernel: "A kernel matrix",
  edges: "Edges: source, target, weight",
  labelings: "Labelings: a column per clustering",
};
// Options shown beside Run, with their labels.
const MAIN = { n_clusters: "Clusters", threshold: "Threshold" };
// The table of columns sets these.
const BY_COLUMN = ["id_column", "column_types", "level_order"];

let declared;

export async function loadMethods() {
  declared = await methods();
  const titled = (name) => name[0].toUpperCase() + name.slice(1);
  $("method").replaceChildren(...choices([...declared.keys()].map((name) => [name, titled(name)])));
  showMethod();
}

export function showMethod() {
  const { description, kinds, options } = declared.get($("method").value);
  const typed = new Map(inputs().map((input) => [input.name, input.value]));
  const names = Object.keys(options).filter((name) => !BY_COLUMN.includes(name));
  const fields = (main) =>
    names.filter((name) => name in MAIN === main).map((name) => field(name, options[name], typed.get(name)));
  $("method-hint").textContent = description;
  $("kind").replaceChildren(...choices(kinds.map((kind) => [kind, KINDS[kind] ?? kind]), $("kind").value));
  $("main-options").replaceChildren(...fields(true));
  $("more-options").replaceChildren(...fields(false));
}

/** One file's decimal mark or order of dates would misread the next. */
export function forgetOptions() {
  for (const input of $("more-options").querySelectorAll("[name]")) input.value = "";
}

/** The options that were filled in. The service checks them, and names any that is wrong. */
export function chosenOptions() {
  const schemas = declared.get($("method").value).options;
  const filled = inputs().filter((input) => input.value.trim());
  return Object.fromEntries(filled.map(({ name, value }) => [name, parsed(value.trim(), schemas[name])]));
}

const inputs = () => [...$("setup").querySelectorAll("[name]")];
const hasType = (schema, type) => [schema.type].flat().includes(type);

function field(name, schema, value = "") {
  const values = hasType(schema, "boolean") ? [true, false] : schema.enum?.filter((one) => one !== null);
  const usual = String(schema["x-default"] ?? "");
  const listed = ["", ...(values ?? [])].map((one) => [`${one}`, `${one}` || (usual ? `default (${usual})` : "default")]);
  const input = values
    ? element("select", { name }, ...choices(listed, value))
    : element("input", { name, value, placeholder: usual || (hasType(schema, "object") ? "JSON" : "") });
  return name in MAIN
    ? element("label", { title: schema.description }, MAIN[name], input)
    : element("label", {}, name, input, element("span", { className: "hint" }, schema.description));
}

function parsed(text, schema) {
  if (hasType(schema, "string")) return text;
  try {
    return JSON.parse(text);
  } catch {
    return text;
  }
}
