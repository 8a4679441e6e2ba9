// Read, save and restore the controls of a form, and hide those that do not apply.

import { loadValue, saveValue } from "./storage.js";

/** Return the values of the controls that apply, by name. */
export function readFields(form) {
  const isApplicable = ([name]) => !form.querySelector(`[name="${name}"]`).closest("[data-when][hidden]");
  return Object.fromEntries([...new FormData(form)].filter(isApplicable));
}

/** Show an element with data-when="a=x,y | b=z" only while the field a is x or y, or b is z. */
export function applyConditions(section, form) {
  for (const element of section.querySelectorAll("[data-when]")) {
    // Hiding an element removes its fields, on which later conditions may depend.
    const fields = readFields(form);
    element.hidden = !element.dataset.when.split(" | ").some((condition) => {
      const [name, values] = condition.split("=");
      return values.split(",").includes(fields[name] ?? "");
    });
    if (element instanceof HTMLOptionElement) {
      element.disabled = element.hidden;
      if (element.hidden && element.selected) element.closest("select").selectedIndex = 0;
    }
  }
}

/** Fill the field that a select names in data-example-for with its option's example, unless the user edited it. */
export function applyExample(select) {
  const formatExample = (option) => option.dataset.example.replaceAll("; ", "\n");
  const field = select.form.elements[select.dataset.exampleFor];
  if (!field.value || [...select.options].map(formatExample).includes(field.value)) {
    field.value = formatExample(select.selectedOptions[0]);
  }
}

export function saveForm(key, form) {
  const controls = [...form.querySelectorAll("[name]")].filter((control) => control.type !== "radio" || control.checked);
  const entries = controls.map(({ name, type, checked, value }) => [name, type === "checkbox" ? checked : value]);
  saveValue(key, Object.fromEntries(entries));
}

export function restoreForm(key, form) {
  for (const [name, value] of Object.entries(loadValue(key))) {
    const control = form.elements[name];
    if (!control) continue;
    // The options of some selects arrive later, from the server.
    if (control instanceof HTMLSelectElement && ![...control.options].some((option) => option.value === value)) {
      control.append(new Option(value));
    }
    control[control.type === "checkbox" ? "checked" : "value"] = value;
  }
}
