// A job: a form, its result and its downloads. The server computes everything, and escapes the result's HTML.

import { postRequest, saveFile } from "./client.js";
import { cloneTemplate, createElement } from "./dom.js";
import { applyConditions, applyExample, readFields, restoreForm, saveForm } from "./form-state.js";
import { clearError, showError, translateResult } from "./messages.js";
import { TaskQueue } from "./task-queue.js";
import { UploadField } from "./uploads.js";

const SEED_LIMIT = 10n ** 12n;
const PROGRESS_INTERVAL_MILLISECONDS = 1000;

export class Job {
  #displayedFields = null;
  #runController = null;
  #pendingControllers = new Set();
  #progressTimer = null;
  #liveRuns = new TaskQueue();

  constructor(section) {
    this.section = section;
    this.name = section.dataset.job;
    this.form = Object.assign(section.querySelector("form"), {
      autocomplete: "off",
      autocapitalize: "off",
      spellcheck: false,
    });
    const exports = this.findElement(".exports");
    this.form.append(cloneTemplate("actions"));
    this.findElement(".actions").prepend(this.findElement("form > button"));
    section.append(cloneTemplate("output"));
    if (exports) this.findElement(".downloads .exports").replaceWith(exports);
    this.uploads = [...section.querySelectorAll("[data-file]")].map(
      (container) => new UploadField(container, this.name, (response) => this.showError(response)),
    );

    // A sheet and its key are separate requests, so they share a seed that a student cannot guess.
    const seed = this.findElement("[data-random-seed]");
    if (seed) seed.value = crypto.getRandomValues(new BigUint64Array(1))[0] % SEED_LIMIT;
    this.form.querySelectorAll("[data-example-for]").forEach(applyExample);
    restoreForm(this.name, this.form);
    this.synchronizeForm();
    this.#addListeners();
  }

