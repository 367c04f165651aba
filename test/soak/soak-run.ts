import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { stopRun } from '../../src/core/control/steer';
import type { RunState } from '../../src/core/journal/state';
import { audit, wasHeard } from '../recovery/audit';
import { SCENARIOS } from '../recovery/scenarios';
import { type Sabotage, type Trial, withTrial } from '../recovery/trial';
import type { AgentCall, AgentHandler } from '../support/scripted-agent';

/** Each scenario in its turn, with about as many points as an undisturbed run of it passes. */
const TURNS = [
  ['unit', 70],
  ['goal', 330],
  ['squad', 140],
  ['scheduler', 170],
  ['council', 150],
  ['legion', 80],
  ['goal', 330],
  ['solo', 25],
] as const;

const SABOTAGES: Sabotage['how'][] = ['before', 'during', 'after', 'power-cut', 'blip', 'full'];
const MAX_SABOTAGES = 3;
const MAX_RESUMES = 20;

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

/** One of `count`, decided by the seed and the question alone, and so not by who asks first. */
function draw(seed: number, question: string, count: number) {
  return createHash('sha256').update(`${seed} ${question}`).digest().readUInt32BE() % count;
}

function isFinished({ status, members }: RunState) {
  return status === 'done' && members.every((member) => member.status === 'done');
}

/** One run with the faults that its seed gives it, resumed as often as it takes, then audited. Gives its story. */
export function soakRun(seed: number, count: (what: string, amount?: number) => void) {
  const [name, points] = TURNS[seed % TURNS.length];
  const mayHang = draw(seed, 'may hang', 3) === 0;
  const all = mayHang ? ['hang', 'hang', ...Object.keys(MISHAPS)] : Object.keys(MISHAPS).slice(0, -1);
  // A scheduler blocks a task whose agent fails, and leaves it to a person.
  const mishaps = name === 'scheduler' ? all.filter((mishap) => !FAILS_THE_CALL.includes(mishap)) : all;
  const story: string[] = [name];
  const met = new Set<string>();
  const underWay: unknown[] = [];
  let trial: Trial;

  /** A part has one mishap at most, before its work or after it. A second would rightly block its task. */
  const meddle = async (call: AgentCall, play: AgentHandler) => {
    const part = [call.role, call.subject, trial.state(call.run).spec.assignment.backlogId].join(' ').trim();
    const spared = met.has(part) || draw(seed, `${part} spared`, 3) > 0;
    met.add(part);
    if (spared) return play(call);
    if (draw(seed, `${part} works first`, 2) === 0) await play(call);
    const mishap = mishaps[draw(seed, `${part} mishap`, mishaps.length)];
    if (call.signal.aborted || trial.runner()?.pid !== call.ppid) return play(call);
    story.push(`${part}: ${mishap}`);
    count(`fault: ${mishap}`);
    underWay.push(MISHAPS[mishap](call, trial));
    if (!call.signal.aborted) await once(call.signal, 'abort');
    return '';
  };

  const config = { limits: { idleMinutes: mayHang ? 0.1 : 10 } };
  return withTrial(SCENARIOS[name], { meddle, config }, async (opened) => {
    trial = opened;
    count(`runs: ${name}`);
    for (let turn = 0; turn <= MAX_RESUMES; turn++) {
      const how = SABOTAGES[draw(seed, `how ${turn}`, SABOTAGES.length)];
      const at = 1 + draw(seed, `at ${turn}`, Math.ceil(points / (turn + 1)));
      const { state, struck } = await trial.go(turn < MAX_SABOTAGES ? { at, how } : undefined);
      await Promise.all(underWay);
      if (struck) count(`fault: runner ${how}`);
      story.push(`${struck ? `${how} ${struck}, ` : ''}${state.status}`);
      if (isFinished(state)) break;
      count('resumes');
    }
    count('agent calls', trial.calls.length);
    const unheard = trial.calls.filter((call) => call.finished && !wasHeard(trial, call));
    count('calls that failed, or whose answer never reached the disk', unheard.length);
    await audit(trial);
    return story.join('; ');
  }).catch((error) => {
    error.message = `(${story.join('; ')}) ${error.message}`;
    throw error;
  });
}
