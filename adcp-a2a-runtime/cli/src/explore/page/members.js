// The members of a request, with their meanings and the rules between them.

import * as api from './api.js';
import { chip, fold, make, prose } from './dom.js';

/** Rules of more characters than this start folded, so that the members stay in view. */
const LONGEST_OPEN_RULES = 300;

/**
 * @param {string} schema
 * @returns {Promise<import('./dom.js').Child>}
 */
export async function describeMembers(schema) {
  const { members, rules, values } = await api.members(schema);
  const rows = members.map((member) => {
    const head = [
      make('code', {}, member.name),
      member.is_required && chip('required', '.accent'),
      make('span.quiet', {}, member.shape),
      member.meaning && make('span.meaning', {}, prose(member.meaning)),
    ];
    return make('li', {}, member.schema ? fold(head, () => describeMembers(member.schema)) : make('div.leaf', {}, head));
  });
  const ruleBox = make('details.rules', { open: rules.join().length <= LONGEST_OPEN_RULES ? '' : undefined },
    make('summary', {}, `${rules.length} rule${rules.length > 1 ? 's' : ''} between the members`),
    make('ul', {}, rules.map((rule) => make('li', {}, prose(rule)))));
  return [
    rules.length > 0 && ruleBox,
    values.length > 0 && make('p.chips', {}, values.map((value) => chip(String(value)))),
    make('ul.members', {}, rows),
  ];
}
