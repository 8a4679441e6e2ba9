// Render the preview of the data: a role for each column and a checkbox for each row.

import { createElement } from "./dom.js";

export const ROLE_LABELS = {
  response: "Response",
  covariate: "Covariate",
  factor: "Factor",
  random: "Random factor",
  predictor: "Predictor",
  used: "Used",
  unused: "Not used",
};
const KIND_LABELS = { numbers: "numbers", text: "text", mixed: "numbers and text", invalid: "unreadable" };

export function describeSize({ row_count, used_row_count, column_count, columns }) {
  const rowText = used_row_count < row_count ? `${used_row_count} of ${row_count}` : row_count;
  const limitText = columns.length < column_count ? `, of which the first ${columns.length} are shown` : "";
  return `${rowText} rows and ${column_count} columns${limitText}.`;
}

function createHeaderCell(column, roles, onRoleChange) {
  const options = [...new Set([...roles, column.role])].map((role) => new Option(ROLE_LABELS[role], role));
  const select = createElement("select", { ariaLabel: `Role of ${column.name}` }, ...options);
  select.value = column.role;
  select.addEventListener("input", () => onRoleChange(column, select.value));
  const kind = createElement("small", {}, KIND_LABELS[column.kind]);
  return createElement("th", { scope: "col", className: column.role }, column.name, kind, select);
}

function createRow(row, { columns, row_noun }, onRowChange) {
  const checkbox = createElement("input", {
    type: "checkbox",
    checked: row.is_used,
    ariaLabel: `Use ${row_noun} ${row.number}`,
  });
  checkbox.addEventListener("input", () => onRowChange(row.number, checkbox.checked));
  const cells = row.cells.map((text, index) =>
    createElement("td", { className: columns[index].role }, text ?? createElement("i", {}, "missing")),
  );
  const header = createElement("th", { scope: "row" }, createElement("label", {}, checkbox, ` ${row.number}`));
  return createElement("tr", { className: row.is_used ? "" : "excluded" }, header, ...cells);
}

/** Return the table for `preview`, in which each column offers `roles`. */
export function createPreviewTable(preview, roles, { onRoleChange, onRowChange }) {
  const { columns, rows, row_noun } = preview;
  const headerCells = columns.map((column) => createHeaderCell(column, roles, onRoleChange));
  const bodyRows = rows.flatMap((row, index) => {
    const omittedCount = index && row.index - rows[index - 1].index - 1;
    const gapCell = createElement("td", { colSpan: columns.length + 1 }, `${omittedCount} more rows`);
    return [...(omittedCount ? [createElement("tr", {}, gapCell)] : []), createRow(row, preview, onRowChange)];
  });
  const corner = createElement("th", { scope: "col" }, createElement("small", {}, row_noun));
  return createElement(
    "table",
    {},
    createElement("thead", {}, createElement("tr", {}, corner, ...headerCells)),
    createElement("tbody", {}, ...bodyRows),
  );
}
