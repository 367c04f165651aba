import { join, sep } from 'node:path';
import { smallText } from '../files';
import { changesIn } from '../git/status';
import type { Member } from '../journal/state';
import { changesChecks, scriptsOf } from '../scopes/judges';
import { inScope, mayOverlap, type Scope } from '../scopes/scope';
import { oneLine } from '../wording';
import { type Answered, answerNeed, grantedTo, isGrantedInPart, type Need } from '../workflows/grants';
import type { RunContext } from './context';
import type { Questions } from './questions';

/** Who asks for a wider scope. */
export interface Asker {
  subject: string;
  scopes: Scope[];
  /** The commands that judge its work, besides those of the settings. */
  verify: string[];
  /** Its worktree, and the commit that its edits there build on. */
  dir: string;
  head: string;
}

/** Decides on the paths that agents ask for. */
export class ScopeRequests {
  private readonly context: RunContext;
  private readonly questions: Questions;
  /** Two members may ask at once, before either's grant is in the journal. */
  private readonly claims: { subject: string; scope: Scope }[] = [];

  constructor(context: RunContext, questions: Questions) {
    this.context = context;
    this.questions = questions;
  }

  /** `changed` says that the agent has already made its change there. */
  async answer(asker: Asker, needs: Need[]): Promise<(Answered & { changed: boolean })[]> {
    const { state, project, git } = this.context;
    const { subject, scopes, verify, dir } = asker;
    const { check, worktrees } = state.settings;
    const commands = [check, worktrees.setup, ...verify, ...state.tasks.map(({ planned }) => planned.verify)];
    // The person's checkout is read as well, since an agent could have emptied a script in its own.
    const scripts = [project.root, dir].flatMap((from) =>
      scriptsOf(
        commands.filter((command) => command !== undefined),
        (path) => smallText(join(from, path)),
      ),
    );
    const barred = [
      ...new Set([...scripts, ...(this.context.sandbox?.hooksPath ? [this.context.sandbox.hooksPath] : [])]),
    ];
    const changes = await changesIn(git.at(dir));
    const paths = new Map(needs.map(({ path, why }) => [relativeTo(dir, path), oneLine(why, 300)]));
    const answers = [];
    for (const [path, why] of paths) {
      const answer = answerNeed(state, subject, scopes, barred, { path, why });
      const changed = changes.some((change) => inScope({ writable: [path], forbidden: [] }, change.path));
      const verdict = changed && (await this.changesChecksOf(asker, path)) ? { verdict: 'person' as const } : {};
      answers.push({ ...answer, ...verdict, changed });
    }
    return answers;
  }

  /** Whether the agent has edited the check scripts of a manifest that it holds only for its dependencies. */
  async changesChecksOf({ subject, scopes, dir, head }: Omit<Asker, 'verify'>, path: string): Promise<boolean> {
    const { state, git } = this.context;
    if (!isGrantedInPart(state, subject, scopes, path)) return false;
    const before = await git.attempt(['cat-file', 'blob', `${head}:${path}`]);
    return before.exitCode === 0 && changesChecks(path, before.stdout, smallText(join(dir, path)));
  }

  /** Takes a path for a squad's member, or gives the other member that has it. */
  claim(subject: string, path: string, others: Member[]): string | undefined {
    const wanted = { writable: [path], forbidden: [] };
    const owner = others.find(({ id, scope }) => {
      const claimed = this.claims.filter((claim) => claim.subject === id).map((claim) => claim.scope);
      return [...(scope ? [scope] : []), ...claimed, ...grantedTo(this.context.state, id)].some((held) =>
        mayOverlap(held, wanted),
      );
    });
    if (!owner) this.claims.push({ subject, scope: wanted });
    return owner?.id;
  }

  /** Gives the reason where no person grants them. */
  async askPerson(subject: string, needs: Need[]): Promise<string | undefined> {
    const paths = oneLine(needs.map(({ path }) => path).join(', '), 200);
    const answer = await this.questions.askBriefly({
      kind: 'scope',
      subject,
      text: `${subject || 'The agent'} wants to change what judges its work: ${paths}`,
      detail: needs.map(({ path, why }) => `${path}: ${why}`).join('\n'),
      choices: [
        { id: 'grant', label: 'Grant' },
        { id: 'deny', label: 'Deny', asks: 'Why? The agent will read this.' },
      ],
    });
    if (answer?.choice === 'grant') return undefined;
    if (answer) return `the user denied it${answer.text ? `: ${answer.text}` : ''}`;
    this.context.halt.check();
    return 'it judges the work, so only a person can grant it, and no one answered';
  }
}

/** A path as the repository knows it. Agents also give absolute ones. */
function relativeTo(dir: string, path: string): string {
  const trimmed = path.trim();
  return (trimmed.startsWith(dir + sep) ? trimmed.slice(dir.length + 1) : trimmed)
    .replaceAll('\\', '/')
    .replace(/^\.\/(?=.)/, '');
}
