// One call, from its sending to its end.

import * as api from './api.js';
import { learn } from './ids.js';

/** @typedef {import('./api.js').CallEvent} CallEvent */

/** Polling may last for days, so only the first exchange and the latest ones are kept. */
const MOST_EXCHANGES = 30;
/** A browser opens six connections to a host, and the editor's checks need some of them. */
const MOST_OPEN = 4;
let open = 0;

export class Run {
  /** @type {{milliseconds: number, words: string}[]} */
  steps = [];
  /** @type {CallEvent[]} */
  exchanges = [];
  /** @type {?CallEvent} the last event */
  end = null;
  /** @type {?number} */
  percentage = null;
  /** @type {?string} the id of submitted work */
  taskId = null;
  #began = performance.now();
  /** @type {?number} */
  #took = null;
  #stopper = new AbortController();
  #wasInDoubt;

  /**
   * @param {import('./api.js').Order} order
   * @param {boolean} wasInDoubt whether it repeats a call that is in doubt
   */
  constructor(order, wasInDoubt) {
    if (open >= MOST_OPEN) throw new Error(`${MOST_OPEN} calls are open. Stop waiting for one of them first.`);
    this.order = order;
    this.#wasInDoubt = wasInDoubt;
  }

  /** @returns {number} */
  get milliseconds() {
    return this.#took ?? performance.now() - this.#began;
  }

  /** @returns {boolean} whether the agent may have done the work, or be doing it, unheard */
  get isInDoubt() {
    return !this.end || this.end.event === 'stopped' || Boolean(this.end.may_have_run);
  }

  /** Stops listening. The agent goes on with the work. */
  stop() {
    this.#stopper.abort();
  }

  /** @param {() => void} changed is told of all but the end */
  async follow(changed) {
    let end = { event: 'failed', message: 'The connection to the command broke.', may_have_run: true };
    open++;
    try {
      for await (const event of api.send(this.order, this.#stopper.signal)) {
        if (event.event === 'exchange') this.#record(event);
        else if (event.event === 'progress' || event.event === 'submitted') this.#advance(event);
        else end = event;
        changed();
      }
    } catch (error) {
      end = this.#stopper.signal.aborted ? { event: 'stopped' } : { ...end, message: error.message };
    }
    open--;
    // A retry that never reached the work says nothing of the earlier try.
    if (this.#wasInDoubt && end.event === 'failed' && !end.adcp_error && !this.taskId) end.may_have_run = true;
    this.#took = this.milliseconds;
    this.end = end;
    if (end.event === 'completed') learn(JSON.parse(end.response));
  }

  /** @param {CallEvent} exchange */
  #record(exchange) {
    if (this.exchanges.push(exchange) > MOST_EXCHANGES) this.exchanges.splice(1, 1);
  }

  /** @param {CallEvent} news */
  #advance(news) {
    if (news.task_id) {
      this.taskId = news.task_id;
      learn(news);
    }
    this.percentage = news.percentage ?? null;
    const percentage = this.percentage !== null && `${Math.round(this.percentage)}%`;
    const status = news.task_id ? `submitted as ${news.task_id}` : news.status;
    const words = [status, percentage, news.step, news.message].filter(Boolean).join(' · ');
    if (words !== this.steps.at(-1)?.words) this.steps.push({ milliseconds: this.milliseconds, words });
  }
}
