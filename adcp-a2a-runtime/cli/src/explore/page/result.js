// Shows a call: its progress, its answer, and the raw exchange.

import { button, chip, copy, fill, fold, list, make, prose, tabs, text } from './dom.js';
import { block, indent } from './json.js';
import { productCards } from './products.js';

/**
 * @typedef {import('./run.js').Run} Run
 * @typedef {import('./api.js').CallEvent} CallEvent
 * @typedef {import('./dom.js').Child} Child
 * @typedef {object} Actions
 * @property {() => void} retry
 * @property {boolean} hasKey whether a retry has an idempotency key
 * @property {?(product: any, price: any) => void} buy
 */

/** The words and the colour for each way in which a call ends. */
const ENDS = {
  completed: ['Completed', '.good'],
  failed: ['Failed', '.error'],
  'input-required': ['Input required', '.warning'],
  'auth-required': ['Authorisation required', '.warning'],
  stopped: ['Not followed', '.warning'],
};
/** More would make the page slow. The answer's tab has them all. */
const MOST_CARDS = 200;

/** @type {(milliseconds: number) => string} */
const duration = (milliseconds) =>
  milliseconds < 1000 ? `${Math.round(milliseconds)} ms` : `${(milliseconds / 1000).toFixed(1)} s`;

/** @type {(run: Run) => HTMLElement[]} */
const steps = (run) =>
  run.steps.slice(-50).map((step) => make('li', {}, make('time', {}, duration(step.milliseconds)), step.words));

/**
 * Follows a call in `pane` until it has ended.
 * @param {HTMLElement} pane
 * @param {Run} run
 * @param {Actions} actions
 */
export async function showRun(pane, run, actions) {
  const status = make('span', { role: 'status' }, chip('Sending', '.accent'));
  const time = make('span.quiet.took');
  const controls = make('span.buttons', {}, button('Stop waiting', () => run.stop()));
  const bar = make('progress', { max: 100, 'aria-label': 'Progress' });
  const log = make('ol.steps');
  const exchanges = make('div');
  const body = make('div', {}, bar, log, exchanges);
  fill(pane, make('div.bar', {}, make('h2', {}, 'Answer'), status, time, controls), body);

  const clock = setInterval(() => fill(time, duration(run.milliseconds)), 100);
  const rows = new WeakMap();
  await run.follow(() => {
    const words = run.taskId ? 'Submitted, polling' : 'Working';
    if (status.textContent !== words) fill(status, chip(words, '.accent'));
    if (run.percentage === null) bar.removeAttribute('value');
    else bar.value = run.percentage;
    fill(log, steps(run));
    // A row that is there stays, since the user may have opened it.
    const latest = run.exchanges.at(-1);
    if (latest && !rows.has(latest)) exchanges.append(rows.set(latest, exchange(latest)).get(latest));
    if (exchanges.children.length > run.exchanges.length) exchanges.children[1].remove();
  });
  clearInterval(clock);

  const { end } = run;
  const answer = end.response ?? end.adcp_error;
  fill(status, chip(...ENDS[end.event]));
  fill(time, duration(run.milliseconds));
  fill(controls,
    answer && button('Copy', () => copy(indent(answer), 'Copied the answer.')),
    button('Retry', actions.retry));
  const products = end.event === 'completed' ? list(JSON.parse(answer)?.products).filter((product) => product.product_id) : [];
  const shown = products.length > MOST_CARDS ? `${MOST_CARDS} of ${products.length}` : products.length;
  fill(body, notice(run, actions.hasKey), tabs([
    products.length > 0 && [`Products (${shown})`, () => productCards(products.slice(0, MOST_CARDS), actions.buy)],
    answer && ['JSON', () => block(answer)],
    ['Raw exchange', () => rawExchange(run)],
    run.steps.length > 0 && ['Progress', () => make('ol.steps', {}, steps(run))],
  ].filter(Boolean)));
}

/**
 * What the user should know or do, beyond the answer.
 * @param {Run} run
 * @param {boolean} hasKey
 * @returns {Child}
 */
function notice({ end, taskId }, hasKey) {
  const retry = hasKey ? ' Retry keeps its idempotency key.' : '';
  const problems = list(JSON.parse(end.response ?? '{}')?.errors);
  const lines = [
    end.event === 'completed' && end.issues.length > 0 && 'The answer breaks its schema. The agent may have done the work all the same.',
    end.event === 'stopped' && `The agent goes on with ${taskId ?? 'the call'}.${retry}`,
    end.message && make('strong', {}, end.message),
    end.adcp_error && text(JSON.parse(end.adcp_error).suggestion),
    ...problems.slice(0, 5).map((problem) => [problem.message, problem.suggestion].filter(Boolean).map(text).join('; ')),
    ...list(end.issues).map((issue) => make('code', {}, issue)),
    ...list(end.hints).map(prose),
    end.may_have_run && `The call may have run.${retry}`,
    end.event === 'input-required' && 'Edit the request, and send it as your answer.',
  ].filter(Boolean);
  const kind = end.event === 'failed' ? 'error' : 'warning';
  return lines.length > 0 && make(`div.notice.${kind}`, {}, lines.map((line) => make('p', {}, line)));
}

/** @type {(run: Run) => Child} */
function rawExchange(run) {
  const rows = run.exchanges.map(exchange);
  if (!rows.length) return make('p.empty', {}, 'No exchange was recorded.');
  rows[0].open = true;
  return rows;
}

/**
 * A call and its polls go to the same URL, so they are told apart by their skill or method.
 * @param {string} body
 * @returns {string}
 */
function subject(body) {
  try {
    const call = JSON.parse(body);
    const { message, name } = call.params ?? call;
    return text(message?.parts?.[0]?.data?.skill ?? name ?? call.method);
  } catch {
    return '';
  }
}

/** @type {(record: CallEvent) => HTMLDetailsElement} */
function exchange(record) {
  const [request, response] = [record.request_head, record.response_head ?? 'no answer'].map((head) => head.split('\n')[0]);
  const row = fold([make('code', {}, subject(record.request_body) || request), make('span.quiet', {}, `${response} · ${duration(record.milliseconds)}`)], () => [
    make('pre', { tabindex: 0 }, make('span.quiet', {}, record.request_head), '\n\n', record.request_body),
    record.response_head && make('pre', { tabindex: 0 }, make('span.quiet', {}, record.response_head), '\n\n', record.response_body),
    record.is_cut && make('p.quiet', {}, 'Only the first mebibyte is shown.'),
  ]);
  row.classList.add('exchange');
  return row;
}
