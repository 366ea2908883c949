// Buys with the official TypeScript client, and has it verify and parse the task's webhook.
// Usage: node sdk_webhooks.mjs URL, beside key.pem and cert.pem for localhost.
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import http from 'node:http';
import https from 'node:https';
import process from 'node:process';
import { buffer } from 'node:stream/consumers';

import { SingleAgentClient } from '@adcp/sdk';

const PUBLIC_URL = 'https://localhost:4443';
const RECEIVER = 'http://127.0.0.1:4002';

// The client blocks this process for seconds, in which an idle connection must not time out.
const tls = { key: readFileSync('key.pem'), cert: readFileSync('cert.pem'), keepAliveTimeout: 0 };
https
  .createServer(tls, (request, response) => {
    const { method, headers } = request;
    const relay = (answer) => answer.pipe(response.writeHead(answer.statusCode, answer.headers));
    request.pipe(http.request(process.argv[2] + request.url, { method, headers, agent: false }, relay));
  })
  .listen(4443);
const receiver = http.createServer().listen(4002, '127.0.0.1');

/**
 * @param {string} protocol
 * @param {string} url the seller's, as a buyer might write it
 * @returns {Promise<object>} what the client made of the webhook
 */
async function buy(protocol, url) {
  const seller = new SingleAgentClient(
    { id: 'seller', name: 'seller', agent_uri: url, protocol, auth_token: 'token' },
    {
      wireAdcpVersion: '3.2',
      // For all tools, the client would register its own first look at the capabilities under the same id, and fail.
      webhookUrlTemplate: { template: `${RECEIVER}/{task_type}/{operation_id}`, tools: ['create_media_buy'] },
      webhookVerification: { resolverOptions: { allowPrivateIp: true } },
    },
  );
  const listing = await seller.getProducts({ buying_mode: 'wholesale' });
  const product = listing.data.products.find((one) => one.delivery_type === 'guaranteed');
  const { pricing_option_id } = product.pricing_options[0];
  const brand = { domain: 'acme.example' };
  const arrival = once(receiver, 'request');
  const { submitted, error } = await seller.createMediaBuy({
    idempotency_key: randomUUID(),
    account: { brand, operator: brand.domain },
    brand,
    start_time: 'asap',
    end_time: '2099-01-01T00:00:00Z',
    packages: [{ product_id: product.product_id, pricing_option_id, budget: 50_000 }],
  });
  if (!submitted) throw new Error(`the buy over ${protocol} was not submitted: ${error}`);

  const [request, response] = await arrival;
  const [, taskType, operationId] = request.url.split('/');
  const parsed = await seller.verifyAndParseWebhook({
    rawBody: (await buffer(request)).toString(),
    headers: request.headers,
    requestMethod: request.method,
    requestUrl: RECEIVER + request.url,
    taskType,
    operationId,
  });
  response.end();
  if (!parsed.ok) return { code: parsed.code, message: parsed.message, cause: String(parsed.cause) };
  return {
    ok: true,
    status: parsed.metadata.status,
    same_task: parsed.metadata.taskId === submitted.taskId,
    bought: typeof parsed.result.media_buy_id === 'string',
  };
}

for (const [protocol, path] of [
  ['a2a', ''],
  ['a2a', '/'],
  ['a2a', '/compat'],
  ['mcp', '/mcp'],
]) {
  const parsed = await buy(protocol, PUBLIC_URL + path);
  process.stdout.write(`${JSON.stringify({ protocol, path, parsed })}\n`);
}
process.stdout.write('', () => process.exit(0));
