import type { Answer, Fact } from '../journal/events';
import type { RunState } from '../journal/state';
import type { Plan } from '../plans/plan';
import { errorsIn } from '../problem';
import type { SandboxMend } from '../settings/settings';
import type { Branch } from './branch';
import type { RunContext } from './context';
import type { NewQuestion, Questions } from './questions';
import type { ReviewPackages } from './review-packages';
import type { Scheduling } from './scheduling';
import type { ScopeRequests } from './scope-requests';
import type { Target } from './target';
import type { Workbench } from './workbench';

export interface Services {
  bench: Workbench;
  branch: Branch;
  packages: ReviewPackages;
  target: Target;
  scheduling: Scheduling;
  scopeRequests: ScopeRequests;
  questions: Questions;
}

/** What a step may do. */
export interface World extends Omit<Services, 'questions'> {
  /** The step's own name, unique in the run. */
  key: string;
  state: RunState;
  /** Whether the person has agreed beforehand. */
  yes: boolean;
  canAsk: boolean;
  /** Recorded at once, and again if the step is repeated. */
  note(...facts: Fact[]): void;
  /** One question to a step. With no one to ask, the run pauses. */
  ask(question: NewQuestion): Promise<Answer>;
  /** The answer that this step's question already has. It beats `yes`. */
  answer(): Answer | undefined;
  /** Widens this run's sandbox, and saves that in the project's settings. */
  mendSandbox(mend: SandboxMend): Promise<void>;
  /** A report's file, which a person may have edited. */
  report(name: string): { file: string; text: string | undefined };
  /** `done` holds the ids of finished tasks, which a new plan may depend on. */
  readPlan(text: string, done: string[]): Promise<{ plan: Plan; problems: string[] }>;
}

export function worldFor(context: RunContext, { questions, ...services }: Services, key: string): World {
  const { state, session, journal, reports } = context;
  return {
    ...services,
    key,
    state,
    yes: session.yes || state.spec.yes === true,
    canAsk: questions.canWait,
    note: (...facts) => journal.append({ type: 'facts.recorded', facts }),
    ask: (question) => questions.ask(key, question),
    answer: () => state.questions.findLast((question) => question.key === key)?.answer,
    mendSandbox: async (mend) => {
      journal.append({ type: 'facts.recorded', facts: [{ kind: 'sandbox.mended', mend }] });
      await questions.save((settings, root) => settings.saveMend(root, mend));
    },
    report: (name) => ({ file: reports.fileOf(name), text: reports.read(name) }),
    readPlan: async (text, done) => {
      const { readPlan } = await import('../plans/reader');
      const { plan, problems } = readPlan(text, 'plan.md', { done });
      return { plan, problems: errorsIn(problems).map(({ line, message }) => `Line ${line}: ${message}`) };
    },
  };
}
