import type { Project } from '../project';
import { loadSettings } from '../settings/reader';
import type { Host } from './host';
import type { RunRequest } from './request';

const ISSUE_NUMBER = /^(?:GH-|#)?(\d{1,9})$/i;
const ISSUE_URL = /^https?:\/\/(?:www\.)?([\w.:-]+)\/([\w.-]+)\/([\w.-]+)\/issues\/(\d{1,9})\/?(?:[?#]\S*)?$/i;

/** Asks GitHub for what the request needs of it, and otherwise starts nothing. An issue is then named by its id. */
export async function withFreshTask(project: Project, request: RunRequest, host: Host): Promise<RunRequest> {
  const { task, plan } = request;
  const options = (): object => loadSettings(project.root).value.backlog ?? {};
  if (task === undefined) {
    if (plan !== undefined || !('github' in options())) return request;
    const warning = await (await import('../runner/issue-refresh')).refreshIssues(project, options(), host.env);
    if (warning) host.notify(warning);
    return request;
  }
  const [, site, owner = '', name = '', digits = ISSUE_NUMBER.exec(task.trim())?.[1]] =
    ISSUE_URL.exec(task.trim()) ?? [];
  if (digits === undefined) return request;
  const issue = { number: Number(digits), place: site ? { host: site.toLowerCase(), owner, name } : undefined };
  const { taskForIssue } = await import('./named-issue');
  return { ...request, task: await taskForIssue(project, task, issue, options(), host) };
}
