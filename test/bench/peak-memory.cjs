// Loaded through NODE_OPTIONS into each Node process of a run. Notes the most memory that the process ever held.
const { appendFileSync } = require('node:fs');
const { basename } = require('node:path');

process.on('exit', () => {
  appendFileSync(process.env.BENCH_MEMORY, `${basename(process.argv[1])} ${process.resourceUsage().maxRSS}\n`);
});
