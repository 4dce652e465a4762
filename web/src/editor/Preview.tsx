import { Badge, Group, SegmentedControl, Text } from '@mantine/core';
import { useVirtualizer } from '@tanstack/react-virtual';
import { Eye, RefreshCw } from 'lucide-react';
import { useRef } from 'react';
import { findType, useCatalog, type Catalog } from '../api/catalog';
import { useLive } from '../api/queries';
import type { Field } from '../api/types';
import { useWorkspace } from '../api/workspace';
import { excerptUpTo, findStep, joinSource, splitSource } from '../document/pipeline';
import { t } from '../i18n';
import { IconButton } from '../ui/buttons';
import { Empty } from '../ui/Empty';
import { Loaded } from '../ui/Loaded';
import { editor, setEditor, useEditor } from './store';

const ROWS = 100;
const MAX_CELL_CHARACTERS = 2000;

interface Sample {
  fields: Field[];
  rows: (string | null)[][];
}

function previewSource(source: string) {
  setEditor({ dock: 'preview', preview: { source, text: excerptUpTo(editor().drawn, splitSource(source).step) } });
}

const exitsOf = (catalog: Catalog, name: string) =>
  findType(catalog, findStep(editor().drawn, name)?.type)?.exits ?? [];

export const previewStep = (catalog: Catalog, name: string) =>
  previewSource(joinSource(name, exitsOf(catalog, name)[0]));

export function Preview() {
  const preview = useEditor((state) => state.preview);
  if (preview) return <Rows {...preview} />;
  return (
    <Empty
      compact
      icon={Eye}
      title={t('See the rows at any step')}
      text={t('Choose the eye on a step, or select it and press P. A preview never writes.')}
    />
  );
}

function Rows({ source, text }: { source: string; text: string }) {
  const { base, environment } = useWorkspace();
  const { step, exit } = splitSource(source);
  const exits = exitsOf(useCatalog(), step);
  const isStale =
    excerptUpTo(
      useEditor((state) => state.drawn),
      step,
    ) !== text;
  const sample = useLive<Sample>(
    `${base}/preview`,
    { text, step: source, rows: ROWS, environment },
    { gcTime: 0, refetchOnWindowFocus: false },
  );
  return (
    <>
      <Group gap="xs" px={12} h={36} flex="none" wrap="nowrap" style={{ borderBottom: '1px solid var(--line)' }}>
        <b className="clip">{step}</b>
        {exit && (
          <SegmentedControl
            size="xs"
            data={exits}
            value={exit}
            onChange={(next) => previewSource(joinSource(step, next))}
          />
        )}
        {sample.data && (
          <Text size="xs" c="dimmed" flex="none">
            {t('Rows: {rows} · Fields: {fields}', { rows: sample.data.rows.length, fields: sample.data.fields.length })}
          </Text>
        )}
        {isStale && <Badge color="orange">{t('Edited since')}</Badge>}
        <IconButton
          icon={RefreshCw}
          label={t('Refresh')}
          ml="auto"
          loading={sample.isRefetching}
          onClick={() => (isStale ? previewSource(source) : void sample.refetch())}
        />
      </Group>
      <Loaded query={sample}>{(data) => <Grid key={sample.dataUpdatedAt} {...data} />}</Loaded>
    </>
  );
}

function Grid({ fields, rows }: Sample) {
  const scroller = useRef<HTMLDivElement>(null);
  const widthOf = (column: number) => {
    const texts = [fields[column]?.name, fields[column]?.type, ...rows.map((row) => row[column])];
    return Math.min(Math.max(...texts.map((text) => (text?.length ?? 4) * 7.6 + 32), 84), 320);
  };
  const virtualizer = useVirtualizer({
    horizontal: true,
    count: fields.length,
    getScrollElement: () => scroller.current,
    estimateSize: widthOf,
    overscan: 2,
  });
  const columns = virtualizer.getVirtualItems();
  const row = { width: virtualizer.getTotalSize(), minWidth: '100%', paddingLeft: columns[0]?.start };
  const isNumber = (column: number) => ['Long', 'Double'].includes(fields[column]?.map_type ?? '');
  const cell = (column: number, width: number) => ({
    width,
    textAlign: isNumber(column) ? ('right' as const) : undefined,
  });
  return (
    <div ref={scroller} className="preview-grid" role="table" aria-label={t('Preview')}>
      <div>
        <div role="row" style={row}>
          {columns.map(({ index, size }) => (
            <div key={index} role="columnheader" style={cell(index, size)}>
              <Text fz={12.5} fw={600} truncate>
                {fields[index]?.name}
              </Text>
              <Text fz={11} c="dimmed" truncate>
                {fields[index]?.type}
              </Text>
            </div>
          ))}
        </div>
        {rows.map((values, position) => (
          <div key={position} role="row" style={row}>
            {columns.map(({ index, size }) => {
              const value = values[index]?.slice(0, MAX_CELL_CHARACTERS);
              return (
                <div key={index} role="cell" className="clip" style={cell(index, size)} title={value}>
                  {value?.replace(/\r?\n/g, '↵') ?? <i>NULL</i>}
                </div>
              );
            })}
          </div>
        ))}
      </div>
    </div>
  );
}