  #addListeners() {
    this.form.addEventListener("submit", (event) => {
      event.preventDefault();
      this.#liveRuns.cancelDebounced();
      this.runJob({ isSubmitted: true });
    });
    const submitOnControlEnter = (event) => {
      if (event.key !== "Enter" || !(event.ctrlKey || event.metaKey)) return;
      event.preventDefault();
      event.stopPropagation();
      this.form.requestSubmit();
    };
    this.form.addEventListener("keydown", submitOnControlEnter, { capture: true });
    this.form.addEventListener("input", ({ target }) => {
      if (target.dataset.exampleFor) applyExample(target);
      this.handleInput(target);
      this.synchronizeForm();
      if (target.closest("[data-live]")) this.#liveRuns.debounce(() => this.runJob());
    });
    this.findElement(".stop").addEventListener("click", () => this.stopRequests());
    this.findElement(".downloads").addEventListener("click", ({ target }) => {
      if (target.value) this.downloadResult(target.value);
    });
  }

  /** Hook: fill the controls that need the server, before the first run. */
  async loadControls() {}

  /** Hook: update the controls that depend on `control`. */
  handleInput(control) {}

  /** Hook: wait for pending updates of the controls. Return false if the form is not ready to be sent. */
  async prepareFields(isSubmitted) {
    return true;
  }

  /** Hook: use the `response` to the current fields. */
  handleResult(response) {}

  findElement(selector) {
    return this.section.querySelector(selector);
  }

  getFields() {
    return Object.assign(readFields(this.form), ...this.uploads.map((upload) => upload.fields));
  }

  isResultCurrent() {
    return JSON.stringify(this.getFields()) === JSON.stringify(this.#displayedFields);
  }

  /** Update what is visible and what is stored after a change to the fields. */
  synchronizeForm() {
    applyConditions(this.section, this.form);
    saveForm(this.name, this.form);
    this.findElement(".output").classList.toggle("stale", !this.isResultCurrent());
  }

  async startJob() {
    await this.trackTask(() => this.loadControls());
    this.synchronizeForm();
    await this.runJob();
  }

  /** Run the job in place of a pending run. Only a run that `isSubmitted` moves the focus or scrolls. */
  runJob({ isSubmitted = false } = {}) {
    this.#runController?.abort();
    return this.trackTask(async (controller) => {
      this.#runController = controller;
      if (!(await this.prepareFields(isSubmitted))) return;
      const fields = this.getFields();
      const response = await postRequest(this.name, fields, controller.signal);
      if (!response) return;
      if (response.error) return this.showError(response, isSubmitted);
      clearError(this.section);
      this.#showResult(fields, response);
      if (isSubmitted) await this.#revealResult();
    });
  }

  /** Download what the form shows now. Downloads are independent of each other and of runs. */
  downloadResult(format) {
    return this.trackTask(async ({ signal }) => {
      if (!(await this.prepareFields(true))) return;
      const request = postRequest(this.name, { ...this.getFields(), format }, signal);
      if (this.isResultCurrent()) clearError(this.section);
      const response = await request;
      if (!response) return;
      if (response.error) return this.showError(response);
      saveFile(response);
      if (!this.isResultCurrent()) this.#liveRuns.debounce(() => this.runJob());
    });
  }

  stopRequests() {
    this.#liveRuns.cancelDebounced();
    for (const controller of this.#pendingControllers) controller.abort();
    this.#pendingControllers.clear();
    this.#showProgress("Stopped.");
    this.findElement(".actions > button").focus();
  }

  showError(response, takesFocus = true) {
    const fallbackParent = this.findElement(response.field === "format" ? ".toolbar" : ".actions");
    showError(this.section, response, { fallbackParent, takesFocus });
  }

  /** Show progress while `task` runs. It receives the AbortController that Stop aborts. */
  async trackTask(task) {
    const controller = new AbortController();
    this.#pendingControllers.add(controller);
    this.#showProgress();
    try {
      return await task(controller);
    } finally {
      if (this.#pendingControllers.delete(controller)) this.#showProgress();
    }
  }

  #showProgress(idleStatus = "") {
    const isBusy = this.#pendingControllers.size > 0;
    this.section.ariaBusy = String(isBusy);
    this.findElement(".stop").hidden = !isBusy;
    const status = this.findElement(".status");
    status.textContent = isBusy ? "Working…" : idleStatus;
    if (isBusy) {
      // The style sheet displays the seconds, so that a screen reader does not announce each one.
      const startTime = performance.now();
      this.#progressTimer ??= setInterval(() => {
        status.dataset.seconds = Math.round((performance.now() - startTime) / 1000);
      }, PROGRESS_INTERVAL_MILLISECONDS);
    } else {
      clearInterval(this.#progressTimer);
      this.#progressTimer = null;
      delete status.dataset.seconds;
    }
  }

  #showResult(fields, response) {
    this.#displayedFields = fields;
    const result = this.findElement(".result");
    result.innerHTML = response.html;
    translateResult(this.form, result);
    const commands = Object.entries(response.commands).map(([label, command]) => {
      // A span for each word prevents a line break inside an option.
      const words = command.split(" ").flatMap((word) => [" ", createElement("span", {}, word)]);
      const code = createElement("code", {}, ...words.slice(1));
      return createElement("p", { className: "command" }, createElement("span", {}, label), code);
    });
    this.findElement(".commands").replaceChildren(...commands);
    this.findElement(".output").hidden = false;
    this.synchronizeForm();
    if (this.isResultCurrent()) this.handleResult(response);
  }

  /** Scroll to the start of the result, unless it is in the upper half of the viewport or wholly visible. */
  async #revealResult() {
    const result = this.findElement(".result");
    // A plot has no height until it is decoded.
    await Promise.allSettled([...result.querySelectorAll("img")].map((image) => image.decode()));
    const { top, bottom } = result.getBoundingClientRect();
    if (top < 0 || (top > innerHeight / 2 && bottom > innerHeight)) {
      this.findElement(".output").scrollIntoView({ block: "start" });
    }
  }
}
