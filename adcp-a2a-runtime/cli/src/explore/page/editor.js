// The request's editor: a plain textarea with invisible text, over a coloured copy of that text.

import { fill, make, prose } from './dom.js';
import { coloured } from './json.js';

/**
 * @typedef {import('./api.js').Finding} Finding
 * @typedef {Finding & {kind: 'error' | 'warning'}} Mark
 */

/** Above this many lines, the copy has no colours. */
const MOST_COLOURED_LINES = 2000;

export class Editor {
  #copy = make('div.lines', { 'aria-hidden': true });
  /** @type {Mark[]} */
  #marks = [];

  /** @param {() => void} changed */
  constructor(changed) {
    /** @type {HTMLTextAreaElement} */
    this.input = make('textarea', {
      'aria-label': 'Request',
      spellcheck: false,
      autocapitalize: 'off',
      autocomplete: 'off',
      input: () => {
        this.#paint();
        changed();
      },
      keydown: (/** @type {KeyboardEvent} */ event) => this.#keepIndentation(event),
    });
    this.element = make('div.editor', {}, this.#copy, this.input);
  }

  /** @returns {string} */
  get text() {
    return this.input.value;
  }

  /** @param {string} text */
  set text(text) {
    this.input.value = text;
    this.mark([]);
  }

  /** @param {Mark[]} marks */
  mark(marks) {
    this.#marks = marks;
    this.input.ariaInvalid = String(marks.some((mark) => mark.kind === 'error'));
    this.#paint();
  }

  /** @param {number} line from 1 */
  goTo(line) {
    const end = this.text.split('\n').slice(0, line).join('\n').length;
    this.input.focus();
    this.input.setSelectionRange(end, end);
  }

  #paint() {
    const lines = this.text.split('\n');
    const rows = lines.map((line, at) => {
      const mark = this.#marks.find((mark) => mark.line === at + 1);
      const code = make('span.code', {}, lines.length > MOST_COLOURED_LINES ? line : coloured(line));
      const note = mark && make('span.note', {}, make('span', {}, prose(isNamedIn(line, mark) ? mark.message : describe(mark))));
      return make(mark ? `div.line.${mark.kind}` : 'div.line', {}, code, note);
    });
    fill(this.#copy, rows);
  }

  /** @param {KeyboardEvent} event */
  #keepIndentation(event) {
    if (event.key !== 'Enter' || event.ctrlKey || event.metaKey || event.isComposing) return;
    const line = this.text.slice(0, this.input.selectionStart).split('\n').at(-1);
    const deeper = /[{[]\s*$/.test(line) ? '  ' : '';
    event.preventDefault();
    // The only way to insert text that the browser's undo knows of.
    document.execCommand('insertText', false, `\n${line.match(/^\s*/)[0]}${deeper}`);
  }
}

/** @type {(finding: Finding) => string} */
const member = ({ field }) => field.split('.').at(-1);

/**
 * There is little room beside a line, so a note doesn't repeat the name with which the line starts.
 * @type {(line: string, finding: Finding) => boolean}
 */
const isNamedIn = (line, finding) => line.trimStart().startsWith(`"${member(finding)}"`);

/** @type {(finding: Finding) => string} */
export const describe = (finding) => (finding.field ? `${member(finding)}: ${finding.message}` : finding.message);
