// Drives the explorer's page against example-seller. Usage: node page.mjs EXAMPLE-SELLER ADCP-A2A
/* global document, window */

import assert from 'node:assert/strict';
import { execFileSync, spawn } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { createInterface } from 'node:readline';

// Unlike `import`, `require` looks under NODE_PATH.
const { chromium } = createRequire(import.meta.url)('playwright-core');
const [sellerProgram, commandLine] = process.argv.slice(2);
const TOKEN = 'a-token-for-the-page';
const MARKUP = '<img src=x onerror="window.wasRun=true"><b>Bold</b> banners';

/** @type {(id: string, name: string, delivery: string, price: number) => object} */
const product = (id, name, delivery, price) => ({
  product_id: id,
  name,
  description: 'Display for sports and outdoor fans.',
  delivery_type: delivery,
  publisher_properties: [{ selection_type: 'all', publisher_domain: 'harbormedia.example' }],
  format_options: [{ format_kind: 'image', params: { width: 300, height: 250 } }],
  pricing_options: [{ pricing_model: 'cpm', pricing_option_id: 'usd', currency: 'USD', fixed_price: price }],
  reporting_capabilities: {
    available_reporting_frequencies: ['daily'],
    expected_delay_minutes: 60,
    timezone: 'UTC',
    supports_webhooks: false,
    available_metrics: ['impressions'],
    date_range_support: 'date_range',
  },
});

/**
 * Starts a program, which ends with this one, and gives the first URL that it prints.
 * @param {string} program
 * @param {string[]} args
 * @param {'stdout' | 'stderr'} stream
 * @returns {Promise<string>}
 */
function start(program, args, stream) {
  const child = spawn(program, args);
  process.on('exit', () => child.kill());
  return new Promise((resolve, reject) => {
    createInterface(child[stream]).on('line', (line) => line.includes('http://') && resolve(line.match(/http:\S+/)[0]));
    child.on('exit', () => reject(new Error(`${program} has ended`)));
  });
}

writeFileSync('catalog.json', JSON.stringify([product('open', MARKUP, 'non_guaranteed', 8), product('reserved', 'Front page', 'guaranteed', 32.5)]));
const sellerFlags = ['--listen', '127.0.0.1:0', '--token', `buyer=${TOKEN}`, '--catalog', 'catalog.json', '--approval-delay', '2'];
const seller = await start(sellerProgram, sellerFlags, 'stderr');
const url = await start(commandLine, ['explore', seller, '--no-open', '--token', TOKEN], 'stdout');

const browser = await chromium.launch({ executablePath: execFileSync('which', ['chromium']).toString().trim() });
const page = await browser.newPage({ locale: 'en-US', viewport: { width: 1280, height: 800 }, permissions: ['clipboard-read', 'clipboard-write'] });
page.setDefaultTimeout(60_000);
const [faults, orders] = [[], []];
page.on('pageerror', (error) => faults.push(error.message));
page.on('console', (message) => message.type() === 'error' && faults.push(message.text()));
page.on('request', (request) => {
  if (!request.url().startsWith(url)) faults.push(`fetched ${request.url()}`);
  if (request.url().endsWith('/send')) orders.push(request.postDataJSON());
});

const editor = page.getByRole('textbox', { name: 'Request' });
const result = page.getByRole('region', { name: 'Answer' });
/** @type {(name: string | RegExp) => Promise<void>} */
const press = (name) => page.getByRole('button', { name, exact: true }).click();
/** @type {(status: string) => Promise<void>} */
const reaches = (status) => result.getByRole('status').getByText(status).waitFor();
/** @type {(name: string) => Promise<void>} */
const isAt = (name) => page.getByRole('heading', { name, exact: true }).waitFor();
/** @type {(skill: string) => Promise<void>} */
const goTo = (skill) => page.getByRole('navigation').getByRole('link', { name: skill, exact: true }).click().then(() => isAt(skill));
/** @type {() => Promise<any>} */
const answer = async () => JSON.parse(await result.locator('pre').innerText());

/**
 * Presses a button that sends a change, confirms it, and waits for that call's status.
 * @param {string} name
 * @param {string} status
 */
async function confirm(name, status) {
  await press(name);
  await Promise.all([page.waitForRequest(/\/send$/), press('Send it')]);
  await reaches(status);
}

console.log('the card and the capabilities');
await page.goto(url);
await isAt('Harbor Media');
assert.match(await page.getByRole('region', { name: 'Capabilities' }).innerText(), /supported_protocols\s+media_buy/);

console.log('a call by the keyboard alone');
await page.keyboard.press('/');
await page.keyboard.type('get prod');
await page.keyboard.press('Enter');
await isAt('get_products');
await page.keyboard.press('Control+Enter');
await reaches('Completed');
assert.match(await result.locator('.took').innerText(), /^[\d.]+ m?s$/);

