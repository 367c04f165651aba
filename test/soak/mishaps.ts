import { once } from 'node:events';
import { stopRun } from '../../src/core/control/steer';
import type { Trial } from '../recovery/trial';
import type { AgentCall, AgentHandler } from '../support/scripted-agent';
import type { Dice } from './dice';

/** The call is never answered: each of these throws, or returns once the agent has been cut off. */
const MISHAPS: Record<string, (call: AgentCall, trial: Trial) => unknown> = {
  'agent killed': (call) => process.kill(call.pid, 'SIGKILL'),
  'runner killed mid-call': (call) => process.kill(call.ppid, 'SIGKILL'),
  stopped: (call, trial) => stopRun(trial.project, call.run),
  'API error': (call) => call.fail({ error: 'invalid_request', status: 400 }),
  outage: (call) => call.fail({ status: 500 }),
  'usage limit': (call) => call.fail({ error: 'rate_limit', status: 429, resetsAt: Date.now() + 100 }),
  'signed out': (call) => call.fail({ error: 'authentication_failed', status: 401 }),
  hang: () => {},
};

const FAILS_THE_CALL = ['agent killed', 'API error', 'hang'];

/** What befalls one run's agents. A scheduler blocks a task whose call fails, so there no call may fail. */
export function mishapsOf(dice: Dice, mayFail: boolean, tell: (mishap: string, part: string) => void) {
  const mayHang = mayFail && dice.oneIn('may hang', 3);
  const all = mayHang ? ['hang', 'hang', ...Object.keys(MISHAPS)] : Object.keys(MISHAPS).slice(0, -1);
  const mishaps = mayFail ? all : all.filter((mishap) => !FAILS_THE_CALL.includes(mishap));
  const met = new Set<string>();
  const underWay: unknown[] = [];

  /** A part has one mishap at most, before its work or after it. A second would rightly block its task. */
  const meddle = async (trial: Trial, call: AgentCall, play: AgentHandler) => {
    const part = [call.role, call.subject, trial.state(call.run).spec.assignment.backlogId].filter(Boolean).join(' ');
    const spared = met.has(part) || !dice.oneIn(`${part} spared`, 3);
    met.add(part);
    if (spared) return play(call);
    if (dice.oneIn(`${part} works first`, 2)) await play(call);
    const mishap = dice.pick(`${part} mishap`, mishaps);
    if (call.signal.aborted || trial.runner(call.run)?.pid !== call.ppid) return play(call);
    tell(mishap, part);
    underWay.push(MISHAPS[mishap](call, trial));
    if (!call.signal.aborted) await once(call.signal, 'abort');
    return '';
  };
  return { meddle, idleMinutes: mayHang ? 0.1 : 10, over: () => Promise.all(underWay) };
}
