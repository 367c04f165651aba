// These functions read journals as plain JSON, so that the tests do not depend on the reader that they check.
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';

export function journalsIn(root: string) {
  const runs = join(root, '.git', 'muster', 'runs');
  return readdirSync(runs).map((id) => {
    const lines = readFileSync(join(runs, id, 'journal.jsonl'), 'utf8').split('\n');
    return { id, dir: join(runs, id), events: lines.slice(0, -1).map((line) => JSON.parse(line)) };
  });
}

/** Lists the calls of all runs. A call has `finished` once its answer is in the journal or in its raw stream. */
export function callsIn(root: string) {
  return journalsIn(root).flatMap(({ dir, events }) =>
    events
      .filter(({ type }) => type === 'agent.started')
      .map(({ role, subject, conversation, stream: name }, number) => {
        const stream = join(dir, 'streams', `${name}.jsonl`);
        const recorded = events.some(({ type, call, outcome }) => type === 'agent.ended' && call === number && outcome);
        const answered = existsSync(stream) && /"type":"result".*"is_error":false/.test(readFileSync(stream, 'utf8'));
        return { who: `${role} ${subject}`.trim(), conversation, stream, recorded, finished: recorded || answered };
      }),
  );
}
