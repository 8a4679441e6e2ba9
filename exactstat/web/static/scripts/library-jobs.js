// The jobs whose choices come from the proof library.

import { postRequest } from "./client.js";
import { createElement, replaceOptions } from "./dom.js";
import { Job } from "./job.js";

const createOption = ({ name, title }) => new Option(title, name);

async function loadLibrary(job) {
  const response = await postRequest("library", {});
  if (response.error) job.showError(response);
  return { lessons: [], contexts: [], ...response };
}

export class DeriveJob extends Job {
  async loadControls() {
    const { contexts } = await loadLibrary(this);
    replaceOptions(this.form.elements.use, [new Option("None", ""), ...contexts.map(createOption)]);
  }
}

export class ProofJob extends Job {
  #lessons = [];

  async loadControls() {
    this.#lessons = (await loadLibrary(this)).lessons;
    const groups = [...Map.groupBy(this.#lessons, ({ chapter }) => chapter)].map(([label, lessons]) =>
      createElement("optgroup", { label }, ...lessons.map(createOption)),
    );
    replaceOptions(this.form.elements.lesson, groups);
    this.#listHypotheses();
  }

  handleInput({ name }) {
    if (name !== "lesson") return;
    this.form.elements.drop.value = "";
    this.#listHypotheses();
  }

  #listHypotheses() {
    const { lesson, drop } = this.form.elements;
    const hypotheses = this.#lessons.find(({ name }) => name === lesson.value)?.hypotheses ?? [];
    replaceOptions(drop, [new Option("None", ""), ...hypotheses.map((label) => new Option(label))]);
  }
}
