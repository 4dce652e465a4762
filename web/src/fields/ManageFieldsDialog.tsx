import { Checkbox, Group, Stack } from '@mantine/core';
import { ChevronLeft, ChevronRight } from 'lucide-react';
import { useState } from 'react';
import { t } from '../i18n';
import { IconButton } from '../ui/buttons';
import { FormDialog } from '../ui/Dialog';
import { matches } from '../ui/format';
import { SearchBox } from '../ui/Page';
import { VirtualList } from '../ui/VirtualList';
import { detailsOf, type Entry, type FieldList } from './useFieldList';

export function ManageFieldsDialog({ list }: { list: FieldList }) {
  const [selected, setSelected] = useState(list.entries);
  const [ticked, setTicked] = useState(new Set<string>());
  const all = new Map([...list.available.keys()].map((name): [string, Entry] => [name, { name, value: name }]));
  for (const entry of list.entries) all.set(entry.name, entry);
  const selectedNames = new Set(selected.map(({ name }) => name));
  const unselected = [...all.values()].filter(({ name }) => !selectedNames.has(name));
  const isTicked = ({ name }: Entry) => ticked.has(name);

  function tick(entries: Entry[], isOn: boolean) {
    const next = new Set(ticked);
    for (const { name } of entries) {
      if (isOn) next.add(name);
      else next.delete(name);
    }
    setTicked(next);
  }
  function move(from: Entry[], next: Entry[]) {
    setSelected(next);
    tick(from, false);
  }
  const side = { list, isTicked, tick };
  return (
    <FormDialog
      title={t('Manage fields')}
      size={760}
      action={t('OK')}
      disabled={selected.length === 0}
      onSubmit={() => list.write(selected)}
    >
      <Group wrap="nowrap" gap="sm">
        <Side title={t('Unselected')} entries={unselected} {...side} />
        <Stack gap="xs">
          <IconButton
            icon={ChevronRight}
            label={t('Move to selected')}
            variant="default"
            disabled={!unselected.some(isTicked)}
            onClick={() => move(unselected, [...selected, ...unselected.filter(isTicked)])}
          />
          <IconButton
            icon={ChevronLeft}
            label={t('Move to unselected')}
            variant="default"
            disabled={!selected.some(isTicked)}
            onClick={() =>
              move(
                selected,
                selected.filter((entry) => !isTicked(entry)),
              )
            }
          />
        </Stack>
        <Side title={t('Selected')} entries={selected} {...side} />
      </Group>
    </FormDialog>
  );
}

interface SideProps {
  title: string;
  entries: Entry[];
  list: FieldList;
  isTicked: (entry: Entry) => boolean;
  tick: (entries: Entry[], isOn: boolean) => void;
}

function Side({ title, entries, list, isTicked, tick }: SideProps) {
  const [search, setSearch] = useState('');
  const shown = entries.filter(({ name }) => matches(name, search));
  const isAll = shown.length > 0 && shown.every(isTicked);
  return (
    <div className="card" style={{ flex: 1 }}>
      <Stack gap={8} p={10}>
        <Checkbox
          size="xs"
          fw={600}
          label={`${title} (${entries.length})`}
          checked={isAll}
          indeterminate={!isAll && shown.some(isTicked)}
          onChange={() => tick(shown, !isAll)}
        />
        <SearchBox size="xs" placeholder={t('Search fields')} value={search} onChange={setSearch} />
      </Stack>
      <VirtualList items={shown} rowHeight={30} label={title} style={{ height: 'min(340px, 46vh)' }}>
        {(entry) => (
          <label className="list-row">
            <Checkbox
              size="xs"
              aria-label={entry.name}
              checked={isTicked(entry)}
              onChange={() => tick([entry], !isTicked(entry))}
            />
            <span className="clip" style={{ flex: 1 }}>
              {entry.name}
            </span>
            <span className="clip field-type">{detailsOf(entry, list.available).type}</span>
          </label>
        )}
      </VirtualList>
    </div>
  );
}
