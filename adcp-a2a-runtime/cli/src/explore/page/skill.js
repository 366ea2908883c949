// A skill's page: the request to edit and send, and the last call.

import * as api from './api.js';
import { button, byId, chip, copy, fill, make, prose, toast } from './dom.js';
import { Editor, describe } from './editor.js';
import { filledIn } from './ids.js';
import { block, indent } from './json.js';
import { describeMembers } from './members.js';
import { showRun } from './result.js';
import { Run } from './run.js';

/** @typedef {(search: any, product: any, price: any) => void} Buy */

const TYPING_PAUSE_MS = 150;

export class SkillPage {
  #skill;
  #buy;
  #editor = new Editor(() => this.#checkSoon());
  #validity = make('span', { role: 'status' });
  #findings = make('ul.findings', { 'aria-label': 'Findings' });
  #send = button('Send', () => this.send(), '.primary');
  #sendAnew = button('Send as a new call', () => this.send({ isAnswer: false }));
  #result = make('section.result', { 'aria-label': 'Answer' });
  /** The example as it was put in the editor. Until it is edited, new ids are filled in. */
  #example = '';
  #timer = 0;
  #isSending = false;
  /** @type {?Run} */
  #run = null;
  /** @type {?string} the A2A Task that waits for input; over MCP its id is empty */
  #question = null;

