// Buys a guaranteed product with the official TypeScript client, and waits for the approval.
// Usage: node buy.mjs URL a2a|mcp TOKEN
import { randomUUID } from 'node:crypto';
import process from 'node:process';

import { ADCPMultiAgentClient } from '@adcp/sdk';

const [url, protocol, token] = process.argv.slice(2);
const seller = new ADCPMultiAgentClient(
  [{ id: 'seller', name: 'seller', agent_uri: url, protocol, auth_token: token }],
  { wireAdcpVersion: '3.2' },
).agent('seller');

const listing = await seller.getProducts({ buying_mode: 'wholesale' });
const product = listing.data.products.find((one) => one.delivery_type === 'guaranteed');

/**
 * @param {number} budget
 * @returns {Promise<object>} the client's result
 */
function buy(budget) {
  const brand = { domain: 'acme.example' };
  const { pricing_option_id } = product.pricing_options[0];
  return seller.createMediaBuy({
    idempotency_key: randomUUID(),
    account: { brand, operator: brand.domain },
    brand,
    start_time: 'asap',
    end_time: '2099-01-01T00:00:00Z',
    packages: [{ product_id: product.product_id, pricing_option_id, budget }],
  });
}

const submitted = await buy(50_000);
const approved = await submitted.submitted.waitForCompletion(50);
const report = {
  first: submitted.status,
  last: approved.status,
  bought: typeof approved.data.media_buy_id === 'string',
  too_small: (await buy(1)).adcpError?.code,
  too_large: (await buy(2_000_000)).status,
};
process.stdout.write(`${JSON.stringify(report)}\n`, () => process.exit(0));
