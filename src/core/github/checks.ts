import type { PullRequestReader } from './feedback';
import { GitHubError, type Page } from './gh';

interface CheckRun {
  __typename: 'CheckRun';
  name: string;
  conclusion: string | null;
  startedAt: string | null;
  databaseId: number | null;
  detailsUrl: string | null;
  title: string | null;
  summary: string | null;
  checkSuite: { app: { slug: string } | null; workflowRun: { workflow: { name: string } } | null };
}

interface Status {
  __typename: 'StatusContext';
  context: string;
  state: string;
  description: string | null;
  targetUrl: string | null;
}

export interface Check {
  name: string;
  commit: string;
  /** A check that is running, was cancelled or waits for approval says nothing of the code. */
  result: 'failed' | 'passed' | 'unknown';
  url?: string;
  summary: string;
  /** This job of GitHub Actions has the log. */
  job?: number;
}

type Commits = {
  commits: { nodes: { commit: { oid: string; statusCheckRollup: { contexts: Page<CheckRun | Status> } | null } }[] };
};

const FIELDS = `commits(last: 1) { nodes { commit { oid statusCheckRollup { contexts PAGE { nodes {
  __typename
  ... on StatusContext { context state description targetUrl }
  ... on CheckRun { name conclusion startedAt databaseId detailsUrl title summary
    checkSuite { app { slug } workflowRun { workflow { name } } } }
} } } } } }`;

/** Returns the checks of the pull request's last commit. One that ran again counts by its last run. */
export async function readChecks(reader: PullRequestReader): Promise<Check[]> {
  type Run = (CheckRun | Status) & { commit: string };
  const runs = await reader.list<Run, Commits>('checks', FIELDS, ({ commits }) => {
    const { oid: commit = '', statusCheckRollup } = commits.nodes[0]?.commit ?? {};
    const page = statusCheckRollup?.contexts;
    return page && { ...page, nodes: page.nodes?.map((node) => node && { ...node, commit }) ?? null };
  });
  // A run that has not started yet is the newest.
  const startOf = (run: Run): string => (run.__typename === 'CheckRun' ? (run.startedAt ?? '9') : '');
  const checks = runs.toSorted((a, b) => startOf(a).localeCompare(startOf(b))).map(checkOf);
  return [...new Map(checks.map((check) => [check.name, check])).values()];
}

function checkOf(run: (CheckRun | Status) & { commit: string }): Check {
  const { commit } = run;
  if (run.__typename === 'StatusContext') {
    const { context: name, state, targetUrl, description } = run;
    return { name, commit, result: resultOf(state), url: targetUrl ?? undefined, summary: description ?? '' };
  }
  const { app, workflowRun } = run.checkSuite;
  return {
    name: [workflowRun?.workflow.name, run.name].filter(Boolean).join(' / '),
    commit,
    result: resultOf(run.conclusion),
    url: run.detailsUrl ?? undefined,
    summary: [run.title, run.summary].filter(Boolean).join('\n'),
    job: app?.slug === 'github-actions' ? (run.databaseId ?? undefined) : undefined,
  };
}

function resultOf(word: string | null): Check['result'] {
  return word === 'SUCCESS' ? 'passed' : /^(FAILURE|ERROR|TIMED_OUT)$/.test(word ?? '') ? 'failed' : 'unknown';
}

/** Returns a job's log without the time before each line, or undefined if it has expired or may not be read. */
export async function logOf({ gh, repository }: PullRequestReader, job: number): Promise<string | undefined> {
  const path = `repos/${repository.owner}/${repository.name}/actions/jobs/${job}/logs`;
  // Newer releases of gh print a log with colours only with this flag, which older ones do not know.
  for (const flags of [['--allow-escape-sequences'], []]) {
    try {
      return (await gh.api(path, undefined, flags)).replace(/^\uFEFF?\d{4}-\d\d-\d\dT[\d:.]+Z /gm, '');
    } catch (error) {
      if (!(error instanceof GitHubError) || (error.kind !== 'not-found' && error.kind !== 'refused')) throw error;
    }
  }
  return undefined;
}
