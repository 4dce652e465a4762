import { Group, SegmentedControl, Select, Text, Textarea, TextInput } from '@mantine/core';
import { ClipboardPaste, ListChecks, Plus, RotateCcw } from 'lucide-react';
import { useCatalog } from '../api/catalog';
import { post } from '../api/client';
import { t } from '../i18n';
import { IconButton, ToolButton } from '../ui/buttons';
import { FormDialog } from '../ui/Dialog';
import { openDialog } from '../ui/dialogs';
import { useForm } from '../ui/useForm';
import { ManageFieldsDialog } from './ManageFieldsDialog';
import { entryOf, type FieldList, type Listed } from './useFieldList';

export function FieldTools({ list }: { list: FieldList }) {
  return (
    <Group gap={6} wrap="nowrap">
      <ToolButton
        icon={ListChecks}
        label={t('Manage fields')}
        onClick={() => openDialog(<ManageFieldsDialog list={list} />)}
      />
      <ToolButton
        icon={ClipboardPaste}
        label={t('Batch add')}
        onClick={() => openDialog(<BatchAddDialog list={list} />)}
      />
      <ToolButton icon={Plus} label={t('Add field')} onClick={() => openDialog(<AddFieldDialog list={list} />)} />
      {list.isListed && (
        <IconButton icon={RotateCcw} label={t('Use all fields again')} onClick={() => list.write(undefined)} />
      )}
    </Group>
  );
}

const EXAMPLES = {
  JSON: '[\n  {"name": "sku", "type": "int", "comment": "Stock unit"},\n  {"name": "label", "type": "String"}\n]',
  TEXT: 'sku,int\nlabel,varchar(40),String,Shown in the shop',
  DDL: 'CREATE TABLE parts (\n  sku INT PRIMARY KEY,\n  label VARCHAR(40)\n);',
};

function BatchAddDialog({ list }: { list: FieldList }) {
  const form = useForm<{ format: keyof typeof EXAMPLES; text: string }>({ format: 'JSON', text: '' });
  const { format, text } = form.values;
  const explanations = {
    JSON: t('A list of objects with name, and optionally type, mapType and comment.'),
    TEXT: t('Name, type, mapping type and comment, with commas or tabs. A line break, ; or . ends a field.'),
    DDL: t('A CREATE TABLE statement of MySQL or PostgreSQL.'),
  };
  async function replace() {
    list.write((await post<{ fields: Listed[] }>('/fields/parse', { text })).fields.map(entryOf));
  }
  return (
    <FormDialog title={t('Batch add')} size="lg" action={t('OK')} disabled={!text.trim()} onSubmit={replace}>
      <SegmentedControl size="xs" w="fit-content" data={Object.keys(EXAMPLES)} {...form.value('format')} />
      <Textarea
        aria-label={t('Fields')}
        description={explanations[format]}
        data-autofocus
        rows={12}
        spellCheck={false}
        classNames={{ input: 'mono' }}
        placeholder={EXAMPLES[format]}
        {...form.text('text')}
      />
      <Text size="xs" c="var(--warning)">
        {t('These fields replace the current list.')}
      </Text>
    </FormDialog>
  );
}

function AddFieldDialog({ list }: { list: FieldList }) {
  const { map_types } = useCatalog();
  const form = useForm({ name: '', type: '', mapType: undefined as string | undefined, comment: '' });
  const isTaken = list.entries.some(({ name }) => name === form.values.name);
  return (
    <FormDialog
      title={t('Add field')}
      action={t('Add')}
      disabled={isTaken}
      onSubmit={() => list.write([...list.entries, entryOf(form.values)])}
    >
      <TextInput
        label={t('Name')}
        required
        data-autofocus
        error={isTaken && t('This name is taken')}
        {...form.text('name')}
      />
      <Group grow gap="sm">
        <TextInput label={t('Type')} placeholder="varchar(255)" {...form.text('type')} />
        <Select label={t('Mapping type')} clearable data={map_types} {...form.value('mapType')} />
      </Group>
      <TextInput label={t('Comment')} {...form.text('comment')} />
    </FormDialog>
  );
}
