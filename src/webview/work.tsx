import { Fragment, type VNode } from 'preact';
import type { FindingView, Round, Step, Work } from '../extension/panel/model';
import { Attempts } from './attempts';
import { Buttons, Facts, Icon, MarkIcon, MarkLabel, useExpanded } from './controls';
import { ask } from './editor';
import { Line, Markdown } from './markdown';

export function WorkList({ work }: { work: Work[] }): VNode {
  return (
    <ul class="work-list">
      {work.map((item) => (
        <WorkRow key={item.subject} work={item} alone={work.length === 1} />
      ))}
    </ul>
  );
}

/** A closed row draws nothing of what is in it. */
function WorkRow({ work, alone }: { work: Work; alone: boolean }): VNode {
  const [toggled, toggle] = useExpanded(`work ${work.subject}`);
  const open = toggled || alone;
  return (
    <li id={`subject-${work.subject}`}>
      <h2>
        <button type="button" class="row work-row" aria-expanded={open} onClick={toggle} disabled={alone}>
          {!alone && <Icon name={open ? 'chevron-down' : 'chevron-right'} />}
          <MarkIcon mark={work.mark} />
          <span class="row-text">
            {work.subject && <b class="name">{work.subject}</b>} <Line text={work.title} />
          </span>
          <Facts facts={work.facts} />
        </button>
      </h2>
      {open && <WorkDetails work={work} />}
    </li>
  );
}

function WorkDetails({ work }: { work: Work }): VNode {
  return (
    <div class="work-details">
      {work.reason && (
        <div class={`notice notice-${work.mark.tone}`}>
          <MarkIcon mark={work.mark} />
          <p>{work.reason}</p>
        </div>
      )}
      <dl class="fields">
        {work.fields.map(({ label, text, code }) => (
          <Fragment key={label}>
            <dt>{label}</dt>
            <dd>{code ? <code>{text}</code> : <Line text={text} />}</dd>
          </Fragment>
        ))}
        {work.report && (
          <>
            <dt>Agent’s report</dt>
            <dd>
              <Markdown text={work.report} />
            </dd>
          </>
        )}
      </dl>
      {work.attempts && <Attempts table={work.attempts} />}
      {work.rounds.map((round) => (
        <RoundDetails key={round.title} round={round} place={`${work.subject} ${round.title}`} />
      ))}
      <Buttons actions={work.actions} primary={false} />
    </div>
  );
}

function RoundDetails({ round, place }: { round: Round; place: string }): VNode {
  const { title, note, diff, steps, findings } = round;
  return (
    <div class="round">
      <h3>
        {title}
        {diff && (
          <button
            type="button"
            class="link commits"
            title="Show the changes of this round"
            onClick={() => ask(diff.request)}
          >
            {diff.label}
          </button>
        )}
        {note && <Facts facts={[note]} />}
      </h3>
      {steps.map((step, index) => (
        <StepDetails key={index} step={step} place={`${place} ${index}`} />
      ))}
      {findings.map((finding) => (
        <FindingDetails key={finding.id} finding={finding} />
      ))}
    </div>
  );
}

function StepDetails({ step, place }: { step: Step; place: string }): VNode {
  const [open, toggle] = useExpanded(`output ${place}`);
  return (
    <div class="step">
      <p>
        <MarkLabel mark={step.mark} />
        {step.command && <code>{step.command}</code>}
        {step.note && <Facts facts={[step.note]} />}
        {step.output?.trim() && (
          <button type="button" class="link" aria-expanded={open} onClick={toggle}>
            {open ? 'Hide output' : 'Show output'}
          </button>
        )}
      </p>
      {step.summary && <Markdown text={step.summary} />}
      {open && <pre>{step.output}</pre>}
    </div>
  );
}

function FindingDetails({ finding }: { finding: FindingView }): VNode {
  const { id, severity, state, problem, location, notes, show, dismiss } = finding;
  return (
    <article class="finding" aria-label={`Finding ${id}`}>
      <p class="finding-head">
        <MarkLabel mark={severity} />
        <button type="button" class="link" title="Show in the diff" onClick={() => ask(show)}>
          {id} · {location ?? 'the change as a whole'}
        </button>
        <span class="finding-state">
          <MarkLabel mark={state} />
          {dismiss && (
            <button type="button" class="link" onClick={() => ask(dismiss)}>
              Dismiss…
            </button>
          )}
        </span>
      </p>
      <Markdown text={problem} />
      {notes.map(({ label, text }) => (
        <p key={label} class="aside">
          <span class="muted">{label}</span> <Line text={text} />
        </p>
      ))}
    </article>
  );
}
