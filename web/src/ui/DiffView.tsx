import { Text } from '@mantine/core';
import { t } from '../i18n';
import { VirtualList } from './VirtualList';
import './diff.css';

export interface DiffLine {
  op: string;
  text: string;
}

export function DiffView({ lines }: { lines: DiffLine[] }) {
  const firstChange = lines.findIndex(({ op }) => op !== ' ');
  if (firstChange < 0) {
    return (
      <Text className="card" c="dimmed" size="sm" p="md">
        {t('No differences')}
      </Text>
    );
  }
  return (
    <VirtualList
      items={lines}
      rowHeight={20}
      label={t('Differences')}
      className="card mono"
      style={{ maxHeight: '46vh' }}
      active={Math.min(firstChange + 8, lines.length - 1)}
    >
      {({ op, text }) => (
        <div className="diff-line" data-op={op}>
          {op} {text}
        </div>
      )}
    </VirtualList>
  );
}
