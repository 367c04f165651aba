import type { Tokens } from '../agents/driver';
import { noTokens } from '../journal/fold';
import type { Call, RunState } from '../journal/state';
import { dollars } from '../wording';

/** This is what a group of calls has cost. */
export interface Spend {
  calls: number;
  /** This many finished calls reported no cost, so `costUsd` is too low. */
  unpriced: number;
  costUsd: number;
  tokens: Tokens;
}

export type NamedSpend = Spend & { name: string };

export interface Costs extends Spend {
  byRole: NamedSpend[];
  /** The name is a task's or member's id, or is empty for work on the run as a whole. */
  byTask: NamedSpend[];
  byModel: NamedSpend[];
}

type Spender = Pick<Call, 'costUsd' | 'tokens'> & { status: string };

/** Adds up a run's calls, and those of the runs that it has scheduled. Each list starts with its dearest entry. */
export function costsOf(run: RunState, runOf: (id: string) => RunState | undefined = () => undefined): Costs {
  const entries = [
    ...run.calls.map((call) => entryOf(call, call.subject)),
    ...run.queue.flatMap(
      (queued) =>
        runOf(queued.run)?.calls.map((call) => entryOf(call, queued.task)) ?? {
          spender: queued,
          role: 'unknown',
          task: queued.task,
          model: 'unknown',
        },
    ),
  ];
  const by = (key: 'role' | 'task' | 'model'): NamedSpend[] =>
    [...new Set(entries.map((entry) => entry[key]))]
      .map((name) => ({ name, ...sumOf(entries.flatMap((entry) => (entry[key] === name ? entry.spender : []))) }))
      .sort((a, b) => b.costUsd - a.costUsd);
  return {
    ...sumOf(entries.map(({ spender }) => spender)),
    byRole: by('role'),
    byTask: by('task'),
    byModel: by('model'),
  };
}

/** Names the model that a call asked for. An agent that was asked for none chose its own. */
export function modelOf({ agent, model }: Pick<Call, 'agent' | 'model'>): string {
  return `${agent}/${model ?? 'default'}`;
}

function entryOf(call: Call, task: string): { spender: Spender; role: string; task: string; model: string } {
  return { spender: call, role: call.role, task, model: modelOf(call) };
}

export function sumOf(spenders: Spender[]): Spend {
  const tokens = noTokens();
  for (const kind of Object.keys(tokens) as (keyof Tokens)[])
    for (const spender of spenders) tokens[kind] += spender.tokens?.[kind] ?? 0;
  return {
    calls: spenders.filter((spender) => 'role' in spender).length,
    unpriced: spenders.filter(({ status, costUsd }) => status === 'done' && costUsd === undefined).length,
    costUsd: Math.round(spenders.reduce((sum, { costUsd = 0 }) => sum + costUsd, 0) * 1e6) / 1e6,
    tokens,
  };
}

/** Words an amount, and says so if some calls reported none. */
export function amountOf({ costUsd, unpriced }: Spend): string {
  return unpriced === 0 ? dollars(costUsd) : costUsd > 0 ? `≥ ${dollars(costUsd)}` : 'Not reported';
}
