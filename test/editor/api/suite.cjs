// Runs inside the extension host, on code-server or on desktop VS Code.
const { join } = require('node:path');
const { Mocha } = require('mocha');

exports.run = () =>
  new Promise((resolve, reject) => {
    const mocha = new Mocha({ ui: 'tdd', timeout: 90_000, color: false, failZero: true });
    mocha.addFile(join(__dirname, 'extension.cjs'));
    mocha.run((failures) => (failures > 0 ? reject(new Error(`${failures} failed`)) : resolve()));
  });
