import type { VNode } from 'preact';
import { useMemo } from 'preact/hooks';
import type { Axis, Lane, Phase } from '../extension/panel/model';
import { Icon, moveFocus } from './controls';
import { ask } from './editor';

const PHASES: Record<Phase, string> = {
  plan: 'Planning',
  work: 'Working',
  check: 'Testing',
  review: 'Reviewing',
  fix: 'Fixing',
};

/** The style sheet places the bars from their times, so as the clock runs only the axis is drawn again. */
export function Timeline({ axis, lanes }: { axis: Axis; lanes: Lane[] }): VNode {
  const used = useMemo(() => new Set<string>(lanes.flatMap(({ bars }) => bars.map(({ phase }) => phase))), [lanes]);
  return (
    <div class="timeline" style={{ '--length': axis.length }}>
      <ul class="legend" aria-label="Legend">
        {Object.entries(PHASES).map(
          ([phase, name]) =>
            used.has(phase) && (
              <li key={phase} class={`phase-${phase}`}>
                {name}
              </li>
            ),
        )}
        {axis.gaps.length > 0 && <li class="legend-gap">Idle time left out</li>}
      </ul>
      <div class="lanes" role="toolbar" aria-label="Agent calls and checks" onKeyDown={moveFocus}>
        <div class="axis">
          {axis.ticks.map(({ at, label }) => (
            <span key={at} class="tick" style={{ '--start': at }}>
              {label}
            </span>
          ))}
          {axis.gaps.map(({ at, label }) => (
            <span key={`gap ${at}`} class="gap" style={{ '--start': at }} title={label} />
          ))}
        </div>
        {lanes.map((lane, index) => (
          <LaneRow key={lane.name} lane={lane} first={index === 0} />
        ))}
      </div>
    </div>
  );
}

function LaneRow({ lane, first }: { lane: Lane; first: boolean }): VNode {
  return useMemo(
    () => (
      <div class="lane" style={{ '--rows': Math.max(...lane.bars.map(({ row }) => row)) + 1 }}>
        <span class="lane-name" title={lane.name}>
          {lane.name}
        </span>
        <div class="track">
          {lane.bars.map(({ label, description, phase, failed, start, end, row, request }, index) => (
            <button
              key={index}
              type="button"
              class={`bar phase-${phase}${failed ? ' failed' : ''}`}
              style={{ '--start': start, '--end': end ?? 'var(--length)', '--row': row }}
              tabIndex={first && index === 0 ? 0 : -1}
              title={description}
              aria-label={description}
              onClick={() => request && ask(request)}
            >
              {failed && <Icon name="close" />}
              <span>{label}</span>
            </button>
          ))}
        </div>
      </div>
    ),
    [lane, first],
  );
}
