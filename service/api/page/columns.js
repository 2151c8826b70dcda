// The table that shows how each column was read, and lets a person change it.

import { $, choices, counted, element } from "./dom.js";

const TYPES = {
  numeric: "Number",
  categorical: "Category",
  ordinal: "Ordered category",
  datetime: "Date",
  id: "Row id",
  ignore: "Leave out",
};
const LEFT_OUT = {
  identifier: "looks like an identifier",
  free_text: "looks like free text",
  index: "only counts the rows",
  nested: "holds lists or objects",
  constant: "has one value",
  empty: "has no values",
  zero_weight: "has no weight",
};
// Only a table's columns need checking one by one; a matrix may have thousands.
const SHOWN_OF_MATRIX = 12;

// What the person has changed. Maps, since a column may have any name.
const types = new Map();
const orders = new Map();
let idColumn = null;

export function forgetColumns() {
  types.clear();
  orders.clear();
  idColumn = null;
  showColumns({ columns: [], warnings: [] });
}

/** Name the rows by the first column that looks like an identifier, so that labels can be joined. */
export function suggestId({ columns }) {
  idColumn ??= columns.find((column) => column.left_out === "identifier")?.name ?? null;
  return idColumn !== null;
}

const levelsOf = ([name, text]) => [name, text.split(",").map((level) => level.trim()).filter(Boolean)];

export function columnOptions(kind) {
  const options = {};
  if (idColumn !== null && kind !== "edges") options.id_column = idColumn;
  if (kind === "table" && types.size) options.column_types = Object.fromEntries(types);
  if (kind === "table" && orders.size) options.level_order = Object.fromEntries([...orders].map(levelsOf));
  return options;
}

export function showColumns({ columns, warnings, kind }) {
  const focused = document.activeElement.id;
  const shown = kind === "table" ? columns : columns.slice(0, SHOWN_OF_MATRIX);
  $("reading").hidden = !shown.length;
  $("columns").tBodies[0].replaceChildren(...shown.map((column, at) => row(column, at, kind)));
  $("warnings").replaceChildren(...warnings.map(({ message }) => element("li", {}, message)));
  if (focused) $(focused)?.focus({ preventScroll: true });
}

function row(column, at, kind) {
  const notes = [
    column.left_out in LEFT_OUT && `Left out: ${LEFT_OUT[column.left_out]}`,
    !column.left_out && column.n_levels && counted(column.n_levels, "level"),
    column.missing && `${column.missing.toLocaleString("en-GB")} missing`,
  ];
  return element(
    "tr",
    { className: column.left_out ? "unused" : "" },
    element("th", { scope: "row" }, column.name),
    element("td", {}, ...controls(column, at, kind)),
    element("td", { className: "values" }, (column.sample ?? []).join(" · ")),
    element("td", {}, notes.filter(Boolean).join(", ")),
  );
}

function controls({ name, type, left_out }, at, kind) {
  if (kind === "edges") return ["As written"];
  const offered = kind === "table" ? TYPES : { "": "As written", id: TYPES.id };
  const current = name === idColumn ? "id" : (types.get(name) ?? (left_out ? "ignore" : type));
  const select = element(
    "select",
    { id: `type-${at}`, ariaLabel: `Read ${name} as`, onchange: () => choose(name, select.value) },
    ...choices(Object.entries(offered), current),
  );
  const order = element("input", {
    id: `order-${at}`,
    ariaLabel: `Levels of ${name}, lowest first`,
    placeholder: "low, middle, high",
    value: orders.get(name) ?? "",
    hidden: select.value !== "ordinal",
    // On every key, since a preview that is on its way will draw this field again.
    oninput: () => (order.value.trim() ? orders.set(name, order.value) : orders.delete(name)),
  });
  select.addEventListener("change", () => (order.hidden = select.value !== "ordinal"));
  return [select, order];
}

function choose(name, type) {
  types.delete(name);
  orders.delete(name);
  if (name === idColumn) idColumn = null;
  if (type === "id") idColumn = name;
  else if (type) types.set(name, type);
}
