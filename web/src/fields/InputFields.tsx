import { Group } from '@mantine/core';
import { Columns3, KeyRound, Trash2 } from 'lucide-react';
import { useState } from 'react';
import { useScope } from '../forms/scope';
import { t } from '../i18n';
import { RowButton } from '../ui/buttons';
import { Empty } from '../ui/Empty';
import { ErrorNote } from '../ui/ErrorNote';
import { matches } from '../ui/format';
import { Spinner } from '../ui/Loaded';
import { SearchBox } from '../ui/Page';
import { VirtualList } from '../ui/VirtualList';
import { FieldTools } from './FieldTools';
import { detailsOf, useFieldList } from './useFieldList';
import './fields.css';

export const KeyMark = () => <KeyRound size={12} color="var(--warning)" aria-label={t('Primary key')} />;

export function InputFields() {
  const { input, disabled } = useScope();
  const list = useFieldList(input.data?.fields);
  const [search, setSearch] = useState('');
  const { entries, available } = list;
  return (
    <>
      <Group gap={6} wrap="nowrap">
        <SearchBox size="xs" flex={1} placeholder={t('Search fields')} value={search} onChange={setSearch} />
        {!disabled && <FieldTools list={list} />}
      </Group>
      <ErrorNote error={list.error ?? input.error} />
      {entries.length > 0 ? (
        <div className="card field-table">
          <div className="field-row field-heading">
            <span>{t('Fields: {count}', { count: entries.length })}</span>
            <span>{t('Type')}</span>
            <span>{t('Mapping type')}</span>
            <span>{t('Comment')}</span>
          </div>
          <VirtualList
            items={entries.filter(({ name }) => matches(name, search))}
            rowHeight={32}
            label={t('Output fields')}
          >
            {(entry) => {
              const { type, mapType, comment, isKey } = detailsOf(entry, available);
              return (
                <div className="list-row field-row" role="listitem">
                  <Group gap={6} wrap="nowrap" miw={0}>
                    <span className="clip">{entry.name}</span>
                    {isKey && <KeyMark />}
                  </Group>
                  <span className="clip field-type">{type}</span>
                  <span className="clip field-type">{mapType}</span>
                  <span className="clip muted" title={comment}>
                    {comment}
                  </span>
                  {!disabled && entries.length > 1 && (
                    <RowButton
                      icon={Trash2}
                      label={t('Remove {name}', { name: entry.name })}
                      onClick={() => list.write(entries.filter((other) => other !== entry))}
                    />
                  )}
                </div>
              );
            }}
          </VirtualList>
        </div>
      ) : input.isFetching ? (
        <Spinner />
      ) : (
        !input.error && (
          <Empty compact icon={Columns3} title={t('No fields yet')} text={t('Choose what to read under Settings.')} />
        )
      )}
    </>
  );
}
