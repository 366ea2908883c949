// Usage: node lifecycle.mjs URL TOKEN
// Takes the official JavaScript SDK through a Task's lifecycle on both bindings, and prints what it saw.
import { randomUUID } from 'node:crypto';
import process from 'node:process';
import { isDeepStrictEqual } from 'node:util';
import { CancelTaskRequest, GetTaskRequest, ListTasksRequest, SendMessageRequest, TaskState } from '@a2a-js/sdk';
import { ClientFactory, JsonRpcTransportFactory, RestTransportFactory } from '@a2a-js/sdk/client';

const PROFILE = 'https://adcontextprotocol.org/extensions/adcp/v3';
const BRIEF = { buying_mode: 'brief', brief: 'Sports video', pagination: { max_results: 5 } };
const [url, token] = process.argv.slice(2);
const options = { serviceParameters: { 'A2A-Extensions': PROFILE, Authorization: `Bearer ${token}` } };

/** @returns {object} */
function buyThatNeedsApproval() {
  return {
    idempotency_key: randomUUID(),
    account: { brand: { domain: 'acme.example' }, operator: 'acme.example' },
    brand: { domain: 'acme.example' },
    start_time: 'asap',
    end_time: '2099-01-01T00:00:00Z',
    packages: [{ product_id: 'harbor_display_standard', pricing_option_id: 'cpm_usd', budget: 2_000_000 }],
  };
}

/**
 * @param {import('@a2a-js/sdk/client').TransportFactory} transport
 * @returns {Promise<object>}
 */
async function lifecycle(transport) {
  const client = await new ClientFactory({ transports: [transport] }).createFromUrl(url);
  const contextId = randomUUID();
  /** @type {(skill: string, input: object) => SendMessageRequest} */
  const request = (skill, input) =>
    SendMessageRequest.fromJSON({
      message: { messageId: randomUUID(), contextId, role: 'ROLE_USER', parts: [{ data: { skill, input } }] },
    });

  const sent = await client.sendMessage(request('get_products', BRIEF), options);
  /** @type {string[]} */
  const kinds = [];
  for await (const event of client.sendMessageStream(request('get_products', BRIEF), options)) {
    kinds.push(event.payload.$case);
  }
  const read = await client.getTask(GetTaskRequest.fromJSON({ id: sent.id }), options);
  const paused = await client.sendMessage(request('create_media_buy', buyThatNeedsApproval()), options);
  const listed = await client.listTasks(ListTasksRequest.fromJSON({ contextId }), options);
  const cancel = () => client.cancelTask(CancelTaskRequest.fromJSON({ id: paused.id }), options);
  return {
    sent: TaskState[sent.status.state],
    has_products: sent.artifacts[0].parts[0].content.value.products.length > 0,
    streamed: kinds.filter((kind, index) => kind !== kinds[index - 1]),
    read_back: isDeepStrictEqual(read, sent),
    paused: TaskState[paused.status.state],
    listed: listed.tasks.length,
    cancelled: TaskState[(await cancel()).status.state],
    cancelled_again: await cancel().catch((error) => error.name),
  };
}

const seen = {
  JSONRPC: await lifecycle(new JsonRpcTransportFactory()),
  'HTTP+JSON': await lifecycle(new RestTransportFactory()),
};
process.stdout.write(`${JSON.stringify(seen)}\n`);
