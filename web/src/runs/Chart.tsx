import { Group, Text } from '@mantine/core';
import { useElementSize } from '@mantine/hooks';
import { useState } from 'react';
import { t } from '../i18n';
import { clock } from '../ui/format';
import './runs.css';

type Sample = [time: number, value: number];

const HEIGHT = 170;
const MARGIN = { left: 56, right: 8, top: 10, bottom: 22 };

function roundUp(value: number): number {
  const power = 10 ** Math.floor(Math.log10(value));
  return power * ([1, 2, 4, 6, 8].find((factor) => factor * power >= value) ?? 10);
}

export function Chart({
  title,
  points,
  format,
}: {
  title: string;
  points: Sample[];
  format: (value: number) => string;
}) {
  const { ref, width } = useElementSize();
  const [pointer, setPointer] = useState<number>();
  const [start, end] = [points[0]?.[0] ?? 0, points.at(-1)?.[0] ?? 0];
  const top = roundUp(Math.max(2, ...points.map(([, value]) => value)));
  const x = (time: number) =>
    MARGIN.left + ((time - start) / (end - start || 1)) * (width - MARGIN.left - MARGIN.right);
  const y = (value: number) => MARGIN.top + (1 - value / top) * (HEIGHT - MARGIN.top - MARGIN.bottom);
  const line = points.map(([time, value]) => `${x(time)},${y(value)}`).join(' ');
  const [pointed] =
    pointer === undefined ? [] : points.toSorted(([a], [b]) => Math.abs(x(a) - pointer) - Math.abs(x(b) - pointer));
  return (
    <div className="card" style={{ padding: '12px 16px' }}>
      <Group justify="space-between" mb={6} ref={ref}>
        <Text size="sm" fw={600}>
          {title}
        </Text>
        <Text size="xs" c="dimmed">
          {points.length < 2 ? t('Too short for a chart') : pointed && `${clock(pointed[0])} · ${format(pointed[1])}`}
        </Text>
      </Group>
      {points.length > 1 && width > 0 && (
        <svg
          className="chart"
          role="img"
          aria-label={title}
          width={width}
          height={HEIGHT}
          onPointerMove={(event) => setPointer(event.clientX - event.currentTarget.getBoundingClientRect().left)}
          onPointerLeave={() => setPointer(undefined)}
        >
          {[0, top / 2, top].map((value) => (
            <g key={value}>
              <line x1={x(start)} x2={x(end)} y1={y(value)} y2={y(value)} />
              <text x={MARGIN.left - 8} y={y(value) + 4} textAnchor="end">
                {format(value)}
              </text>
            </g>
          ))}
          <text x={x(start)} y={HEIGHT - 4}>
            {clock(start)}
          </text>
          <text x={x(end)} y={HEIGHT - 4} textAnchor="end">
            {clock(end)}
          </text>
          <polygon points={`${x(start)},${y(0)} ${line} ${x(end)},${y(0)}`} />
          <polyline points={line} />
          {pointed && <circle cx={x(pointed[0])} cy={y(pointed[1])} r={4} />}
        </svg>
      )}
    </div>
  );
}
