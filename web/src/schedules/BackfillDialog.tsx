import { Group, Text, TextInput } from '@mantine/core';
import { useLocation } from 'wouter';
import { post } from '../api/client';
import type { List, Run } from '../api/types';
import { useChoice, useWorkspace } from '../api/workspace';
import { t } from '../i18n';
import { FormDialog } from '../ui/Dialog';
import { toBizdate } from '../ui/format';
import { announce } from '../ui/useAction';
import { useForm } from '../ui/useForm';

export default function BackfillDialog({ pipelineId }: { pipelineId: number }) {
  const [, navigate] = useLocation();
  const { isDevProd } = useWorkspace();
  const form = useForm({ from: '', to: '' });
  async function start() {
    const { from, to } = form.values;
    const body = { from: toBizdate(from), to: toBizdate(to) };
    const { items } = await post<List<Run>>(`/pipelines/${pipelineId}/backfill`, body);
    announce(t('Runs queued: {count}', { count: items.length }));
    if (isDevProd) useChoice.setState({ environment: 'prod' });
    navigate(`/runs?pipeline=${pipelineId}`);
  }
  return (
    <FormDialog title={t('Backfill')} action={t('Start')} onSubmit={start}>
      <Text size="sm">{t('Runs the pipeline in production once for each business date, oldest first.')}</Text>
      <Group grow gap="sm">
        <TextInput type="date" label={t('First date')} required data-autofocus {...form.text('from')} />
        <TextInput type="date" label={t('Last date')} required min={form.values.from} {...form.text('to')} />
      </Group>
    </FormDialog>
  );
}
