// A CodeMirror editor for Markdown and LaTeX that mirrors a textarea, and marks the verdict of each step.

import {
  Decoration,
  EditorView,
  GutterMarker,
  MatchDecorator,
  RangeSet,
  StateEffect,
  StateField,
  ViewPlugin,
  defaultKeymap,
  gutter,
  history,
  historyKeymap,
  keymap,
  lineNumbers,
} from "../vendor/codemirror.js";
import { postRequest } from "./client.js";
import { createElement, dispatchInput } from "./dom.js";
import { addFileControls, encodeFiles } from "./uploads.js";

const theme = EditorView.theme({
  "&": { maxHeight: "65vh", font: "inherit" },
  "&.cm-focused": { outline: "none" },
  ".cm-scroller": { font: "inherit", overflow: "auto" },
  ".cm-content, .cm-gutter": { minHeight: "14rem" },
  ".cm-content": { caretColor: "currentColor" },
  ".cm-gutters": { background: "var(--page-color)", color: "var(--muted-color)", borderColor: "var(--divider-color)" },
  ".verdicts": { minWidth: "2.6em", textAlign: "center", fontWeight: "bold" },
  ".syntax": { color: "var(--accent-color)" },
  ".good": { color: "var(--success-color)" },
  ".warning": { color: "var(--warning-color)" },
  ".bad": { color: "var(--error-color)" },
  ".relation": { fontWeight: "bold", borderRadius: "2px", background: "color-mix(in srgb, currentColor 18%, transparent)" },
});

const syntaxMatcher = new MatchDecorator({
  regexp: /\\[a-zA-Z]+|\$\$?|^(?:```\w*|:::.*|#+ .*)|\{\{.*?\}\}/g,
  decoration: Decoration.mark({ class: "syntax" }),
});
const syntaxHighlighter = ViewPlugin.define(
  (view) => ({
    decorations: syntaxMatcher.createDeco(view),
    update(update) {
      this.decorations = syntaxMatcher.updateDeco(update, this.decorations);
    },
  }),
  { decorations: (plugin) => plugin.decorations },
);

const describeStep = ({ verdict, statement }) => (statement ? `${verdict}: ${statement}` : verdict);

class VerdictMarker extends GutterMarker {
  constructor(step) {
    super();
    this.step = step;
  }

  toDOM() {
    const { marker, tone, line, verdict } = this.step;
    const element = createElement("span", { className: tone, title: describeStep(this.step) }, marker);
    Object.assign(element.dataset, { line, verdict });
    return element;
  }
}

const setVerdictsEffect = StateEffect.define();
const NO_VERDICTS = { markers: RangeSet.empty, relations: Decoration.none };

function buildVerdictRanges(doc, steps) {
  const [markers, relations] = [[], []];
  for (const step of steps.filter(({ line }) => line <= doc.lines)) {
    const line = doc.line(step.line);
    markers.push(new VerdictMarker(step).range(line.from));
    // The server counts code points, and CodeMirror counts UTF-16 code units.
    const offset = [...line.text].slice(0, step.column - 1).join("").length;
    const sign = line.text.slice(offset).match(/^(?:\\[a-zA-Z]+|\S)/u)?.[0];
    const mark = Decoration.mark({ class: `relation ${step.tone}`, attributes: { title: describeStep(step) } });
    if (sign) relations.push(mark.range(line.from + offset, line.from + offset + sign.length));
  }
  return { markers: RangeSet.of(markers, true), relations: Decoration.set(relations, true) };
}

// An edit anywhere can change any verdict, so it clears them all.
const verdictField = StateField.define({
  create: () => NO_VERDICTS,
  update(ranges, transaction) {
    const effect = transaction.effects.find((item) => item.is(setVerdictsEffect));
    if (effect) return buildVerdictRanges(transaction.newDoc, effect.value);
    return transaction.docChanged ? NO_VERDICTS : ranges;
  },
  provide: (field) => EditorView.decorations.from(field, (ranges) => ranges.relations),
});
const verdictGutter = gutter({ class: "verdicts", markers: (view) => view.state.field(verdictField).markers });

export class TextEditor {
  constructor(container, { hasVerdicts, onError }) {
    const textarea = container.querySelector("textarea");
    const host = createElement("div", { className: "editor" });
    container.append(host);
    host.addEventListener("input", (event) => event.stopPropagation());
    // In a shadow root CodeMirror uses a constructed stylesheet, which the Content-Security-Policy allows.
    const root = host.attachShadow({ mode: "open" });
    const copyToTextarea = ({ docChanged, state }) => {
      if (!docChanged) return;
      textarea.value = state.doc.toString();
      dispatchInput(textarea);
    };
    this.view = new EditorView({
      doc: textarea.value,
      parent: root,
      root,
      extensions: [
        [lineNumbers(), hasVerdicts ? [verdictField, verdictGutter] : [], theme, syntaxHighlighter],
        [history(), keymap.of([...defaultKeymap, ...historyKeymap]), EditorView.lineWrapping],
        EditorView.contentAttributes.of({ "aria-label": textarea.labels[0].firstChild.data.trim() }),
        EditorView.updateListener.of(copyToTextarea),
      ],
    });
    textarea.labels[0].addEventListener("click", () => this.view.focus());
    addFileControls(container, (files) => this.loadFiles(files), onError);
  }

  /** Replace the text with that of a file. The replacement can be undone. */
  async loadFiles(files) {
    const { text, error } = await postRequest("decode", await encodeFiles("document", files));
    if (error) throw new Error(error);
    this.view.dispatch({ changes: { from: 0, to: this.view.state.doc.length, insert: text } });
    this.view.focus();
  }

  appendText(text) {
    const { doc } = this.view.state;
    const insert = `${doc.length ? "\n" : ""}${text}\n`;
    const selection = { anchor: doc.length + insert.length };
    this.view.dispatch({ changes: { from: doc.length, insert }, selection, scrollIntoView: true });
  }

  showVerdicts(steps) {
    this.view.dispatch({ effects: setVerdictsEffect.of(steps) });
  }
}
