// Usage: node mcp_seller.mjs FOLDER PORT
// A seller on AdCP's TypeScript SDK that serves MCP alone. FOLDER has the SDK and product.json.
import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';

const [folder, port] = process.argv.slice(2);
const require = createRequire(`${folder}/`);
const { InMemoryStateStore, serve } = require('@adcp/sdk/server');
const { createAdcpServer } = require('@adcp/sdk/server/legacy/v5');

const products = [JSON.parse(readFileSync(`${folder}/product.json`, 'utf8'))];
const stateStore = new InMemoryStateStore();
const seller = () =>
  createAdcpServer({
    name: 'typescript-seller',
    version: '1.0.0',
    stateStore,
    validation: { requests: 'strict', responses: 'strict' },
    mediaBuy: { getProducts: async () => ({ products, cache_scope: 'public' }) },
  });
serve(seller, { port: Number(port) });
