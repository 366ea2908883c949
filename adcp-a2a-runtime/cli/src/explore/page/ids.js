// Carries ids from the agent's answers into the examples, so that one call leads to the next.

/** The examples' stand-ins, by the member whose value replaces them. */
const STAND_INS = new Map([
  ['feed_version', 'from-list_products'],
  ['governance_context', 'from-check_governance'],
  ['terms_digest', `sha256:${'A'.repeat(43)}`],
  ['check_id', 'check-1'],
  ['list_id', 'list-1'],
  ['media_buy_id', 'media-buy-1'],
  ['proposal_id', 'proposal-1'],
  ['rights_id', 'rights-1'],
  ['session_id', 'session-1'],
  ['signal_agent_segment_id', 'segment-1'],
  ['standards_id', 'standards-1'],
  ['task_id', 'task-1'],
]);
const MAX_DEPTH = 5;

/** @type {Map<string, string>} */
const replacements = new Map();

/** @param {unknown} answer of each kind of id, its first is kept */
export function learn(answer) {
  const found = new Map();
  const search = (/** @type {any} */ value, /** @type {number} */ depth) => {
    if (typeof value !== 'object' || !value || depth > MAX_DEPTH) return;
    const note = (/** @type {string} */ old, /** @type {string} */ next) => found.has(old) || found.set(old, next);
    for (const [name, standIn] of STAND_INS) {
      if (typeof value[name] === 'string') note(JSON.stringify(standIn), JSON.stringify(value[name]));
    }
    if (value.media_buy_id && Number.isInteger(value.revision)) note('"revision": 1', `"revision": ${value.revision}`);
    for (const member of Object.values(value)) search(member, depth + 1);
  };
  search(answer, 0);
  for (const [old, next] of found) replacements.set(old, next);
}

/** @type {(example: string) => string} */
export const filledIn = (example) => [...replacements].reduce((text, [old, next]) => text.replace(old, () => next), example);
