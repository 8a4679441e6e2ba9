// Create elements. Text is always inserted as text nodes, never as HTML.

export function createElement(tagName, properties, ...children) {
  const element = Object.assign(document.createElement(tagName), properties);
  element.append(...children);
  return element;
}

export function cloneTemplate(id) {
  return document.getElementById(id).content.cloneNode(true);
}

/** Replace the children of `select`. Keep its value if that is still an option, and otherwise select the first. */
export function replaceOptions(select, children) {
  const { value } = select;
  select.replaceChildren(...children);
  select.value = value;
  select.selectedIndex = Math.max(select.selectedIndex, 0);
}

export function dispatchInput(control) {
  control.dispatchEvent(new Event("input", { bubbles: true }));
}
