import { probeAgent } from '../agents/probe';
import { findProgram } from '../agents/program';
import { DEFAULT_AGENT } from '../settings/settings';
import { definitionOf } from '../skills/agent-choice';
import { check, type SetupCheck, type Verdict } from './setup-check';
import { requireSignIn, type Surroundings } from './sign-in';
import type { Installed } from './stand-in';

/** Proves each agent that a run could start. The others that are installed are listed, and are not started. */
export async function checkAgents(
  { files, standIns, adapterAdvice }: Installed,
  around: Surroundings,
): Promise<SetupCheck[]> {
  const { agent, agents } = around.settings;
  const chosen = standIns.length > 1 ? [] : [standIns[0] ?? agent.default];
  const needed = new Set([...chosen, ...Object.values(agent.roles), ...Object.keys(agents)]);
  if (standIns.length > 0 && !Object.values(agent.roles).includes(DEFAULT_AGENT)) needed.delete(DEFAULT_AGENT);
  const names = [...new Set([DEFAULT_AGENT, ...needed, ...files.keys(), ...(adapterAdvice ? ['codex'] : [])])];

  const verdictOn = (name: string): Promise<Verdict> | Verdict => {
    if (needed.has(name) || standIns.includes(name)) return prove(name, around);
    const file = files.get(name);
    if (file) return { ok: true, detail: `At ${file}. To use it, name it in agent.default or under agent.roles.` };
    if (name !== DEFAULT_AGENT) return { ok: true, detail: 'Its adapter is missing.', advice: adapterAdvice };
    const who = chosen[0] ?? `one of ${standIns.join(', ')}`;
    return {
      ok: true,
      detail: `Claude Code was not found, so ${who} does the work. Only a legion needs Claude Code.`,
      ...(standIns.length > 1 && { advice: 'The first run asks you which, unless agent.default names one.' }),
    };
  };
  const checks = await Promise.all(names.map((name) => check(`Agent ${name}`, () => verdictOn(name))));
  // While the person can still choose, one stand-in that works is enough.
  const spare = names.map((name) => standIns.includes(name) && !needed.has(name));
  const enough = checks.some(({ ok }, index) => ok && standIns.includes(names[index] ?? ''));
  return checks.map((each, index) =>
    !each.ok && spare[index] && enough ? { ...each, ok: true, detail: 'Not ready.', advice: each.detail } : each,
  );
}

async function prove(name: string, around: Surroundings): Promise<Verdict> {
  const { root: cwd, env, settings } = around;
  const program = await findProgram(definitionOf(settings, name), { cwd, env });
  const [{ lacks }] = await Promise.all([probeAgent(program, { cwd, env }), requireSignIn(name, program, around)]);
  const lines = [`${program.version}, at ${program.command}`, ...lacks.map((ability) => `It cannot ${ability}.`)];
  return { ok: true, detail: lines.join('\n') };
}
