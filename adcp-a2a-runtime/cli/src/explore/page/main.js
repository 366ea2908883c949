// Starts the page: the list of skills, moving between their pages, and the keyboard's shortcuts.

import { agentPage } from './agent.js';
import * as api from './api.js';
import { byId, fill, make, text, toast } from './dom.js';
import { filledIn } from './ids.js';
import { purchase } from './products.js';
import { SkillPage } from './skill.js';

addEventListener('unhandledrejection', (event) => toast(event.reason.message));

const agent = await api.agent().catch((error) => {
  fill(document.querySelector('main'), make('div.notice.error', {}, error.message));
  throw error;
});
const home = agentPage(agent);
const skillNamed = (/** @type {string} */ id) => agent.skills.find((skill) => skill.id === id);
const buyingSkill = skillNamed('create_media_buy') ?? skillNamed('buy_products');
/** @type {Map<string, SkillPage>} kept, so that an edit or an open call survives a look elsewhere */
const pages = new Map();
/** @type {SkillPage | undefined} */
let current;

/** @type {(id: string) => string} */
const fragment = (id) => `#${encodeURIComponent(id)}`;

/** @type {(skill: import('./api.js').Skill) => SkillPage} */
function pageOf(skill) {
  if (!pages.has(skill.id)) pages.set(skill.id, new SkillPage(skill, buyingSkill ? buy : null));
  return pages.get(skill.id);
}

/** @type {import('./skill.js').Buy} */
function buy(search, product, price) {
  pageOf(buyingSkill).start(purchase(filledIn(buyingSkill.example), search, product, price));
  location.hash = fragment(buyingSkill.id);
}

function listSkills() {
  const wanted = byId('filter').value.trim().toLowerCase().replaceAll(' ', '_');
  const found = agent.skills.filter((skill) => skill.id.toLowerCase().includes(wanted));
  const link = (/** @type {string} */ href, /** @type {any[]} */ ...content) =>
    make('a', { href, 'aria-current': href === (location.hash || '#') ? 'page' : undefined, click: () => showMenu(false) }, content);
  const groups = [...new Set(found.map((skill) => skill.protocol))].map((protocol) => [
    make('h2', {}, protocol?.replaceAll('-', ' ') ?? 'custom'),
    found.filter((skill) => skill.protocol === protocol).map((skill) =>
      link(fragment(skill.id), make('span', { title: skill.id }, skill.id), skill.changes_data && make('span.dot', { title: 'Changes data', 'aria-hidden': true }))),
  ]);
  fill(byId('links'), !wanted && link('#', 'Card and capabilities'), groups, !found.length && make('p.quiet', {}, 'No such skill.'));
}

function showPage() {
  const skill = agent.skills.find((skill) => fragment(skill.id) === location.hash);
  current = skill && pageOf(skill);
  current?.shown();
  fill(document.querySelector('main'), current?.element ?? home);
  document.title = [skill?.id, text(agent.card.name)].filter(Boolean).join(' · ');
  byId('filter').value = '';
  listSkills();
  document.querySelector('h1').focus();
}

/** @param {boolean} isOpen only a narrow window hides the list */
function showMenu(isOpen) {
  byId('menu').ariaExpanded = String(isOpen);
  byId('skills').classList.toggle('open', isOpen);
}

/** @param {KeyboardEvent} event */
function moveInList(event) {
  const stops = [byId('filter'), ...byId('links').querySelectorAll('a')];
  const at = stops.indexOf(event.target);
  if (event.key === 'ArrowDown') stops[at + 1]?.focus();
  else if (event.key === 'ArrowUp') stops[at - 1]?.focus();
  else if (event.key === 'Enter' && at === 0) stops[1]?.click();
  else if (event.key === 'Escape') showMenu(false);
  else return;
  event.preventDefault();
}

/** @param {KeyboardEvent} event */
function shortcut(event) {
  const hasModifier = event.ctrlKey || event.metaKey;
  if (byId('confirm').open) return;
  if (event.key === 'Enter' && hasModifier) {
    current?.send();
  } else if (hasModifier ? event.key === 'k' : event.key === '/' && !event.target.matches('input, textarea')) {
    showMenu(true);
    byId('filter').focus();
  } else {
    return;
  }
  event.preventDefault();
}

fill(byId('agent-name'), text(agent.card.name));
fill(byId('agent-terms'), `${agent.protocol} · AdCP ${agent.release}`);
byId('filter').addEventListener('input', listSkills);
byId('skills').addEventListener('keydown', moveInList);
byId('menu').addEventListener('click', () => showMenu(byId('menu').ariaExpanded !== 'true'));
addEventListener('keydown', shortcut);
addEventListener('hashchange', showPage);
showPage();
