// Starts and stops `example-seller`, each time with an empty database.

import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createInterface } from 'node:readline';

export const TOKEN = 'runner-token-0123456789';

/**
 * Runs `work` against a seller that nobody has called yet.
 * @template T
 * @param {string} binary The absolute path of `example-seller`.
 * @param {object[] | undefined} catalog Its products, if not the built-in ones.
 * @param {(url: string) => Promise<T>} work
 * @returns {Promise<T>}
 */
export async function withFreshSeller(binary, catalog, work) {
  const cwd = await mkdtemp(join(tmpdir(), 'storyboard-'));
  const flags = ['--listen', '127.0.0.1:0', '--sandbox', '--approval-delay', '1', '--token', `runner=${TOKEN}`];
  if (catalog) {
    await writeFile(join(cwd, 'catalog.json'), JSON.stringify(catalog));
    flags.push('--catalog', 'catalog.json');
  }
  const seller = spawn(binary, flags, { cwd, stdio: ['ignore', 'pipe', 'pipe'] });
  const ended = once(seller, 'close');
  try {
    return await work(await address(seller, ended));
  } finally {
    seller.kill('SIGKILL');
    await ended;
    await rm(cwd, { recursive: true });
  }
}

/**
 * The URL that a seller announces once it is ready.
 * @param {import('node:child_process').ChildProcess} seller
 * @param {Promise<unknown>} ended
 * @returns {Promise<string>}
 */
function address(seller, ended) {
  return new Promise((resolve, reject) => {
    let log = '';
    for (const input of [seller.stdout, seller.stderr]) {
      createInterface({ input }).on('line', (line) => {
        log += `${line}\n`;
        const found = /listening on (http:\/\/[\d.:]+)/.exec(line);
        if (found) resolve(found[1]);
      });
    }
    ended.then(() => reject(new Error(`the seller didn't start:\n${log}`)), reject);
  });
}
