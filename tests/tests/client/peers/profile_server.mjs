// Usage: node profile_server.mjs SDK_FOLDER PORT
// An agent for the AdCP profile on the official A2A SDK for JavaScript. Its buys are Submitted.
import { createServer } from 'node:http';
import { createRequire } from 'node:module';
import { argv } from 'node:process';
import { text } from 'node:stream/consumers';

const [folder, port] = argv.slice(2);
const load = createRequire(`${folder}/`);
const { AgentCard, Task, TaskArtifactUpdateEvent, TaskStatusUpdateEvent } = load('@a2a-js/sdk');
const { AgentEvent, DefaultRequestHandler, InMemoryTaskStore, JsonRpcTransportHandler, ServerCallContext } =
  load('@a2a-js/sdk/server');

const PROFILE = 'https://adcontextprotocol.org/extensions/adcp/v3';
const NOW = '2031-01-01T00:00:00Z';

/** @type {Record<string, (input: Record<string, unknown>) => object>} */
const skills = {
  get_adcp_capabilities: () => ({
    status: 'completed',
    supported_protocols: ['media_buy'],
    adcp: { major_versions: [3], supported_versions: ['3.2'], idempotency: { supported: true, replay_ttl_seconds: 3600 } },
  }),
  get_products: () => ({ status: 'completed', cache_scope: 'public', products: [] }),
  create_media_buy: () => ({ status: 'submitted', task_id: 'op-7' }),
  get_task_status: (input) =>
    input.task_id === 'op-7'
      ? {
          task_id: 'op-7',
          task_type: 'create_media_buy',
          protocol: 'media-buy',
          status: 'completed',
          created_at: NOW,
          updated_at: NOW,
          result: { status: 'completed', media_buy_id: 'mb-1', confirmed_at: null, revision: 1, packages: [] },
        }
      : { adcp_error: { code: 'REFERENCE_NOT_FOUND', message: 'No such task.' } },
};

const card = {
  name: 'JavaScript profile agent',
  description: 'Speaks the AdCP profile through the official A2A SDK.',
  version: '1.0.0',
  supportedInterfaces: [{ url: `http://127.0.0.1:${port}/rpc`, protocolBinding: 'JSONRPC', protocolVersion: '1.0' }],
  capabilities: { streaming: true, extensions: [{ uri: PROFILE, required: true }] },
  defaultInputModes: ['application/json'],
  defaultOutputModes: ['application/json'],
  skills: Object.keys(skills).map((id) => ({ id, name: id, description: id, tags: ['adcp'] })),
};

/** @type {import('@a2a-js/sdk/server').AgentExecutor} */
const executor = {
  async execute({ taskId, contextId, userMessage }, bus) {
    const { skill, input } = userMessage.parts[0].content.value;
    const data = skills[skill](input);
    const ids = { taskId, contextId };
    const progress = { messageId: 'progress', role: 'ROLE_AGENT', parts: [{ data: { percentage: 50 } }] };
    /** @param {object} status */
    const update = (status) => bus.publish(AgentEvent.statusUpdate(TaskStatusUpdateEvent.fromJSON({ ...ids, status })));

    bus.publish(AgentEvent.task(Task.fromJSON({ id: taskId, contextId, status: { state: 'TASK_STATE_SUBMITTED' } })));
    update({ state: 'TASK_STATE_WORKING', message: progress });
    const artifact = { artifactId: 'result', parts: [{ data }] };
    bus.publish(AgentEvent.artifactUpdate(TaskArtifactUpdateEvent.fromJSON({ ...ids, artifact, lastChunk: true })));
    update({ state: 'adcp_error' in data ? 'TASK_STATE_FAILED' : 'TASK_STATE_COMPLETED' });
    bus.finished();
  },
  async cancelTask() {},
};

const handler = new DefaultRequestHandler(AgentCard.fromJSON(card), new InMemoryTaskStore(), executor);
const transport = new JsonRpcTransportHandler(handler);

createServer(async (request, response) => {
  response.setHeader('content-type', 'application/json');
  if (request.method === 'GET') {
    response.end(JSON.stringify(AgentCard.toJSON(await handler.getAgentCard())));
    return;
  }
  const context = new ServerCallContext({
    requestedVersion: request.headers['a2a-version'],
    requestedExtensions: request.headers['a2a-extensions']?.split(',').map((uri) => uri.trim()),
  });
  const answer = await transport.handle(await text(request), context);
  if (!(Symbol.asyncIterator in answer)) {
    response.end(JSON.stringify(answer));
    return;
  }
  response.setHeader('content-type', 'text/event-stream');
  for await (const event of answer) response.write(`data: ${JSON.stringify(event)}\n\n`);
  response.end();
}).listen(Number(port), '127.0.0.1');
