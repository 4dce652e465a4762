import { Group } from '@mantine/core';
import type { UseQueryResult } from '@tanstack/react-query';
import { X } from 'lucide-react';
import type { List } from '../api/types';
import { textOf } from '../document/value';
import { t } from '../i18n';
import { UploadButton, useUploads } from '../sources/uploads';
import { IconButton } from '../ui/buttons';
import { Picker } from '../ui/Picker';
import { labelOf, placeholderOf, type ControlProps } from './control';
import { namesOf, useBrowse, useScope } from './scope';

export const asChoices = (names: string[] = []) => names.map((name) => ({ value: name, label: name }));

function OptionalName({ option, value, onChange, query }: ControlProps & { query: UseQueryResult<List<string>> }) {
  const { disabled, source } = useScope();
  return (
    <Group gap={6} wrap="nowrap">
      <Picker
        label={labelOf(option)}
        placeholder={placeholderOf(option)}
        disabled={disabled || !source}
        allowsAny
        query={query}
        choices={asChoices(query.data?.items)}
        value={textOf(value)}
        onChange={onChange}
      />
      <IconButton icon={X} label={t('Clear')} disabled={disabled || !value} onClick={() => onChange(undefined)} />
    </Group>
  );
}

export function DatabasePicker(props: ControlProps) {
  return <OptionalName {...props} query={useBrowse(useScope().source, 'databases', {})} />;
}

export function PartitionPicker(props: ControlProps) {
  const { source, tableRef, table } = useScope();
  return <OptionalName {...props} query={useBrowse(source, 'partitions', { table: tableRef }, !!table.data?.table)} />;
}

export function UploadPicker({ option, value, onChange }: ControlProps) {
  const { disabled, step } = useScope();
  const uploads = useUploads();
  return (
    <Group gap={6} wrap="nowrap">
      <Picker
        label={labelOf(option)}
        placeholder={t('Choose a file, or type a name')}
        disabled={disabled}
        allowsAny
        query={uploads}
        choices={asChoices(namesOf(uploads.data?.items))}
        value={textOf(value)}
        onChange={onChange}
      />
      {step.type === 'input' && !disabled && <UploadButton onUploaded={onChange} />}
    </Group>
  );
}
