import { Progress, SimpleGrid, Text } from '@mantine/core';
import type { RunDetail } from '../api/types';
import { t } from '../i18n';
import { count, duration, NONE } from '../ui/format';
import { elapsedOf, isActive } from './useRun';

export function RunFigures({ run, columns }: { run: RunDetail; columns?: number }) {
  const elapsed = elapsedOf(run);
  const rate = isActive(run) ? run.rate : elapsed ? (run.rows_read * 1000) / elapsed : 0;
  const figures = [
    [t('Rows read'), count(run.rows_read)],
    [t('Rows written'), count(run.rows_written)],
    [t('Rejected'), count(run.rows_rejected)],
    [t('Rows per second'), count(rate)],
    [t('Duration'), elapsed === null ? NONE : duration(elapsed)],
  ];
  if (run.mode === 'stream') figures.push([t('Lag'), run.lag_ms === null ? NONE : duration(run.lag_ms)]);
  return (
    <>
      <SimpleGrid cols={columns ?? figures.length} spacing="sm">
        {figures.map(([label, value]) => (
          <div key={label} role="group" aria-label={label}>
            <Text size="xs" c="dimmed">
              {label}
            </Text>
            <Text fz={columns ? 17 : 22} fw={600} style={{ fontVariantNumeric: 'tabular-nums' }}>
              {value}
            </Text>
          </div>
        ))}
      </SimpleGrid>
      {isActive(run) && run.mode === 'batch' && !!run.rows_expected && (
        <Progress
          mt="sm"
          size="sm"
          aria-label={t('Progress')}
          value={Math.min((100 * run.rows_read) / run.rows_expected, 99)}
        />
      )}
    </>
  );
}
