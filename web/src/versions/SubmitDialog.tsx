import { Text, TextInput } from '@mantine/core';
import { post } from '../api/client';
import type { PipelineSummary } from '../api/types';
import { t } from '../i18n';
import { FormDialog } from '../ui/Dialog';
import { useForm } from '../ui/useForm';
import { DRAFT, VersionDiff } from './VersionDiff';

export function SubmitDialog({ pipeline: { id, revision, latest_version } }: { pipeline: PipelineSummary }) {
  const form = useForm({ comment: '' });
  const number = (latest_version ?? 0) + 1;
  return (
    <FormDialog
      title={t('Submit version {number}', { number })}
      size={latest_version ? 'xl' : 'md'}
      action={t('Submit')}
      done={t('v{number} submitted', { number })}
      onSubmit={() => post(`/pipelines/${id}/versions`, { revision, ...form.values })}
    >
      <Text size="sm">{t('A version never changes. Production runs it once an operator publishes it.')}</Text>
      <TextInput label={t('Comment')} data-autofocus {...form.text('comment')} />
      {latest_version && <VersionDiff pipelineId={id} from={String(latest_version)} to={DRAFT} />}
    </FormDialog>
  );
}
