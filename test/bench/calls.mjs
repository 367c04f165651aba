import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { build } from 'esbuild';
import { independent, inPlannedSandbox, runPlan } from './plans.mjs';
import { PROJECT } from './sandbox.mjs';

export async function callRows() {
  const workload = independent(6, 3);
  const calls = await inPlannedSandbox(workload, {}, async (sandbox) => {
    await runPlan(sandbox, workload);
    return sandbox.calls();
  });
  const tally = [...new Set(calls)].sort().map((role) => `${calls.filter((each) => each === role).length} ${role}`);
  const target = '1 final-reviewer, 6 implementer, 6 reviewer';
  return [
    { work: 'Model calls for 6 clean tasks', measured: tally.join(', '), target, met: tally.join(', ') === target },
  ];
}

/** The tests' own real Claude Code and mock API, which are TypeScript. */
async function loadRealClaude() {
  execFileSync(process.execPath, ['test/tools/packages.mjs', 'test/tools'], { cwd: PROJECT, stdio: ['ignore', 2, 2] });
  const [source, outfile] = ['support/real-claude.ts', 'output/real-claude.mjs'].map((path) =>
    join(PROJECT, 'test', path),
  );
  await build({ entryPoints: [source], outfile, bundle: true, platform: 'node', format: 'esm' });
  return import(pathToFileURL(outfile).href);
}

/** What the API caches: the tools, and the system blocks that are marked for it. */
function prefixOf({ tools, system }) {
  return JSON.stringify([tools, system.filter((block) => block.cache_control)]);
}

export async function prefixRows() {
  const { startRealClaude, write, reply } = await loadRealClaude();
  const writes = ({ tools }) => tools.some(({ name }) => name === 'Write');
  const claude = await startRealClaude((request) => {
    if (!writes(request)) return reply({ spec: 'met', summary: 'The work is there.', findings: [] });
    if (request.messages.some(({ role }) => role === 'assistant'))
      return reply({ status: 'DONE', summary: 'Wrote it.' });
    const [path] = /src\/T\d+\.txt(?= holds)/.exec(JSON.stringify(request.messages));
    return write(path, 'Written.\n');
  });
  try {
    const workload = independent(3, 3);
    await inPlannedSandbox(workload, {}, (sandbox) =>
      runPlan(sandbox, workload, { ...claude.env, HOME: sandbox.home, MUSTER_AGENT_COMMAND: claude.command }),
    );
    const kinds = [claude.requests.filter(writes), claude.requests.filter((request) => !writes(request))];
    const prefixes = kinds.map((requests) => new Set(requests.map(prefixOf)).size);
    const measured = ['implementers', 'reviewers'].map((kind, index) => {
      return `${kind}: ${prefixes[index]} in ${kinds[index].length} requests`;
    });
    return [
      {
        work: "Cached prefixes in the real Claude Code's requests, for 3 tasks",
        measured: measured.join('; '),
        target: '1 for each kind of agent',
        met: prefixes.every((count) => count === 1),
      },
    ];
  } finally {
    await claude.close();
  }
}
