import type { VNode } from 'preact';
import type { MemberView, Message } from '../extension/panel/model';
import { Facts, Icon, MarkIcon } from './controls';
import { ask } from './editor';
import { Markdown } from './markdown';

/** Each member has a column, and the rebuttals line up below the reports. */
export function Reports({ members }: { members: MemberView[] }): VNode {
  return (
    <div class="reports">
      {members.map(({ id, name, mark, facts, reason, report, rebuttal }) => (
        <article key={id} id={`subject-${id}`} aria-label={name}>
          <h2>
            <MarkIcon mark={mark} />
            <button type="button" title="Show output" onClick={() => ask({ type: 'showOutput', log: id })}>
              {name}
            </button>
            <Facts facts={facts} />
          </h2>
          <div>{report ? <Markdown text={report} /> : <p class="muted">{reason ?? 'No report yet.'}</p>}</div>
          {rebuttal && (
            <div class="rebuttal">
              <h3>
                <Icon name="comment-discussion" /> Rebuttal
              </h3>
              <Markdown text={rebuttal} />
            </div>
          )}
        </article>
      ))}
    </div>
  );
}

export function Messages({ messages }: { messages: Message[] }): VNode {
  return (
    <ol class="messages">
      {messages.map(({ from, to, time, text }, index) => (
        <li key={index}>
          <span class="avatar" aria-hidden="true">
            {[...from][0]}
          </span>
          <div>
            <p>
              <b>{from}</b> <span class="muted">to</span> {to} <Facts facts={[`· ${time} into the run`]} />
            </p>
            <Markdown text={text} />
          </div>
        </li>
      ))}
    </ol>
  );
}
