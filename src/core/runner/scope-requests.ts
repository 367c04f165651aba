import { join, sep } from 'node:path';
import { smallText } from '../files';
import type { Git } from '../git/git';
import { changesIn } from '../git/status';
import type { Member } from '../journal/state';
import { changesChecks, scriptsOf } from '../scopes/judges';
import { inScope, mayOverlap, type Scope } from '../scopes/scope';
import { oneLine } from '../wording';
import { type Answered, answerNeed, grantedTo, isGrantedInPart, type Need } from '../workflows/grants';
import type { Asker, ScopeRequests } from '../workflows/world';
import type { RunContext } from './context';
import type { Questions } from './questions';

/** A decision reads this much of the repository. */
export interface RepositoryFiles {
  /** Returns a file's text, which is empty if there is no such file. */
  read(dir: string, path: string): string;
  readAt(commit: string, path: string): Promise<string | undefined>;
  changesIn(dir: string): Promise<{ path: string }[]>;
}

export function filesOnDisk(git: Git): RepositoryFiles {
  return {
    read: (dir, path) => smallText(join(dir, path)),
    readAt: async (commit, path) => {
      const { exitCode, stdout } = await git.attempt(['cat-file', 'blob', `${commit}:${path}`]);
      return exitCode === 0 ? stdout : undefined;
    },
    changesIn: (dir) => changesIn(git.at(dir)),
  };
}

/** Decides on the paths that agents ask for. */
export class ScopeDecisions implements ScopeRequests {
  /** Two members may ask at once, before either's grant is in the journal. */
  private readonly claims: { subject: string; scope: Scope }[] = [];

  constructor(
    private readonly context: Pick<RunContext, 'project' | 'state' | 'halt' | 'sandbox'>,
    private readonly questions: Questions,
    private readonly files: RepositoryFiles,
  ) {}

  async answer(asker: Asker, needs: Need[]): Promise<(Answered & { changed: boolean })[]> {
    const { state, project } = this.context;
    const { subject, scopes, verify, dir } = asker;
    const { check, worktrees } = state.settings;
    const commands = [check, worktrees.setup, ...verify, ...state.tasks.map(({ planned }) => planned.verify)];
    // The person's checkout is read as well, since an agent could have emptied a script in its own.
    const scripts = [project.root, dir].flatMap((from) =>
      scriptsOf(
        commands.filter((command) => command !== undefined),
        (path) => this.files.read(from, path),
      ),
    );
    const barred = [
      ...new Set([...scripts, ...(this.context.sandbox?.hooksPath ? [this.context.sandbox.hooksPath] : [])]),
    ];
    const changes = await this.files.changesIn(dir);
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

  /** Says whether the agent has edited the check scripts of a manifest that it holds only for its dependencies. */
  async changesChecksOf({ subject, scopes, dir, head }: Omit<Asker, 'verify'>, path: string): Promise<boolean> {
    if (!isGrantedInPart(this.context.state, subject, scopes, path)) return false;
    const before = await this.files.readAt(head, path);
    return before !== undefined && changesChecks(path, before, this.files.read(dir, path));
  }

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

/** Makes a path relative to the repository, since agents also give absolute ones. */
function relativeTo(dir: string, path: string): string {
  const trimmed = path.trim();
  return (trimmed.startsWith(dir + sep) ? trimmed.slice(dir.length + 1) : trimmed)
    .replaceAll('\\', '/')
    .replace(/^\.\/(?=.)/, '');
}
