// The first page: the agent's card and its capabilities.

import { chip, list, make, prose, tabs, text } from './dom.js';
import { block } from './json.js';

/** @typedef {import('./dom.js').Child} Child */

const ENVELOPE = ['status', 'adcp_version', 'adcp_major_version', 'context'];

/** @type {(rows: [string, Child][]) => HTMLElement} */
const facts = (rows) => make('dl', {}, rows.map(([name, value]) => [make('dt', {}, name), make('dd', {}, value)]));

/** @type {(values: unknown[]) => Child} */
const chips = (values) => (values.length ? make('span.chips', {}, values.map((value) => chip(text(value)))) : 'none');

/**
 * A row for each value in an object, named by the path to it.
 * @param {Record<string, any>} object
 * @param {string} path
 * @returns {[string, Child][]}
 */
function leaves(object, path = '') {
  return Object.entries(object).flatMap(([name, value]) => {
    if (Array.isArray(value)) return [[path + name, chips(value)]];
    if (typeof value === 'object' && value) return leaves(value, `${path}${name}.`);
    return [[path + name, value === true ? chip('yes', '.good') : value === false ? 'no' : text(value)]];
  });
}

/** @type {(card: Record<string, any>) => HTMLElement} */
function cardFacts(card) {
  const interfaces = list(card.supportedInterfaces ?? [{ ...card, protocolBinding: 'JSONRPC' }]).map((entry) =>
    make('div', {}, chip([entry.protocolBinding, entry.protocolVersion].map(text).join(' ').trim()), ' ', make('code', {}, text(entry.url))));
  const abilities = Object.entries(card.capabilities ?? {}).filter(([, isOn]) => isOn === true);
  return facts([
    ['Version', text(card.version)],
    ['Interfaces', interfaces],
    ['A2A capabilities', chips(abilities.map(([name]) => name))],
    ['Security', chips(Object.keys(card.securitySchemes ?? {}))],
  ]);
}

/**
 * The plain members come first, and then a table for each member that is an object.
 * @param {Record<string, any>} capabilities
 * @returns {Child}
 */
function capabilityFacts(capabilities) {
  const members = Object.entries(capabilities).filter(([name]) => !ENVELOPE.includes(name));
  const isGroup = (/** @type {[string, unknown]} */ [, value]) => typeof value === 'object' && value && !Array.isArray(value);
  return [
    facts(leaves(Object.fromEntries(members.filter((member) => !isGroup(member))))),
    members.filter(isGroup).map(([name, group]) => [make('h3', {}, name), facts(leaves(group))]),
  ];
}

/**
 * @param {import('./api.js').Agent} agent
 * @returns {HTMLElement}
 */
export function agentPage({ card, capabilities, capability_issues, skills }) {
  const section = (/** @type {string} */ title, /** @type {Child[]} */ ...content) =>
    make('section', { 'aria-label': title }, make('div.bar', {}, make('h2', {}, title)), content);
  const first = skills.find((skill) => skill.id === 'get_products') ?? skills.find((skill) => !skill.changes_data);
  return make('div.agent', {},
    make('div.title', {},
      make('h1', { tabindex: -1 }, text(card.name)),
      make('p.quiet', {}, prose(text(card.description))),
      first && make('p', {}, 'Pick a skill to try it, or start with ', make('a', { href: `#${encodeURIComponent(first.id)}` }, first.id), '.')),
    section('Card', tabs([['Summary', () => cardFacts(card)], ['JSON', () => block(JSON.stringify(card))]])),
    section('Capabilities',
      capability_issues.length > 0 && make('div.notice.warning', {}, capability_issues.map((issue) => make('p', {}, issue))),
      capabilities && tabs([
        ['Summary', () => capabilityFacts(capabilities)],
        ['JSON', () => block(JSON.stringify(capabilities))],
      ])));
}
