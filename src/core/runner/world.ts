import { errorsIn } from '../problem';
import { estimateText, recentRuns } from '../reports/estimate';
import type { Services, World } from '../workflows/world';
import type { RunContext } from './context';
import type { Questions } from './questions';

type Context = Pick<RunContext, 'session' | 'state' | 'journal' | 'reports'>;

export function worldFor(context: Context, services: Services, questions: Questions, key: string): World {
  const { state, session, journal, reports } = context;
  return {
    ...services,
    key,
    state,
    yes: session.yes,
    canAsk: questions.canWait,
    mayBeAnswered: questions.mayDecide,
    note: (...facts) => journal.append({ type: 'facts.recorded', facts }),
    ask: (question) => questions.ask(key, question),
    askUnless: (question, isMoot) => questions.askUnless(key, question, isMoot),
    askForAWhile: (question) => questions.askForAWhile(key, question),
    pose: (question) => questions.leave(key, question),
    awaitWord: (seen) => questions.awaitWord(seen),
    answer: () => state.questions.findLast((question) => question.key === key)?.answer,
    mendSandbox: async (mend) => {
      journal.append({ type: 'facts.recorded', facts: [{ kind: 'sandbox.mended', mend }] });
      await questions.save((settings, root) => settings.saveMend(root, mend));
    },
    report: (name) => ({ file: reports.fileOf(name), text: reports.read(name) }),
    estimate: ({ tasks }) => estimateText(state, tasks, recentRuns(session.project)),
    readPlan: async (text, done) => {
      const { readPlan } = await import('../plans/reader');
      const { plan, problems } = readPlan(text, 'plan.md', { done });
      return { plan, problems: errorsIn(problems).map(({ line, message }) => `Line ${line}: ${message}`) };
    },
  };
}
