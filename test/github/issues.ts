import { found, type GitHub } from '../support/github';

let seconds = 0;
/** Each thing happens a second after the last. */
const now = () => new Date(Date.UTC(2026, 0, 1, 0, 0, ++seconds)).toISOString();

interface NewIssue {
  number?: number;
  title?: string;
  body?: string;
  author?: string;
  labels?: string[];
  /** This account gave it its labels. */
  labeller?: string;
}

/** Opens an issue on the stand-in. It has the label `muster` from `maintainer`, unless told otherwise. */
export function addIssue(hub: GitHub, repository, given: NewIssue = {}) {
  hub.fields['Repository.issue'] = ({ issues = [] }, { number }) =>
    found(
      issues.find((issue) => issue.number === number),
      `an Issue with the number of ${number}`,
    );
  hub.fields['Repository.issues'] = ({ issues = [] }, { states, labels }) =>
    issues.filter(
      (issue) =>
        states.includes(issue.closed ? 'CLOSED' : 'OPEN') &&
        issue.labels.some(({ name }) => labels.some((label) => label.toLowerCase() === name.toLowerCase())),
    );
  repository.issues ??= [];
  const { number = repository.issues.length + 1, title = `Issue ${number}`, body = '' } = given;
  const { author = 'visitor', labels = ['muster'], labeller = 'maintainer' } = given;
  const by = (login: string) => ({
    author: hub.user(login),
    authorAssociation: repository.writers.includes(login) ? 'MEMBER' : 'NONE',
  });
  const happen = (type: string, login: string, more = {}) =>
    issue.timelineItems.push(hub.add(type, { createdAt: now(), actor: hub.user(login), ...more }));
  const issue = hub.add('Issue', {
    ...{ number, title, body, url: `${repository.url}/issues/${number}`, closed: false, ...by(author) },
    ...{ labels: [], comments: [], timelineItems: [] },
    label(name: string, login = 'maintainer') {
      issue.labels = [...issue.labels.filter((label) => label.name !== name), { name }];
      happen('LabeledEvent', login, { label: { name } });
    },
    comment: (login: string, text: string, more = {}) =>
      issue.comments.push(hub.add('IssueComment', { ...by(login), body: text, isMinimized: false, ...more })),
    edit: (login: string, text: string) =>
      Object.assign(issue, { body: text, editor: hub.user(login), lastEditedAt: now() }),
    rename(login: string, text: string) {
      issue.title = text;
      happen('RenamedTitleEvent', login);
    },
  });
  for (const name of labels) issue.label(name, labeller);
  repository.issues.push(issue);
  return issue;
}
