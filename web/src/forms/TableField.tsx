import { Group, SegmentedControl, Text } from '@mantine/core';
import { useMutation } from '@tanstack/react-query';
import { CircleCheck, Table2, X } from 'lucide-react';
import { useMemo, useState } from 'react';
import { partOf } from '../api/catalog';
import { get } from '../api/client';
import type { List } from '../api/types';
import { useWorkspace } from '../api/workspace';
import { textOf } from '../document/value';
import { t } from '../i18n';
import { CopyIcon, IconButton, ToolButton } from '../ui/buttons';
import { openDialog } from '../ui/dialogs';
import { ErrorNote } from '../ui/ErrorNote';
import { Picker } from '../ui/Picker';
import { labelOf, placeholderOf, type ControlProps } from './control';
import { CreateTableDialog } from './CreateTableDialog';
import { asChoices } from './pickers';
import { isTableExpression, optionWith, ScopeContext, useBrowse, useScope, type Tables } from './scope';
import { SeveralTables } from './SeveralTables';
import { SqlBox } from './ValueControl';

/** One table, or for an input also several, or a query in their place. */
export function TableField(props: ControlProps) {
  const { option, value } = props;
  const { step, options, set, disabled } = useScope();
  const [wanted, setWanted] = useState(isTableExpression(textOf(value)) ? 'several' : 'one');
  const way = step.options.has('query') ? 'query' : isTableExpression(textOf(value)) ? 'several' : wanted;
  const query = options.find(({ name }) => name === 'query');
  if (option.shape.label !== 'table expression') return <OneTable {...props} />;

  function choose(next: string) {
    setWanted(next === 'query' ? 'one' : next);
    if (next === 'query') set({ [option.name]: undefined, query: '' });
    else set({ query: undefined, [option.name]: next === 'several' ? value : undefined });
  }
  const ways = [
    { value: 'one', label: t('Single table') },
    { value: 'several', label: t('Multiple tables') },
    ...(query ? [{ value: 'query', label: t('Query') }] : []),
  ];
  return (
    <>
      <SegmentedControl size="xs" disabled={disabled} data={ways} value={way} onChange={choose} />
      {way === 'one' && <OneTable {...props} />}
      {way === 'several' && <SeveralTables {...props} />}
      {way === 'query' && (
        <SqlBox
          label={t('Query')}
          hint={query && placeholderOf(query)}
          value={textOf(step.options.get('query'))}
          onChange={(text) => set({ query: text }, 'query')}
        />
      )}
    </>
  );
}

function OneTable({ option, value, onChange }: ControlProps) {
  const scope = useScope();
  const { step, options, source, disabled } = scope;
  const { environment } = useWorkspace();
  // A system either has an option for the database, or takes it as part of the table's name.
  const databaseOption = optionWith(options, 'database');
  const [browsed, setBrowsed] = useState('');
  const database = databaseOption ? textOf(step.options.get(databaseOption.name)) : browsed;
  const databases = useBrowse<List<string> & { default: string }>(source, 'databases', {}, !databaseOption);
  const tables = useBrowse<Tables>(source, 'tables', { database });
  const spelling = databaseOption ? 'name' : 'ref';
  const choices = useMemo(
    () => tables.data?.items.map((it) => ({ value: it[spelling], label: it.name })) ?? [],
    [tables.data, spelling],
  );
  const exact = useMutation({
    async mutationFn(name: string) {
      const [found] = (await get<Tables>(`/sources/${source?.id}/tables`, { environment, database, q: name, exact: 1 }))
        .items;
      if (!found) throw new Error(t('There is no table named {name}', { name }));
      onChange(found[spelling]);
    },
  });
  const creates = options.some(({ name, shape }) => name === 'create' && partOf(shape, 'boolean'));
  const isOff = disabled || !source;
  return (
    <>
      <Group gap={6} wrap="nowrap">
        {!databaseOption && (databases.data?.items.length ?? 0) > 1 && (
          <Group w={130}>
            <Picker
              label={t('Database')}
              placeholder={databases.data?.default}
              disabled={isOff}
              query={databases}
              choices={asChoices(databases.data?.items)}
              value={browsed}
              onChange={setBrowsed}
            />
          </Group>
        )}
        <Picker
          label={labelOf(option)}
          placeholder={source ? undefined : t('Choose a data source first')}
          disabled={isOff}
          allowsAny
          query={tables}
          choices={choices}
          value={textOf(value)}
          onChange={(name) => (exact.reset(), onChange(name))}
          onExactMatch={exact.mutate}
        />
        <CopyIcon value={textOf(value)} label={t('Copy the table name')} />
        {creates && value && !disabled && (
          <IconButton icon={X} label={t('Clear')} onClick={() => onChange(undefined)} />
        )}
      </Group>
      <ErrorNote error={exact.error ?? scope.table.error} />
      <Group gap="xs" justify="space-between" wrap="nowrap">
        <TableStatus />
        {creates && !isOff && (
          <ToolButton
            icon={Table2}
            label={t('Create table')}
            flex="none"
            ml="auto"
            onClick={() =>
              openDialog(
                <ScopeContext value={scope}>
                  <CreateTableDialog tableOption={option} />
                </ScopeContext>,
              )
            }
          />
        )}
      </Group>
    </>
  );
}

function TableStatus() {
  const table = useScope().table.data?.table;
  if (table === undefined) return null;
  if (table === null) {
    return (
      <Text size="xs" c="var(--warning)">
        {t('This table does not exist yet.')}
      </Text>
    );
  }
  const facts = [
    t('Fields: {count}', { count: table.fields.length }),
    table.rows > 0 && t('About {count} rows', { count: table.rows }),
    table.key.length ? t('Key: {names}', { names: table.key.join(', ') }) : t('No primary key'),
  ];
  return (
    <Group gap={6} wrap="nowrap" fz="xs" c="dimmed">
      <CircleCheck size={14} color="var(--good)" />
      {facts.filter(Boolean).join(' · ')}
    </Group>
  );
}
