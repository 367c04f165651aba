import type { Fact, RunEvent } from './events';
import { type Finding, factsOf, type RunState, type Task } from './state';

// A person's word is a comment, a request, an answer or a retry. This file keeps track of which still await the run.

/** These agents begin a subject's work, and get its open comments with their task. */
export const FIRST_WRITERS = ['agent', 'lead', 'member', 'implementer'];

/** This begins the key of a question that a blocked task has left, and for which no step waits. */
export const LEFT = 'left/';

/** Lists a person's comments and requests that are neither done nor dismissed. */
export function openComments({ findings }: RunState): Finding[] {
  return findings.filter(({ by, state }) => by === 'person' && state === 'open');
}

export function isUnfinished({ status }: Task): boolean {
  return status !== 'done' && status !== 'superseded';
}

/** Says whether the planner has yet to see the finding, or the tasks that it planned for it are not done. */
export function isWithPlanner({ tasks }: RunState, { large, planned }: Finding): boolean {
  return large === true || (planned === true && tasks.some(isUnfinished));
}

/** Lists the comments that are fixed on the run's head. A task that is not merged gets its own when it goes on. */
export function commentsOnHead(run: RunState): Finding[] {
  const unmerged = run.tasks.filter(isUnfinished).map(({ id }) => id);
  return openComments(run).filter((comment) => !unmerged.includes(comment.subject) && !isWithPlanner(run, comment));
}

/** Lists the blocked tasks that a person has sent on, and that can start. */
export function wantedTasks({ tasks }: RunState): Task[] {
  const stands = (id: string): boolean =>
    tasks.some((task) => task.id === id && task.status === 'done' && !task.reverted);
  return tasks.filter(({ status, wanted, planned }) => status === 'pending' && wanted && planned.depends.every(stands));
}

/** Changes `run` in place, once the event itself has been folded. */
export function foldWords(run: RunState, event: RunEvent): void {
  if (event.type === 'facts.recorded') {
    for (const fact of event.facts) foldFact(run, fact);
  } else if (event.type === 'question.closed') {
    const question = run.questions.find(({ id }) => id === event.id);
    if (question?.kind !== 'decision') return;
    run.words++;
    if (event.answer?.choice === 'answer') sendOn(run, question.subject);
  } else if (event.type === 'agent.started') {
    const { role, subject } = event;
    const task = run.tasks.find(({ id }) => id === subject);
    if (task?.wanted && (role === 'implementer' || role === 'fixer')) task.wanted = false;
    for (const comment of openComments(run)) {
      const gets = comment.large ? role === 'planner' : FIRST_WRITERS.includes(role) && comment.subject === subject;
      if (gets) comment.givenAt ??= headOf(run);
    }
  } else if (event.type === 'job.added' && event.job.kind === 'work') {
    for (const task of run.tasks) if (task.wanted && task.status === 'pending') task.wanted = false;
  }
}

function foldFact(run: RunState, fact: Fact): void {
  const task = 'subject' in fact ? run.tasks.find(({ id }) => id === fact.subject) : undefined;
  const named = (subject: string, id?: string): Finding | undefined =>
    run.findings.find((finding) => finding.subject === subject && finding.id === id);
  switch (fact.kind) {
    case 'finding.raised':
      if (fact.finding.by === 'person') sendOn(run, fact.finding.subject);
      break;
    case 'task.retried':
      if (task?.status === 'blocked') sendOn(run, fact.subject);
      break;
    case 'task.started':
      if (task?.wanted) task.wanted = false;
      break;
    case 'task.blocked':
      // The task was blocked before any of its writers had read a comment, which may be just what it lacks.
      if (task?.wanted && fact.cause?.kind !== 'stopped') sendOn(run, fact.subject);
      break;
    case 'task.reopened':
      closeOutdatedQuestions(run);
      break;
    case 'finding.replied':
      Object.assign(named(fact.subject, fact.id) ?? {}, { reply: fact.reply, large: false });
      break;
    case 'finding.escalated':
      Object.assign(named(fact.subject, fact.id) ?? {}, { reply: undefined, large: true });
      break;
    case 'finding.settled': {
      // A reply to a finding that was left alone asks for its fix, so the two are settled together.
      const earlier = named(fact.subject, named(fact.subject, fact.id)?.replyTo);
      const { state, round: settledIn, evidence } = fact;
      if (earlier?.state === 'deferred' && state === 'addressed')
        Object.assign(earlier, { state, settledIn, evidence });
      break;
    }
    case 'plan.dropped': {
      const { text, plan, round } = factsOf(run, 'plan.approved').at(-1) ?? {};
      if (text !== undefined && plan) run.plan = { text, plan, round: round ?? 0, approved: true };
      break;
    }
    case 'plan.approved':
      for (const comment of openComments(run)) {
        const isReplaced = run.tasks.some(({ id, status }) => id === comment.subject && status === 'superseded');
        if (!(comment.large ? comment.givenAt : isReplaced && !comment.planned)) continue;
        Object.assign(comment, { large: false, planned: true, reply: undefined, givenAt: headOf(run) });
      }
      closeOutdatedQuestions(run);
      break;
  }
}

/** A blocked task shows at once as waiting for its turn. */
function sendOn(run: RunState, subject: string): void {
  run.words++;
  const task = run.tasks.find(({ id }) => id === subject);
  if (task?.status === 'running') task.wanted = true;
  if (task?.status !== 'blocked') return;
  Object.assign(task, { status: 'pending', wanted: true, reason: undefined, cause: undefined });
  closeOutdatedQuestions(run);
}

/** The question that a task has left stands for as long as the task is blocked. */
function closeOutdatedQuestions({ questions, tasks }: RunState): void {
  for (const question of questions.filter(({ key, open }) => key?.startsWith(LEFT) && open)) {
    question.open = tasks.some(({ id, status }) => id === question.subject && status === 'blocked');
  }
}

function headOf({ head, spec }: RunState): string | undefined {
  return head ?? spec.base ?? undefined;
}
