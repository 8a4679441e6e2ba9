// Read files that are chosen or dropped, and hold them in place of a textarea's text.

import { cloneTemplate, dispatchInput } from "./dom.js";
import { loadValue, saveValue } from "./storage.js";

const MAX_UPLOAD_BYTES = 10_000_000;

function readBase64(file) {
  const { promise, resolve, reject } = Promise.withResolvers();
  const reader = new FileReader();
  reader.onload = () => resolve(reader.result.split(",").at(-1));
  reader.onerror = () => reject(new Error(`${file.name} cannot be read. Choose a file, not a directory.`));
  reader.readAsDataURL(file);
  return promise;
}

/** Return the request fields for `files` in the field `name`. Each has a line for each file. */
export async function encodeFiles(name, files) {
  if (files.reduce((total, file) => total + file.size, 0) > MAX_UPLOAD_BYTES) {
    throw new Error("The upload exceeds the limit of 10 MB. Use the command line for it.");
  }
  const contents = await Promise.all(files.map(readBase64));
  return {
    [`${name}_name`]: files.map((file) => file.name.replaceAll("\n", " ")).join("\n"),
    [`${name}_content`]: contents.join("\n"),
  };
}

/** Add a file chooser to `container`. Call `loadFiles` with the files that are chosen or dropped on it. */
export function addFileControls(container, loadFiles, onError) {
  container.append(cloneTemplate("file-controls"));
  const input = container.querySelector("[type=file]");
  const { name } = container.querySelector("textarea");
  input.multiple = container.dataset.file === "multiple";
  const receiveFiles = (files) =>
    loadFiles([...files]).catch((error) => onError({ error: error.message, field: name }));
  container.querySelector(".choose-file").addEventListener("click", () => input.click());
  container.addEventListener("filedrop", ({ detail }) => receiveFiles(detail));
  input.addEventListener("input", (event) => event.stopPropagation());
  input.addEventListener("change", () => {
    if (input.files.length) receiveFiles(input.files);
    input.value = "";
  });
}

export class UploadField {
  fields = {};

  constructor(container, storageKey, onError) {
    this.container = container;
    this.textarea = container.querySelector("textarea");
    this.storageKey = `${storageKey}.${this.textarea.name}`;
    addFileControls(container, async (files) => this.replaceFiles(await encodeFiles(this.textarea.name, files)), onError);
    container.querySelector(".remove-file").addEventListener("click", () => {
      this.replaceFiles({});
      container.querySelector(".choose-file").focus();
    });
    this.showFiles(loadValue(this.storageKey));
  }

  replaceFiles(fields) {
    this.showFiles(fields);
    // With the name alone, the server asks for the file again, and never falls back on the textarea.
    const nameKey = `${this.textarea.name}_name`;
    if (!saveValue(this.storageKey, fields)) saveValue(this.storageKey, { [nameKey]: fields[nameKey] });
    this.container.dispatchEvent(new Event("filechange", { bubbles: true }));
    dispatchInput(this.textarea);
  }

  showFiles(fields) {
    this.fields = fields;
    const names = fields[`${this.textarea.name}_name`]?.split("\n");
    this.textarea.disabled = Boolean(names);
    this.container.querySelector(".remove-file").hidden = !names;
    const description = names?.length > 3 ? `${names.length} files` : names?.join(", ");
    this.container.querySelector(".file-names").textContent = names ? `Using ${description}` : "";
  }
}

/** Send a dropped file to the field below the pointer, or else to the first visible one. */
export function routeDroppedFiles() {
  const selector = "[data-file], [data-editor]";
  const handleEvent = (event) => {
    if (!event.dataTransfer.types.includes("Files")) return;
    // By default the browser would navigate to the file.
    event.preventDefault();
    event.stopPropagation();
    const containers = [...document.querySelectorAll(selector)].filter((item) => !item.closest("[hidden]"));
    const target = containers.find((item) => event.composedPath().includes(item)) ?? containers[0];
    for (const item of containers) item.classList.toggle("drop-target", item === target && event.type === "dragover");
    if (event.type === "drop" && event.dataTransfer.files.length) {
      target?.dispatchEvent(new CustomEvent("filedrop", { detail: event.dataTransfer.files }));
    }
  };
  for (const type of ["dragover", "dragleave", "drop"]) addEventListener(type, handleEvent, { capture: true });
}
