// The requests to the command's process. Their paths are relative, and so have the page's secret.

/**
 * @typedef {object} Skill
 * @property {string} id
 * @property {?string} description
 * @property {?string} protocol none for a custom skill
 * @property {?string} schema
 * @property {boolean} changes_data
 * @property {string} example
 *
 * @typedef {object} Agent
 * @property {Record<string, any>} card
 * @property {string} protocol
 * @property {string} release
 * @property {?Record<string, any>} capabilities
 * @property {string[]} capability_issues
 * @property {Skill[]} skills
 *
 * @typedef {object} Order
 * @property {string} skill
 * @property {string} text the request, which is never parsed here, as that would round its numbers
 * @property {string} key the idempotency key, if the request needs one and has none
 * @property {string} [continues] the A2A Task that has asked for input
 *
 * @typedef {{line: number, field: string, message: string}} Finding
 *
 * @typedef {object} Verdict
 * @property {Finding[]} errors
 * @property {Finding[]} warnings
 * @property {boolean} [changes_data]
 * @property {boolean} [adds_key]
 * @property {?string} [curl]
 * @property {?string} [rust]
 *
 * @typedef {{event: string} & Record<string, any>} CallEvent
 */

/**
 * @param {string} name
 * @param {unknown} body
 * @param {AbortSignal} [signal]
 * @returns {Promise<Response>}
 */
async function post(name, body, signal) {
  const headers = { 'content-type': 'application/json' };
  const response = await fetch(`api/${name}`, { method: 'POST', headers, body: JSON.stringify(body), signal }).catch(() => {
    throw new Error('The adcp-a2a explore command does not answer. Is it still running?');
  });
  if (!response.ok) throw new Error(await response.text());
  return response;
}

/** @type {() => Promise<Agent>} */
export const agent = async () => (await post('agent', null)).json();

/** @type {(schema: string) => Promise<{members: any[], rules: string[], values: unknown[]}>} */
export const members = async (schema) => (await post('members', schema)).json();

/** @type {(order: Order) => Promise<Verdict>} */
export const check = async (order) => (await post('check', order)).json();

/**
 * Makes a call, and gives its events as they come.
 * @param {Order} order
 * @param {AbortSignal} signal
 * @returns {AsyncGenerator<CallEvent>}
 */
export async function* send(order, signal) {
  const reader = (await post('send', order, signal)).body.pipeThrough(new TextDecoderStream()).getReader();
  let unfinished = '';
  for (let chunk = await reader.read(); !chunk.done; chunk = await reader.read()) {
    const lines = chunk.value.split('\n');
    lines[0] = unfinished + lines[0];
    unfinished = lines.pop();
    for (const line of lines) yield JSON.parse(line);
  }
}
