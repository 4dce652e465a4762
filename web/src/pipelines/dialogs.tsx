import { FileInput, Radio, TextInput } from '@mantine/core';
import { useLocation } from 'wouter';
import { get, post, remove } from '../api/client';
import type { Mode, PipelineSummary } from '../api/types';
import { useWorkspace } from '../api/workspace';
import { t } from '../i18n';
import { confirm, FormDialog } from '../ui/Dialog';
import { downloadText } from '../ui/download';
import { advise, complain } from '../ui/useAction';
import { useForm } from '../ui/useForm';

type Created = PipelineSummary & { notices?: string[] };

export const listPath = (mode: Mode) => (mode === 'stream' ? '/streaming' : '/batch');

/** Creates a pipeline, and opens it. */
function useCreate() {
  const { base } = useWorkspace();
  const [, navigate] = useLocation();
  return async (body: object, { path = `${base}/pipelines`, search = '' } = {}) => {
    const { id, notices } = await post<Created>(path, body);
    if (notices?.length) advise(notices.join('\n'));
    navigate(`/pipelines/${id}${search}`);
  };
}

export function NewPipelineDialog({ mode }: { mode: Mode }) {
  const create = useCreate();
  const form = useForm({ name: '', description: '', search: '?view=canvas' });
  const { search, ...values } = form.values;
  const text = `${mode === 'stream' ? 'mode: stream\n' : ''}steps: []\n`;
  return (
    <FormDialog
      title={mode === 'stream' ? t('New streaming pipeline') : t('New batch pipeline')}
      action={t('Create')}
      onSubmit={() => create({ ...values, mode, text }, { search })}
    >
      <TextInput label={t('Name')} required data-autofocus {...form.text('name')} />
      <TextInput label={t('Description')} placeholder={t('Optional')} {...form.text('description')} />
      <Radio.Group
        label={t('Start with')}
        description={t('Both edit the same pipeline, and you can switch at any time.')}
        {...form.value('search')}
      >
        <Radio mt={8} value="?view=canvas" label={t('The canvas (DAG)')} />
        <Radio mt={8} value="?view=yaml" label={t('Text (YAML)')} />
      </Radio.Group>
    </FormDialog>
  );
}

export function ImportDialog() {
  const create = useCreate();
  const form = useForm<{ file: File | null; name: string }>({ file: null, name: '' });
  const { file, name } = form.values;
  return (
    <FormDialog
      title={t('Import a pipeline')}
      action={t('Import')}
      disabled={!file}
      onSubmit={async () => create({ name, text: await readText(file!) })}
    >
      <FileInput
        label={t('File')}
        description={t(
          'A pipeline file or a DataX job. Its steps will use the data sources that have the names of its connections.',
        )}
        placeholder={t('Choose…')}
        accept=".yaml,.yml,.json"
        value={file}
        onChange={(chosen) => form.set({ file: chosen, name: name || chosen?.name.replace(/\.\w+$/, '') || '' })}
      />
      <TextInput label={t('Name')} required {...form.text('name')} />
    </FormDialog>
  );
}

/** Refuses other encodings, which would silently garble names and conditions. */
async function readText(file: File): Promise<string> {
  const bytes = await file.arrayBuffer();
  try {
    return new TextDecoder('utf-8', { fatal: true }).decode(bytes);
  } catch {
    throw new Error(t('The file is not UTF-8 text. Save it as UTF-8, and try again.'));
  }
}

export function DuplicateDialog({ pipeline }: { pipeline: PipelineSummary }) {
  const create = useCreate();
  const form = useForm({ name: `${pipeline.name}_copy` });
  return (
    <FormDialog
      title={t('Duplicate')}
      action={t('Create')}
      onSubmit={() => create(form.values, { path: `/pipelines/${pipeline.id}/duplicate` })}
    >
      <TextInput label={t('Name')} required data-autofocus {...form.text('name')} />
    </FormDialog>
  );
}

export function exportPipeline({ id }: PipelineSummary) {
  get<{ file_name: string; text: string }>(`/pipelines/${id}/export`).then(
    ({ file_name, text }) => downloadText(file_name, text),
    complain,
  );
}

export function deletePipeline({ id, name }: PipelineSummary) {
  confirm({
    title: t('Delete {name}?', { name }),
    text: t('Its versions, schedule and runs go with it. This cannot be undone.'),
    action: t('Delete'),
    onSubmit: () => remove(`/pipelines/${id}`),
  });
}