  /**
   * @param {import('./api.js').Skill} skill
   * @param {?Buy} buy
   */
  constructor(skill, buy) {
    this.#skill = skill;
    this.#buy = buy;
    this.#send.ariaKeyShortcuts = 'Control+Enter Meta+Enter';
    this.#setQuestion(null);
    const members = make('div');
    if (skill.schema) describeMembers(skill.schema).then((described) => fill(members, described));
    else fill(members, make('p.quiet', {}, 'AdCP has no schema for this skill, so its request is sent unchecked.'));
    fill(this.#result, make('p.empty', {}, 'Send the request with Ctrl+Enter, and the answer appears here.'));
    this.element = make('div.skill', {},
      make('div.title', {},
        make('h1', { tabindex: -1 }, skill.id),
        skill.changes_data && chip(skill.schema ? 'changes data' : 'may change data', '.warning'),
        make('p.quiet', {}, prose(skill.description ?? ''))),
      make('section.request', { 'aria-label': 'Request editor' },
        make('div.bar', {}, make('h2', {}, 'Request'), this.#validity, make('span.buttons', {},
          button('Format', () => this.write(this.#editor.text), '.plain'),
          button('Reset', () => this.#reset(), '.plain'))),
        this.#editor.element,
        make('div.buttons', {}, this.#send, this.#sendAnew,
          button('Copy as curl', () => this.#copy('curl', 'Copied. The command reads credentials from ADCP_ variables.')),
          button('Copy as Rust', () => this.#copy('rust', 'Copied as Rust.'))),
        this.#findings),
      this.#result,
      make('section.reference', {}, make('div.bar', {}, make('h2', {}, 'Members and rules')), members));
  }

  /** Is called whenever the page comes into view. */
  shown() {
    if (this.#editor.text === this.#example) this.#reset();
  }

  /** @param {string} request */
  write(request) {
    this.#editor.text = indent(request);
    this.#check();
  }

  /** @param {string} request one that answers no question of the agent's */
  start(request) {
    this.#setQuestion(null);
    this.write(request);
  }

  /** Sends what is in the editor. */
  async send({ isAnswer = this.#question !== null } = {}) {
    const order = { ...this.#order(), continues: (isAnswer && this.#question) || undefined };
    // Pressing Send again after a timeout must not buy twice.
    const isRetry = this.#run?.isInDoubt && indent(this.#run.order.text) === indent(order.text);
    await this.#call(isRetry ? this.#run.order : order);
  }

  /** @param {import('./api.js').Order} order */
  async #call(order) {
    if (this.#isSending) return;
    this.#isSending = true;
    try {
      const verdict = await this.#check(order);
      if (verdict.errors.length) {
        this.#editor.goTo(verdict.errors[0].line);
        return toast(`Not sent, because of the error in line ${verdict.errors[0].line}.`);
      }
      if (verdict.changes_data && !(await confirmed(order, verdict, order === this.#run?.order))) return;
      this.#follow(order, verdict);
    } finally {
      this.#isSending = false;
    }
  }

  /**
   * @param {import('./api.js').Order} order
   * @param {import('./api.js').Verdict} verdict
   */
  async #follow(order, verdict) {
    const run = new Run(order, order === this.#run?.order && this.#run.isInDoubt);
    this.#run?.stop();
    this.#run = run;
    const pane = make('div');
    fill(this.#result, pane);
    const buy = this.#buy && ((product, price) => this.#buy(JSON.parse(order.text), product, price));
    const shown = showRun(pane, run, { buy, retry: () => this.#call(order), hasKey: hasKey(order, verdict) });
    pane.scrollIntoView({ block: 'nearest' });
    await shown;
    if (this.#run !== run) return;
    this.#setQuestion(run.end.event === 'input-required' ? run.end.a2a_task_id : null);
  }

  /** @param {?string} question */
  #setQuestion(question) {
    this.#question = question;
    this.#send.textContent = question === null ? 'Send' : 'Send answer';
    this.#sendAnew.hidden = question === null;
  }

  #reset() {
    this.write(filledIn(this.#skill.example));
    this.#example = this.#editor.text;
  }

  /** @returns {import('./api.js').Order} */
  #order() {
    return { skill: this.#skill.id, text: this.#editor.text, key: crypto.randomUUID() };
  }

  #checkSoon() {
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => this.#check(), TYPING_PAUSE_MS);
  }

  /** @returns {Promise<import('./api.js').Verdict>} */
  async #check(order = this.#order()) {
    const verdict = await api.check(order);
    if (order.text !== this.#editor.text) return verdict;
    const marks = [
      ...verdict.errors.map((finding) => ({ ...finding, kind: 'error' })),
      ...verdict.warnings.map((finding) => ({ ...finding, kind: 'warning' })),
    ];
    this.#editor.mark(marks);
    const { length } = verdict.errors;
    fill(this.#validity, length ? chip(`${length} error${length > 1 ? 's' : ''}`, '.error') : chip('valid', '.good'));
    const row = (/** @type {import('./editor.js').Mark} */ mark) => make(`li.${mark.kind}`, {},
      button(`Line ${mark.line}`, () => this.#editor.goTo(mark.line), '.plain'),
      make('span', {}, prose(describe(mark))));
    const key = verdict.adds_key && make('li', {}, make('span.quiet', {}, prose('An `idempotency_key` is added when you send.')));
    fill(this.#findings, marks.map(row), key);
    return verdict;
  }

  /**
   * @param {'curl' | 'rust'} form
   * @param {string} done
   */
  async #copy(form, done) {
    const verdict = await this.#check();
    if (verdict[form]) await copy(verdict[form], done);
    else toast('Correct the request first.');
  }
}

/** @type {(order: import('./api.js').Order, verdict: import('./api.js').Verdict) => boolean} */
const hasKey = (order, verdict) => Boolean(verdict.adds_key || JSON.parse(order.text).idempotency_key);

/**
 * Asks before a call that changes data.
 * @param {import('./api.js').Order} order
 * @param {import('./api.js').Verdict} verdict
 * @param {boolean} isRetry
 * @returns {Promise<boolean>}
 */
function confirmed(order, verdict, isRetry) {
  const dialog = byId('confirm');
  let key = 'The request has its own idempotency key, which is sent as it is.';
  if (verdict.adds_key && isRetry) key = 'This is a retry with the same idempotency key, so an agent that honours keys does the work once.';
  else if (verdict.adds_key) key = 'This is a new call with a new idempotency key.';
  else if (!hasKey(order, verdict)) key = 'It has no idempotency key, so each sending may take effect.';
  fill(byId('confirm-title'), `Send ${order.skill}?`);
  fill(byId('confirm-words'), `It can change data at ${byId('agent-name').textContent}. ${key}`);
  fill(byId('confirm-request'), block(order.text));
  dialog.returnValue = '';
  dialog.showModal();
  return new Promise((resolve) => {
    dialog.addEventListener('close', () => resolve(dialog.returnValue === 'send'), { once: true });
  });
}
