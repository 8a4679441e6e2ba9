// The parts of CodeMirror that static/scripts/editor.js imports.
export { defaultKeymap, history, historyKeymap } from "@codemirror/commands";
export { RangeSet, StateEffect, StateField } from "@codemirror/state";
export {
  Decoration,
  EditorView,
  GutterMarker,
  MatchDecorator,
  ViewPlugin,
  gutter,
  keymap,
  lineNumbers,
} from "@codemirror/view";
