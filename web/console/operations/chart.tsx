import type { ComponentChildren } from 'preact';
import { useState } from 'preact/hooks';
import type { ResponseOf } from '../../client/index.ts';
import { account } from '../account.ts';
import { clockTime, duration, number } from '../parts/format.tsx';
import { Card } from '../parts/layout.tsx';
import { useLoad } from '../parts/loading.tsx';

const SPAN_SECONDS = 180;
/** A second without a figure is common where events are few. After this long, the last one is history. */
const CURRENT_SECONDS = 3;

type Sample = ResponseOf<'GET /v1/admin/activity'>['samples'][number];
type Figure = Exclude<keyof Sample, 'at'>;

const CHARTS = {
  Throughput: {
    unit: 'per second',
    format: number,
    lines: { Accepted: 'acceptedPerSecond', Handled: 'handledPerSecond', Failed: 'failedPerSecond' },
  },
  Latency: {
    unit: 'accepted to readable',
    format: duration,
    lines: { Median: 'visibleMedianMs', p99: 'visibleP99Ms' },
  },
  Lag: { unit: 'events in the log', format: number, lines: { Waiting: 'backlog' } },
} satisfies Record<string, { unit: string; format(value: number): string; lines: Record<string, Figure> }>;

export const useActivity = () => useLoad(() => account.client.call('GET /v1/admin/activity'), '', { everyMs: 1000 });

/** The next round number whose half is round too. */
function ceilingOf(highest: number): number {
  const power = 10 ** Math.floor(Math.log10(Math.max(highest, 2)));
  return power * ([2, 4, 6, 10].find((step) => step * power >= highest) ?? 10);
}

interface ChartProps {
  title: keyof typeof CHARTS;
  activity: ReturnType<typeof useActivity>;
  children?: ComponentChildren;
}

export function Chart({ title, activity: { value, isOld, loadedAt }, children }: ChartProps) {
  const samples = value?.samples ?? [];
  const { unit, format } = CHARTS[title];
  const lines = Object.entries<Figure>(CHARTS[title].lines);
  const [pointedX, setPointedX] = useState<number>();
  const endMs = Date.parse(samples.at(-1)?.at ?? '');
  const xOf = ({ at }: Sample) => SPAN_SECONDS - (endMs - Date.parse(at)) / 1000;
  const shown = samples.filter((sample) => xOf(sample) >= 0);
  const pointed = pointedX === undefined ? undefined : shown.find((sample) => xOf(sample) >= pointedX);
  const highest = Math.max(0, ...shown.flatMap((sample) => lines.map(([, figure]) => sample[figure] ?? 0)));
  const top = ceilingOf(highest);

  // A value without neighbours is a line of no length, which its round cap shows as a dot.
  const pathOf = (figure: Figure) =>
    shown
      .map((sample, index) => {
        const value = sample[figure];
        const isJoined = (shown[index - 1]?.[figure] ?? null) !== null;
        return value === null ? '' : `${isJoined ? 'L' : 'M'}${xOf(sample)} ${100 - (100 * value) / top}h0`;
      })
      .join('');

  const current = isOld ? [] : shown.filter((sample) => xOf(sample) > SPAN_SECONDS - CURRENT_SECONDS);
  function readout(figure: Figure) {
    const value = (pointed ?? current.findLast((sample) => sample[figure] !== null))?.[figure] ?? null;
    return value === null ? '–' : format(value);
  }

  return (
    <Card title={title} aside={<span class="muted small">{pointed ? clockTime(pointed.at) : unit}</span>}>
      <dl class="legend">
        {lines.map(([name, figure]) => (
          <div key={name} class={figure}>
            <dt>{name}</dt>
            <dd>{readout(figure)}</dd>
          </div>
        ))}
      </dl>
      <div class="chart">
        <div class="scale" aria-hidden="true">
          {[top, top / 2, 0].map((value) => (
            <span key={value}>{format(value)}</span>
          ))}
        </div>
        <svg
          viewBox={`0 0 ${SPAN_SECONDS} 100`}
          preserveAspectRatio="none"
          role="img"
          aria-label={`${title} over three minutes, at most ${format(highest)}`}
          onPointerMove={({ offsetX, currentTarget }) =>
            setPointedX((SPAN_SECONDS * offsetX) / currentTarget.clientWidth)
          }
          onPointerLeave={() => setPointedX(undefined)}
        >
          <path class="grid" d={`M0 0H${SPAN_SECONDS}M0 50H${SPAN_SECONDS}M0 100H${SPAN_SECONDS}`} />
          {pointed && <path class="grid" d={`M${xOf(pointed)} 0V100`} />}
          {lines.toReversed().map(([name, figure]) => (
            <path key={name} class={figure} d={pathOf(figure)} />
          ))}
        </svg>
        <div class="row spread times" aria-hidden="true">
          <span>{isOld ? clockTime(loadedAt - SPAN_SECONDS * 1000) : '3 min ago'}</span>
          <span>{isOld ? clockTime(loadedAt) : 'now'}</span>
        </div>
      </div>
      {children}
    </Card>
  );
}
