// Signs and verifies messages with the official AdCP SDK for TypeScript, from standard input to standard output.
// Usage: node sdk_signatures.mjs DIRECTORY_WITH_THE_SDK

import { generateKeyPairSync } from "node:crypto";
import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import process from "node:process";

/** @typedef {{ method: string, url: string, headers: Record<string, string>, body: string }} Message */
/** @typedef {{ kind: "request" | "webhook", message: Message, jwks?: { keys: object[] } }} Job */

const sdk = createRequire(join(process.argv[2], "package.json"))("@adcp/sdk/signing");

/**
 * @param {Job} job
 * @returns {Promise<string>} "verified", or the SDK's error code
 */
async function verify({ kind, message, jwks }) {
  const options = {
    jwks: new sdk.StaticJwksResolver(jwks?.keys),
    replayStore: new sdk.InMemoryReplayStore(),
    revocationStore: new sdk.InMemoryRevocationStore(),
    capability: { supported: true, covers_content_digest: "required", required_for: [] },
    adcpVersion: "3.2",
  };
  const check = kind === "request" ? sdk.verifyRequestSignature : sdk.verifyWebhookSignature;
  try {
    return (await check(message, options)).status;
  } catch (error) {
    return error.code ?? String(error);
  }
}

/**
 * Signs with a new key of each algorithm.
 * @param {Job} job
 * @returns {{ jwk: object, headers: Record<string, string> }[]}
 */
function sign({ kind, message }) {
  const pairs = [
    { alg: "ed25519", jose: "EdDSA", pair: generateKeyPairSync("ed25519") },
    { alg: "ecdsa-p256-sha256", jose: "ES256", pair: generateKeyPairSync("ec", { namedCurve: "P-256" }) },
  ];
  return pairs.map(({ alg, jose, pair }) => {
    const purpose = { kid: alg, alg: jose, use: "sig", key_ops: ["verify"], adcp_use: "request-signing" };
    const key = { keyid: alg, alg, privateKey: { ...pair.privateKey.export({ format: "jwk" }), ...purpose } };
    const { headers } =
      kind === "request"
        ? sdk.signRequest(message, key, { binaryEncoding: "rfc8941-base64" })
        : sdk.signWebhook(message, key);
    return { jwk: { ...pair.publicKey.export({ format: "jwk" }), ...purpose }, headers };
  });
}

/** @type {Job[]} Those with keys are verified, and the others signed. */
const jobs = JSON.parse(readFileSync(0, "utf8"));
const results = await Promise.all(jobs.map((job) => (job.jwks ? verify(job) : sign(job))));
process.stdout.write(JSON.stringify(results));
