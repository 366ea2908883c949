// Runs AdCP's official storyboards, each against a fresh `example-seller`, and compares the
// failures with `known-failures.json`. docs/conformance.md has the command.
//
// The runner is used as a library, because each start of its command takes seconds.

import { readFileSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { resolve } from 'node:path';
import { parseArgs } from 'node:util';

import { TOKEN, withFreshSeller } from './seller.mjs';
import { corrected, surprises } from './verdict.mjs';

const USAGE = 'usage: ADCP_PEERS=DIR node run.mjs [--protocol mcp|a2a] [--report FILE] SELLER [STORYBOARD...]';
const PATHS = { mcp: '/mcp', a2a: '/compat' };
/** The storyboards are those of a beta of this release. */
const RELEASE = '3.2';
/** A capability that is dropped turns its steps into skips, which would otherwise go unseen. */
const LEAST_PASSED = 450;

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: { protocol: { type: 'string', default: 'mcp' }, report: { type: 'string' } },
});
const { protocol } = values;
const [seller, ...names] = positionals;
if (!seller || !process.env.ADCP_PEERS || !Object.hasOwn(PATHS, protocol)) {
  console.error(USAGE);
  process.exit(2);
}
const peers = resolve(process.env.ADCP_PEERS);
const runner = createRequire(`${peers}/adcp/`)('@adcp/sdk/testing');
runner.setAgentTesterLogger({ info() {}, error() {}, warn() {}, debug() {} });

/** What `adcp storyboard run` makes of the flags in docs/compliance.md, and of a test kit. */
const options = {
  protocol,
  auth: { type: 'bearer', token: TOKEN },
  // Some steps take their credentials from here, and not from `auth`.
  test_kit: { auth: { api_key: TOKEN, probe_task: 'list_creatives' } },
  allow_http: true,
  sandbox: true,
  webhook_receiver: { mode: 'loopback_mock' },
  contracts: ['webhook_receiver_runner'],
  complianceDir: `${peers}/compliance`,
  hostedStableLineAlias: RELEASE,
};

/** @type {<T>(work: (url: string) => Promise<T>, catalog?: object[]) => Promise<T>} */
const onFreshSeller = (work, catalog) =>
  withFreshSeller(resolve(seller), catalog, (url) => work(url + PATHS[protocol]));

/**
 * The storyboards that are named, or else all that the seller's capabilities select, each after
 * the scenarios that it requires.
 * @param {object} profile
 * @returns {object[]}
 */
function select(profile) {
  const all = new Map(runner.listAllComplianceStoryboards(options).map((it) => [it.id, it]));
  /** @type {(id: string) => object} */
  const find = (id) => {
    if (!all.has(id)) throw new Error(`there is no storyboard ${id}`);
    return all.get(id);
  };
  const capabilities = {
    supported_protocols: profile.supported_protocols,
    specialisms: profile.specialisms,
    major_versions: profile.adcp_major_versions,
    supported_versions: profile.adcp_supported_versions,
  };
  const chosen = names.length
    ? names.map(find)
    : runner.resolveStoryboardsForCapabilities(capabilities, options).storyboards;
  return [...new Set(chosen.flatMap((it) => [...(it.requires_scenarios ?? []), it.id]))].map(find);
}

/**
 * @param {object} result The runner's `StoryboardResult`.
 * @returns {import('./verdict.mjs').Outcome}
 */
function outcomeOf(result) {
  const steps = result.phases.flatMap((phase) => phase.steps);
  const ran = steps.filter((step) => !step.skipped);
  const failed = ran
    .filter((step) => !step.passed)
    .map((step) => {
      const checks = step.validations.filter((it) => !it.passed).map((it) => it.error ?? it.description);
      return { step: step.step_id, message: [step.error ?? [], checks].flat().join('; ') };
    });
  // An invariant can break where no step fails.
  const broken = (result.assertions ?? [])
    .filter((it) => !it.passed && !failed.some(({ step }) => step === it.step_id))
    .map((it) => ({ step: it.assertion_id, message: it.error ?? it.description }));
  return {
    storyboard: result.storyboard_id,
    passed: ran.filter((step) => step.passed).map((step) => step.step_id),
    failed: [...failed, ...broken],
    skipped: steps.filter((step) => step.skipped).map((step) => ({ step: step.step_id, reason: step.skip_reason })),
  };
}

/** @type {(outcomes: import('./verdict.mjs').Outcome[], kind: 'passed' | 'failed' | 'skipped') => number} */
const count = (outcomes, kind) => outcomes.flatMap((it) => it[kind]).length;
/** @type {(outcomes: import('./verdict.mjs').Outcome[]) => string} */
const tally = (outcomes) => ['passed', 'failed', 'skipped'].map((it) => `${count(outcomes, it)} ${it}`).join(', ');

/** @type {import('./verdict.mjs').Known[]} */
const known = JSON.parse(readFileSync(new URL('known-failures.json', import.meta.url), 'utf8')).filter(
  (entry) => (entry.only ?? protocol) === protocol,
);
const { agent_profile: profile } = await onFreshSeller((url) =>
  runner.comply(url, { ...options, storyboards: ['capability-discovery'] }),
);
const negotiated = { ...options, profile, wireAdcpVersion: RELEASE, _serverAdcpVersion: RELEASE };

/** @type {(storyboard: object, catalog?: object[]) => Promise<object>} */
const run = (storyboard, catalog) => onFreshSeller((url) => runner.runStoryboard(url, storyboard, negotiated), catalog);

const [results, outcomes, proofs, faults] = [[], [], [], []];
for (const storyboard of select(profile)) {
  results.push(await run(storyboard));
  const outcome = outcomeOf(results.at(-1));
  outcomes.push(outcome);
  console.log(`${storyboard.id}: ${tally([outcome])}`);
  const listed = known.filter((entry) => entry.storyboard === storyboard.id);
  faults.push(...surprises(outcome, listed));

  // This second run is evidence for the list, and its steps aren't counted.
  const correction = listed.find((entry) => entry.correction)?.correction;
  if (correction) {
    results.push(await run(corrected(storyboard, correction), correction.catalog));
    const proof = outcomeOf(results.at(-1));
    proofs.push(proof);
    console.log(`  with its mistake corrected: ${tally([proof])}`);
    const left = listed.filter((entry) => entry.cause !== 'runner');
    faults.push(...surprises(proof, left).map((fault) => `even when corrected, ${fault}`));
  }
}
console.log(`${outcomes.length} storyboards over ${protocol}: ${tally(outcomes)}`);
if (values.report) writeFileSync(values.report, JSON.stringify({ outcomes, proofs, results }));

if (!names.length) {
  const absent = known.filter((entry) => !outcomes.some((it) => it.storyboard === entry.storyboard));
  faults.push(...absent.map((entry) => `${entry.storyboard} is listed, but didn't run`));
  if (count(outcomes, 'passed') < LEAST_PASSED) faults.push(`fewer than ${LEAST_PASSED} steps passed`);
}
for (const fault of faults) console.error(fault);
// The runner leaves timers behind, which would keep the process alive.
process.exit(faults.length ? 1 : 0);
