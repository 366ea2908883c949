// Indents and colours JSON by its tokens, so that each number and string stays as it was written.

import { make } from './dom.js';

const TOKEN = /"[^"\\\n]*(?:\\.[^"\\\n]*)*"?|[{}[\],:]|[^\s{}[\],:"]+|\s+/g;
/** A list or an object without another inside stays on one line, if that is no longer than this. */
const LINE = 44;
/** Colours for a longer text would make the page slow. */
const MOST_COLOURED = 200_000;

/**
 * @param {string} json
 * @returns {string} the text as it is, if it isn't JSON
 */
export function indent(json) {
  try {
    JSON.parse(json);
  } catch {
    return json;
  }
  const tokens = json.match(TOKEN).filter((token) => token.trim());
  const parts = [];
  let depth = 0;
  const newLine = () => `\n${'  '.repeat(Math.min(depth, 64))}`;
  for (let at = 0; at < tokens.length; at++) {
    const token = tokens[at];
    if (token === '{' || token === '[') {
      const short = shortLine(tokens, at, depth);
      if (short) at = short.end;
      else depth++;
      parts.push(short ? short.line : token + newLine());
    } else if (token === '}' || token === ']') {
      depth--;
      parts.push(newLine() + token);
    } else {
      parts.push(token === ',' ? `,${newLine()}` : token === ':' ? ': ' : token);
    }
  }
  return parts.join('');
}

/**
 * @param {string[]} tokens
 * @param {number} start where a list or an object opens
 * @param {number} depth
 * @returns {?{line: string, end: number}}
 */
function shortLine(tokens, start, depth) {
  const longest = depth ? LINE - 2 * Math.min(depth, 8) : 1;
  let line = tokens[start];
  for (let end = start + 1; line.length <= longest; end++) {
    const token = tokens[end];
    if (token === '{' || token === '[') break;
    line += token === ',' || token === ':' ? `${token} ` : token;
    if (token === '}' || token === ']') return { line, end };
  }
  return null;
}

/**
 * @param {string} json any part of a JSON text
 * @returns {import('./dom.js').Child}
 */
export function coloured(json) {
  if (json.length > MOST_COLOURED) return json;
  return (json.match(TOKEN) ?? []).map((token, at, tokens) => {
    if (token[0] === '"') return make(tokens[at + 1] === ':' ? 'span.key' : 'span.string', {}, token);
    return /^(-?\d|true$|false$|null$)/.test(token) ? make('span.scalar', {}, token) : token;
  });
}

/** @type {(json: string) => HTMLElement} */
export const block = (json) => make('pre', { tabindex: 0 }, coloured(indent(json)));
