// Display errors, and translate the command-line options in messages to the labels of the form's controls.

import { createElement } from "./dom.js";

const OPTION_PATTERN = /--([a-z][a-z-]*)(?: ([a-z0-9][\w-]*|[.,](?![.\w])))?|-o notes\.html/g;

function getLabel(control) {
  if (control instanceof HTMLOptionElement) return `${getLabel(control.closest("select"))}: ${control.text}`;
  return [...control.labels[0].childNodes].find((node) => node instanceof Text && node.data.trim()).data.trim();
}

function findOptionControl(form, option) {
  const selector = `[data-option="${option}"], label [name="${option.replaceAll("-", "_")}"]`;
  const controls = [...form.querySelectorAll(selector)];
  return controls.find((control) => !control.closest("[hidden]")) ?? controls[0];
}

export function translateOptions(form, text) {
  return text.replace(OPTION_PATTERN, (match, option = "output", value) => {
    const control = findOptionControl(form, option);
    if (!control) return match;
    const choice = [...(control.options ?? [])].find((item) => item.value === value);
    return `“${getLabel(choice ?? control)}”${value && !choice ? ` ${value}` : ""}`;
  });
}

/** Translate the options in the prose of `result`. Preformatted text quotes the user's input, so it is skipped. */
export function translateResult(form, result) {
  const walker = document.createTreeWalker(result, NodeFilter.SHOW_TEXT);
  while (walker.nextNode()) {
    const node = walker.currentNode;
    if (node.data.includes("-") && !node.parentElement.closest("pre, td, th, math")) {
      node.data = translateOptions(form, node.data);
    }
  }
}

/** Open the collapsed sections that hold the controls which `text` names. */
export function expandNamedControls(form, text) {
  for (const [, option] of text.matchAll(OPTION_PATTERN)) {
    if (option) findOptionControl(form, option)?.closest("details")?.setAttribute("open", "");
  }
}

/** Show `error` below the control `field`, or else at the end of `fallbackParent`. */
export function showError(section, { error, field }, { fallbackParent, takesFocus = true }) {
  clearError(section);
  const form = section.querySelector("form");
  const [sentence, ...excerptLines] = error.split("\n");
  const id = `${section.dataset.job}-error`;
  const message = createElement("div", { id, className: "error", role: "alert" }, translateOptions(form, sentence));
  if (excerptLines.length) message.append(createElement("pre", {}, excerptLines.join("\n")));
  expandNamedControls(form, sentence);

  const control = [...form.elements].find((item) => field && item.name === field && !item.closest("[hidden]"));
  if (control) {
    control.ariaInvalid = "true";
    control.setAttribute("aria-describedby", id);
    control.closest("details")?.setAttribute("open", "");
    const editor = control.closest("[data-editor]")?.querySelector(".editor");
    (editor ?? control.closest(".row, fieldset") ?? control.closest("label")).after(message);
    if (takesFocus) control.focus();
  } else {
    fallbackParent.append(message);
  }
  if (takesFocus) message.scrollIntoView({ block: "nearest" });
}

export function clearError(section) {
  section.querySelector(".error")?.remove();
  const control = section.querySelector("[aria-invalid]");
  control?.removeAttribute("aria-invalid");
  control?.removeAttribute("aria-describedby");
}
