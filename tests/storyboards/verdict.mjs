// Holds the failures of a run to the list of known ones.

/**
 * @typedef {object} Failure
 * @property {string} step
 * @property {string} message
 *
 * @typedef {object} Outcome What came of one storyboard.
 * @property {string} storyboard
 * @property {string[]} passed The ids of its steps.
 * @property {Failure[]} failed
 * @property {{step: string, reason: string}[]} skipped
 *
 * @typedef {object} Known An entry of `known-failures.json`.
 * @property {string} storyboard
 * @property {string[]} steps
 * @property {string} says A part of the runner's message, so that another fault of the same step is noticed.
 * @property {string} [only] The protocol, if the steps pass over the other.
 * @property {'runner' | 'unclaimed feature'} cause
 * @property {string} evidence
 * @property {Correction} [correction] With it, no step may fail through the runner's fault.
 *
 * @typedef {object} Correction A storyboard has at most one.
 * @property {Record<string, string>} [replace] Texts in the storyboard's JSON, and what they should be.
 * @property {object} [fixtures] What the storyboard should seed.
 * @property {object[]} [catalog] The seller's products, in place of its own.
 */

/**
 * One line for each failure that isn't listed, and for each listed one that didn't happen.
 * @param {Outcome} outcome
 * @param {Known[]} known The entries for its storyboard.
 * @returns {string[]}
 */
export function surprises({ storyboard, failed }, known) {
  const listed = known.flatMap(({ steps, says }) => steps.map((step) => ({ step, says })));
  /** @type {(entry: {step: string, says: string}, failure: Failure) => boolean} */
  const explains = ({ step, says }, failure) => step === failure.step && failure.message.includes(says);
  return [
    ...failed
      .filter((failure) => !listed.some((entry) => explains(entry, failure)))
      .map(({ step, message }) => `${storyboard}: ${step} failed, and is not listed: ${message}`),
    ...listed
      .filter((entry) => !failed.some((failure) => explains(entry, failure)))
      .map(({ step }) => `${storyboard}: ${step} is listed, but didn't fail as the list says`),
  ];
}

/**
 * A copy of a storyboard, without its mistake.
 * @param {object} storyboard
 * @param {Correction} correction
 * @returns {object}
 */
export function corrected(storyboard, { replace = {}, fixtures }) {
  let text = JSON.stringify(storyboard);
  for (const [wrong, right] of Object.entries(replace)) text = text.replaceAll(wrong, right);
  const copy = JSON.parse(text);
  return fixtures ? { ...copy, fixtures, prerequisites: { ...copy.prerequisites, controller_seeding: true } } : copy;
}
