import { InputError } from '../problem';
import { onPath } from '../processes/path-search';
import { oneLine } from '../wording';

export type GitHubCause = 'missing' | 'signed-out' | 'offline' | 'rate-limit' | 'not-found' | 'refused';

/** The message says what went wrong and what to do. Code decides by `kind`. */
export class GitHubError extends InputError {
  constructor(
    readonly kind: GitHubCause,
    message: string,
    /** A rate limit ends at this time, in milliseconds since 1970, if GitHub said so. */
    readonly until?: number,
  ) {
    super(message);
  }

  /** Waiting may be all that it takes. */
  get mayPass(): boolean {
    return this.kind === 'offline' || this.kind === 'rate-limit';
  }
}

export interface GhOptions {
  /** Without it, gh asks its own default host. */
  host?: string;
  timeoutMs?: number;
  signal?: AbortSignal;
}

export interface Page<T> {
  nodes: (T | null)[] | null;
  pageInfo: { hasNextPage: boolean; endCursor: string | null };
}

const TIMEOUT_MS = 60_000;
const MOST_PAGES = 100;
/** Nobody can answer a prompt, and colours or a log of requests would spoil what is read here. */
const UNATTENDED = {
  ...{ GH_PROMPT_DISABLED: '1', GH_NO_UPDATE_NOTIFIER: '1', NO_COLOR: '1' },
  ...{ CLICOLOR_FORCE: undefined, GH_FORCE_TTY: undefined, GH_DEBUG: undefined, DEBUG: undefined },
};
/** gh exits with this when nobody is signed in. */
const NEEDS_SIGN_IN = 4;
const OFFLINE =
  /error connecting to|\bdial (tcp|unix)\b|connection (refused|reset)|i\/o timeout|TLS handshake|": (unexpected )?EOF|\bHTTP 5\d\d\b/;

/** Runs the person's own `gh` in one folder. Muster has no token. Every failure is a `GitHubError`. */
export class Gh {
  constructor(
    readonly dir: string,
    private readonly env: NodeJS.ProcessEnv,
    private readonly options: GhOptions = {},
  ) {}

  on(host: string): Gh {
    return new Gh(this.dir, this.env, { ...this.options, host });
  }

  /** Returns what the command printed. */
  async run(args: string[], input = ''): Promise<string> {
    const program = onPath('gh', this.env);
    if (!program)
      throw new GitHubError('missing', 'The GitHub CLI (gh) was not found. Install it, and run "gh auth login".');
    const { execa } = await import('execa');
    const result = await execa(program, args, {
      cwd: this.dir,
      env: { ...this.env, ...UNATTENDED },
      extendEnv: false,
      input,
      reject: false,
      timeout: this.options.timeoutMs ?? TIMEOUT_MS,
      cancelSignal: this.options.signal,
    });
    this.options.signal?.throwIfAborted();
    if (result.failed) throw sorted(result, this.options.host);
    return result.stdout;
  }

  /** Values travel as JSON on standard input, so no text can become a flag, a file's name or a part of the query. */
  async graphql<T>(query: string, variables: object = {}): Promise<T> {
    return (JSON.parse(await this.api('graphql', { query, variables })) as { data: T }).data;
  }

  /** Reads a list to its end, or to `most` items. The query takes `$after: String`, and `pageOf` finds the list. */
  async all<T, Data>(
    query: string,
    variables: object,
    pageOf: (data: Data) => Page<T> | null | undefined,
    most = Number.POSITIVE_INFINITY,
  ): Promise<T[]> {
    const items: T[] = [];
    let after: string | null = null;
    for (let pages = 0; pages < MOST_PAGES && items.length < most; pages++) {
      const page = pageOf(await this.graphql<Data>(query, { ...variables, after }));
      items.push(...(page?.nodes ?? []).filter((node) => node !== null));
      if (!page?.pageInfo.hasNextPage) break;
      after = page.pageInfo.endCursor;
    }
    return items.slice(0, most);
  }

  /** Returns the text of a reply of the REST API. With a `body`, the request is a POST. */
  async api(path: string, body?: object, flags: string[] = []): Promise<string> {
    const { host } = this.options;
    const args = ['api', '--include', ...(host ? [`--hostname=${host}`] : []), ...(body ? ['--input=-'] : [])];
    const reply = await this.run([...args, ...flags, '--', path], body && JSON.stringify(body));
    return reply.replace(/^.*?(\r?\n\r?\n|$)/s, '');
  }
}

interface Failed {
  exitCode?: number;
  timedOut: boolean;
  stdout: string;
  stderr: string;
}

/** The words of gh are sorted into a cause here, and nowhere else. */
function sorted({ exitCode, timedOut, stdout, stderr }: Failed, host?: string): GitHubError {
  const said = oneLine(stderr.replace(/^gh: /, ''), 400);
  const header = (name: string): number => Number(new RegExp(`^${name}: (\\d+)`, 'im').exec(stdout)?.[1]);
  if (exitCode === NEEDS_SIGN_IN || /\bHTTP 401\b/.test(stderr)) {
    const login = `gh auth login${host && host !== 'github.com' ? ` --hostname ${host}` : ''}`;
    return new GitHubError('signed-out', `The GitHub CLI (gh) is not signed in. Run "${login}", and try again.`);
  }
  if (/rate limit|\bHTTP 429\b/i.test(stderr)) {
    const reset = header('X-RateLimit-Remaining') === 0 ? header('X-RateLimit-Reset') * 1000 : undefined;
    const until = Date.now() + header('Retry-After') * 1000 || reset || undefined;
    const when = until ? `after ${new Date(until).toTimeString().slice(0, 5)}` : 'in a few minutes';
    return new GitHubError('rate-limit', `GitHub's rate limit is used up. Try again ${when}.`, until);
  }
  if (timedOut || OFFLINE.test(stderr)) {
    const why = timedOut ? 'It did not answer in time.' : `gh said: ${said}`;
    return new GitHubError('offline', `GitHub cannot be reached. Check the connection, and try again. ${why}`);
  }
  if (/no git remotes|none of the git remotes/.test(stderr)) {
    const wayOn = 'Add one with "git remote add origin URL", or sign in to its host with "gh auth login".';
    return new GitHubError('not-found', `No remote of this repository is on a GitHub that gh knows. ${wayOn}`);
  }
  if (/\bHTTP (404|410)\b|Could not resolve to /.test(stderr))
    return new GitHubError('not-found', `GitHub has no such thing, or your account may not see it: ${said}`);
  return new GitHubError('refused', `GitHub refused: ${said || 'gh gave no reason.'}`);
}
