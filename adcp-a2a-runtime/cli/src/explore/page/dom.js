// Builds the page. A string always becomes a text node, so an agent's text is never markup.

/** @typedef {Node | string | false | null | undefined | Child[]} Child */

/**
 * Makes an element.
 * @param {string} name a tag with its classes, such as `p.quiet`
 * @param {Record<string, unknown>} attributes a function is a listener for the event of that name
 * @param {...Child} children
 * @returns {any}
 */
export function make(name, attributes = {}, ...children) {
  const [tag, ...classes] = name.split('.');
  const element = document.createElement(tag);
  if (classes.length) element.classList.add(...classes);
  for (const [key, value] of Object.entries(attributes)) {
    if (typeof value === 'function') element.addEventListener(key, value);
    else if (value !== undefined) element.setAttribute(key, String(value));
  }
  fill(element, children);
  return element;
}

/**
 * Replaces an element's children.
 * @param {Element} element
 * @param {...Child} children
 */
export function fill(element, ...children) {
  const fragment = document.createDocumentFragment();
  for (const child of children.flat(Infinity)) if (child) fragment.append(child);
  element.replaceChildren(fragment);
}

/** @type {(id: string) => any} */
export const byId = (id) => document.getElementById(id);

/** @type {(label: Child, click: () => void, kind?: string) => HTMLButtonElement} */
export const button = (label, click, kind = '') => make(`button${kind}`, { type: 'button', click }, label);

/** @type {(text: string, kind?: string) => HTMLElement} */
export const chip = (text, kind = '') => make(`span.chip${kind}`, {}, text);

/**
 * An agent may send anything in place of a list.
 * @type {(value: unknown) => any[]}
 */
export const list = (value) => (Array.isArray(value) ? value.filter((item) => item !== null) : []);

/** @type {(value: unknown) => string} */
export const text = (value) => (typeof value === 'object' && value ? JSON.stringify(value) : String(value ?? ''));

/**
 * Shows the words between backticks as code.
 * @type {(sentence: string) => Child}
 */
export const prose = (sentence) => sentence.split('`').map((part, at) => (at % 2 ? make('code', {}, part) : part));

/**
 * A `details` whose content is made when it is first opened.
 * @param {Child} summary
 * @param {() => Child | Promise<Child>} content
 * @returns {HTMLDetailsElement}
 */
export function fold(summary, content) {
  const body = make('div');
  const toggle = async () => body.hasChildNodes() || fill(body, await content());
  return make('details', { toggle }, make('summary', {}, summary), body);
}

/**
 * Tabs that the arrow keys move between. Each panel is made when its tab is chosen.
 * @param {[string, () => Child][]} pages
 * @returns {HTMLElement}
 */
export function tabs(pages) {
  const panel = make('div', { role: 'tabpanel' });
  const choose = (/** @type {number} */ chosen) => {
    buttons.forEach((tab, at) => {
      tab.ariaSelected = String(at === chosen);
      tab.tabIndex = at === chosen ? 0 : -1;
    });
    panel.ariaLabel = pages[chosen][0];
    fill(panel, pages[chosen][1]());
  };
  const buttons = pages.map(([label], at) => {
    const keydown = (/** @type {KeyboardEvent} */ event) => {
      const step = { ArrowRight: 1, ArrowLeft: pages.length - 1 }[event.key];
      if (!step) return;
      choose((at + step) % pages.length);
      buttons[(at + step) % pages.length].focus();
    };
    return make('button', { type: 'button', role: 'tab', click: () => choose(at), keydown }, label);
  });
  choose(0);
  return make('div', {}, make('div', { role: 'tablist' }, buttons), panel);
}

let toastTimer = 0;

/** @param {string} message */
export function toast(message) {
  byId('toast').textContent = message;
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => fill(byId('toast')), 4000);
}

/**
 * @param {string} content
 * @param {string} done what to say afterwards
 */
export async function copy(content, done) {
  await navigator.clipboard.writeText(content);
  toast(done);
}
