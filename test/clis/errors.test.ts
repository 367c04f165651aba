import { describe, expect, test } from 'vitest';
import { until } from '../support/project';
import { NAMES } from './real-agents';
import { projectWith } from './support';

describe.each(NAMES)('%s', (name) => {
  test.each([
    [401, 'sign-in', 'Incorrect API key provided'],
    [429, 'usage-limit', 'Rate limit reached for requests'],
    [500, 'outage', 'The server had an error while processing your request'],
  ])('HTTP %i is classed as %s, and the run waits', async (status, kind, words) => {
    // opencode passes on only the provider's words. With the others, the status must be enough.
    const error = {
      status,
      message: name === 'opencode' ? words : 'Refused by the mock',
      headers: { 'retry-after': '1' },
    };
    const p = await projectWith(name, () => error, { config: { agent: { default: name } } });
    const { output } = p.start('run', '--skill=analyze', '--task=Look');
    const ended = () => output.stdout !== '' && p.state().calls.find((call) => call.status !== 'running');
    const call = await until(ended, 'the first call to end', 590_000);
    expect(call.failure?.kind, `${JSON.stringify(call.failure)}\n${output.stdout}`).toBe(kind);
    if (kind === 'sign-in') expect(call.failure?.message).toContain(`To sign in, run "${name}`);
    await until(() => (kind === 'sign-in' ? p.state().status === 'paused' : p.state().hold), 'the run to wait');
    expect(p.api.strangers).toEqual([]);
  });
});
