const js = require('@eslint/js');
const globals = require('globals');

const page = ['adcp-a2a-runtime/cli/src/explore/page/*.js'];

module.exports = [
  js.configs.recommended,
  { ignores: page, languageOptions: { globals: globals.node } },
  { files: page, languageOptions: { globals: globals.browser } },
];
