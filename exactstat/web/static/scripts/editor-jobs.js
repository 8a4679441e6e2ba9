// The jobs whose main field is a text editor. CodeMirror is loaded when the first of them is opened.

import { Job } from "./job.js";

const UNSUPPORTED_FUNCTION_PATTERN = /(?<![\\\w])(?:sum|mean)\s*[(_]|\b[a-z]bar\b(?<!\\.bar)/;

export class EditorJob extends Job {
  hasVerdicts = false;

  async loadControls() {
    const { TextEditor } = await import("./editor.js");
    this.editor = new TextEditor(this.findElement("[data-editor]"), {
      hasVerdicts: this.hasVerdicts,
      onError: (response) => this.showError(response),
    });
  }
}

export class CheckJob extends EditorJob {
  hasVerdicts = true;

  async loadControls() {
    await super.loadControls();
    for (const button of this.section.querySelectorAll(".examples button")) {
      const text = button.querySelector("template").content.textContent;
      button.addEventListener("click", () => this.editor.appendText(text));
    }
  }

  handleResult({ verdicts }) {
    this.editor.showVerdicts(verdicts);
    const lines = this.form.elements.derivation.value.split("\n");
    this.findElement(".function-notice").hidden = !verdicts.some(
      ({ verdict, line }) => verdict === "unread" && UNSUPPORTED_FUNCTION_PATTERN.test(lines[line - 1]),
    );
  }
}