console.log('products as cards, with markup as text');
const card = page.getByRole('article').first();
assert.equal(await card.getByRole('heading').innerText(), MARKUP);
assert.match(await card.innerText(), /image 300×250[^]*\$8 CPM/);
assert.equal(await page.locator('main img, main b').count(), 0);

console.log('the raw exchange');
await result.getByRole('tab', { name: 'Products' }).focus();
await page.keyboard.press('ArrowRight');
await page.keyboard.press('ArrowRight');
await result.getByText('authorization: [hidden]').waitFor();
assert.ok(!(await page.content()).includes(TOKEN));

console.log('members, and errors beside the line');
await page.locator('.members summary').filter({ hasText: /^brand/ }).first().click();
await page.locator('.members .members code').getByText('domain', { exact: true }).first().waitFor();
await editor.fill('{\n  "brief": "sports",\n  "buying_mode": "breif"\n}');
assert.match(await page.locator('.line:nth-child(3).error .note').textContent(), /^must be .*brief/);
await page.keyboard.press('Control+Enter');
await page.getByText('Not sent, because of the error in line 3.').waitFor();
assert.equal(orders.length, 1);

console.log('large integers, and copies');
await editor.fill('{"buying_mode": "wholesale", "context": {"n": 9007199254740993}}');
await press('Format');
await Promise.all([page.waitForRequest(/\/send$/), press('Send')]);
await result.getByRole('tab', { name: 'JSON' }).click();
assert.match(await result.locator('pre').innerText(), /"n": 9007199254740993/);
for (const [form, toast, pattern] of [['Rust', 'Copied as Rust', /adcp!\(GetProductsRequest/], ['curl', 'ADCP_ variables', /Bearer \$ADCP_TOKEN/]]) {
  await press(`Copy as ${form}`);
  await page.getByText(toast).waitFor();
  assert.match(await page.evaluate(() => navigator.clipboard.readText()), pattern);
}

console.log('a buy from a card, which asks first');
await result.getByRole('tab', { name: 'Products' }).click();
await press(/^Buy <img/);
await isAt('create_media_buy');
assert.equal(JSON.parse(await editor.inputValue()).packages[0].product_id, 'open');
await press('Send');
await page.getByRole('dialog').waitFor();
await page.keyboard.press('Escape');
await page.getByRole('dialog').waitFor({ state: 'hidden' });
assert.equal(orders.length, 2);
await confirm('Send', 'Completed');
const first = await answer();

console.log('a retry keeps its key, and a new call gets another');
await confirm('Retry', 'Completed');
assert.equal((await answer()).media_buy_id, first.media_buy_id);
await confirm('Send', 'Completed');
assert.notEqual((await answer()).media_buy_id, first.media_buy_id);

console.log('a request for input');
const small = await editor.inputValue();
await editor.fill(small.replace('"budget": 1000', '"budget": 2000000'));
await confirm('Send', 'Input required');
assert.match(await result.innerText(), /needs a signed insertion order/);
await editor.fill(small);
await confirm('Send answer', 'Completed');
assert.ok(orders.at(-1).continues);
const latest = await answer();

console.log('the next example has the id of that buy');
await goTo('update_media_buy');
assert.equal(JSON.parse(await editor.inputValue()).media_buy_id, latest.media_buy_id);

console.log('submitted work is polled, and sending again while in doubt is a retry');
await goTo('get_products');
await press(/^Buy Front page/);
await isAt('create_media_buy');
await page.route(/\/send$/, (route) => route.fulfill({ body: '' }), { times: 1 });
await confirm('Send', 'Failed');
const unreached = { event: 'failed', message: 'could not connect', may_have_run: false };
await page.route(/\/send$/, (route) => route.fulfill({ body: `${JSON.stringify(unreached)}\n` }), { times: 1 });
await confirm('Send', 'Failed');
await confirm('Send', 'Completed');
assert.equal(new Set(orders.slice(-3).map((order) => order.key)).size, 1);
assert.equal((await answer()).packages[0].product_id, 'reserved');
await result.getByRole('tab', { name: 'Progress' }).click();
assert.match(await result.innerText(), /submitted as \S+/);

console.log('a narrow window');
await page.setViewportSize({ width: 340, height: 700 });
for (const skill of ['get_products', 'create_media_buy']) {
  await press('Skills');
  await goTo(skill);
  const overflows = () => [document.documentElement, document.querySelector('main')].some((it) => it.scrollWidth > it.clientWidth);
  assert.equal(await page.evaluate(overflows), false);
}

assert.equal(await page.evaluate(() => window.wasRun), undefined);
assert.deepEqual(faults, []);
await browser.close();
console.log('all steps passed');
process.exit();
