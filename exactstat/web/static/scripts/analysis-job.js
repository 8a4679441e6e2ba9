// The job that analyses data. The server reads the data and edits the formula; this module displays its preview.

import { postRequest } from "./client.js";
import { createElement, dispatchInput, replaceOptions } from "./dom.js";
import { Job } from "./job.js";
import { clearError, expandNamedControls, translateOptions } from "./messages.js";
import { createPreviewTable, describeSize } from "./preview-table.js";
import { setRowIncluded } from "./row-ranges.js";
import { TaskQueue } from "./task-queue.js";

const READ_OPTION_NAMES = ["sheet", "header", "names", "rows", "columns", "labels", "decimal", "encoding"];
const PREVIEW_FIELD_NAMES = ["data", "method", "layout", "formula", "random", ...READ_OPTION_NAMES];

const countLines = (text) => text.trimEnd().split("\n").length;

export class AnalysisJob extends Job {
  #previews = new TaskQueue();
  /** Counts the inputs that a preview depends on, so that the response to an outdated request is discarded. */
  #revision = 0;
  #lineCount = countLines(this.form.elements.data.value);

  constructor(section) {
    super(section);
    section.addEventListener("filechange", () => this.#clearFields(READ_OPTION_NAMES));
    this.findElement(".layout-question").addEventListener("click", ({ target }) => {
      if (!target.value) return;
      this.#setField("layout", target.value);
      this.form.requestSubmit();
    });
  }

  async loadControls() {
    this.#previews.enqueue(() => this.#updatePreview());
  }

  handleInput({ name }) {
    if (!PREVIEW_FIELD_NAMES.includes(name)) return;
    const { data, formula, suggest } = this.form.elements;
    if (name === "formula" || name === "random") suggest.value = "";
    // Line numbers and selected columns are invalid for other data.
    if (name === "data" && this.#lineCount !== countLines(data.value)) this.#clearFields(["rows"]);
    if (name === "sheet") this.#clearFields(["rows", "columns"]);
    if (name === "layout") this.#clearFields(["columns"]);
    if (name !== "formula" && !formula.value.trim()) suggest.value = "on";
    this.#lineCount = countLines(data.value);
    this.#revision += 1;
    this.#previews.debounce(() => this.#updatePreview());
  }

  async prepareFields(isSubmitted) {
    await this.#previews.flush();
    const question = this.findElement(".layout-question");
    if (question.closest("[hidden]")) return true;
    clearError(this.section);
    if (isSubmitted) question.scrollIntoView({ block: "nearest" });
    return false;
  }

  #clearFields(names) {
    for (const name of names) this.form.elements[name].value = "";
  }

  #setField(name, value) {
    this.form.elements[name].value = value;
    dispatchInput(this.form.elements[name]);
  }

  /** Request a preview with `edit` applied to the formula, and display it. */
  async #updatePreview(edit = null) {
    const [fields, revision] = [this.getFields(), this.#revision];
    if (fields.layout === "statistics") return;
    const preview = await this.trackTask(() => postRequest("preview", { ...fields, ...edit }));
    const { formula, random, suggest } = this.form.elements;
    // Text that was typed during the request takes precedence.
    if ("formula" in preview && formula.value === fields.formula && suggest.value === fields.suggest) {
      formula.value = preview.formula;
      if (random.value === fields.random) random.value = preview.random;
      if (edit) suggest.value = "";
      this.synchronizeForm();
    }
    if (revision === this.#revision) this.#showPreview(preview, fields);
  }

  #editFormula(edit) {
    this.#revision += 1;
    this.#previews.enqueue(() => this.#updatePreview(edit));
  }

  #showPreview(preview, { method }) {
    const focusedLabel = this.section.contains(document.activeElement) && document.activeElement.ariaLabel;
    const { sheets = [], columns, interactions = {} } = preview;
    replaceOptions(this.form.elements.sheet, [new Option("Automatic", ""), ...sheets.map((name) => new Option(name))]);
    this.findElement(".sheet").hidden = sheets.length < 2;
    this.findElement(".preview").hidden = !columns;
    if (columns) this.#showTable(preview, method);
    this.#showInteractions(interactions);
    this.#showNotices(preview);
    const isLayoutUncertain = preview.formula === "" && ["anova", "ttest"].includes(method);
    this.findElement(".layout-question").hidden = !isLayoutUncertain;
    if (focusedLabel) this.findElement(`[aria-label="${CSS.escape(focusedLabel)}"]`)?.focus({ preventScroll: true });
  }

  #showTable(preview, method) {
    const { columns, rows } = preview;
    const hasFormula = "formula" in preview;
    const modelRoles = ["response", "covariate", "factor", ...(method === "anova" ? ["random"] : [])];
    const onRoleChange = (column, role) => {
      if (hasFormula) return this.#editFormula({ edited_column: column.name, role });
      column.role = role;
      const usedColumns = columns.filter((item) => item.role === "used");
      this.#setField("columns", usedColumns.map((item) => item.selector).join(","));
    };
    const onRowChange = (number, isIncluded) => {
      const bounds = [rows[0].number, rows.at(-1).number];
      this.#setField("rows", setRowIncluded(this.form.elements.rows.value, number, isIncluded, bounds));
    };
    const roles = [...(hasFormula ? modelRoles : ["used"]), "unused"];
    this.findElement(".preview-caption").textContent = `As read: ${describeSize(preview)}`;
    this.findElement(".preview-scroll").replaceChildren(createPreviewTable(preview, roles, { onRoleChange, onRowChange }));
  }

  #showInteractions(interactions) {
    const labels = Object.entries(interactions).map(([label, checked]) => {
      const checkbox = createElement("input", { type: "checkbox", checked, ariaLabel: label });
      checkbox.addEventListener("input", () =>
        this.#editFormula({ edited_interaction: label, role: checkbox.checked ? "used" : "unused" }),
      );
      return createElement("label", {}, checkbox, ` ${label}`);
    });
    this.findElement(".interactions > div").replaceChildren(...labels);
    this.findElement(".interactions").hidden = !labels.length;
  }

  #showNotices({ error, read_error, columns = [], unknown_names = [] }) {
    const usedColumns = columns.filter((column) => column.role !== "unused");
    const notices = [
      error,
      read_error,
      ...usedColumns.map((column) => column.error),
      unknown_names.length && `The formula names ${unknown_names.join(", ")}, which these data lack. Choose roles above.`,
    ].filter(Boolean);
    for (const text of notices) expandNamedControls(this.form, text);
    this.findElement(".preview-notices").replaceChildren(
      ...notices.map((text) => createElement("p", { className: "notice" }, translateOptions(this.form, text))),
    );
  }
}
