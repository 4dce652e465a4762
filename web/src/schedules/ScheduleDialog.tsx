import { Group, Input, NumberInput, SegmentedControl, Select, Switch } from '@mantine/core';
import { put } from '../api/client';
import { useStored } from '../api/queries';
import type { List, PipelineSummary, Schedule } from '../api/types';
import { ALL, useWorkspace } from '../api/workspace';
import { t } from '../i18n';
import { warnOfNeeds } from '../sources/warnOfNeeds';
import { Dialog, FormDialog } from '../ui/Dialog';
import { Loaded } from '../ui/Loaded';
import { PairsInput } from '../ui/PairsInput';
import { useForm } from '../ui/useForm';
import { CronFields } from './CronFields';

export function useBatchPipelines() {
  const query = { mode: 'batch', environment: 'prod', ...ALL };
  const pipelines = useStored<List<PipelineSummary>>(`${useWorkspace().base}/pipelines`, query).data?.items ?? [];
  return pipelines.map(({ id, name, scheduled }) => ({ value: String(id), label: name, scheduled }));
}

/** Without a pipeline, it lets the user choose one that has no schedule. */
export default function ScheduleDialog({ pipelineId }: { pipelineId?: number }) {
  const stored = useStored<{ schedule: Schedule | null }>(`/pipelines/${pipelineId}/schedule`, undefined, {
    enabled: pipelineId !== undefined,
    gcTime: 0,
  });
  if (pipelineId === undefined || stored.data) return <Form pipelineId={pipelineId} schedule={stored.data?.schedule} />;
  return (
    stored.error && (
      <Dialog title={t('Schedule')}>
        <Loaded query={stored}>{() => null}</Loaded>
      </Dialog>
    )
  );
}

function Form({ pipelineId, schedule }: { pipelineId?: number; schedule?: Schedule | null }) {
  const pipelines = useBatchPipelines();
  const form = useForm({
    pipeline: pipelineId?.toString() ?? null,
    enabled: schedule?.enabled ?? true,
    trigger: schedule?.after_pipeline_id ? 'after' : 'cron',
    cron: schedule?.cron ?? '0 2 * * *',
    zone: schedule?.time_zone ?? Intl.DateTimeFormat().resolvedOptions().timeZone,
    after: schedule?.after_pipeline_id?.toString() ?? null,
    params: Object.entries(schedule?.params ?? {}),
    retries: schedule?.retries ?? 0,
    delay: schedule?.retry_delay_seconds ?? 60,
    limit: schedule?.time_limit_seconds ?? '',
    missed: schedule?.missed ?? 'all',
  });
  const { values } = form;
  const isCron = values.trigger === 'cron';

  async function save() {
    const saved = await put<{ schedule: Schedule }>(`/pipelines/${values.pipeline}/schedule`, {
      enabled: values.enabled,
      cron: isCron ? values.cron : null,
      time_zone: values.zone,
      after_pipeline_id: isCron ? null : Number(values.after),
      params: Object.fromEntries(values.params),
      retries: Number(values.retries),
      retry_delay_seconds: Number(values.delay),
      time_limit_seconds: Number(values.limit) || null,
      missed: values.missed,
    });
    warnOfNeeds(saved.schedule.needs);
  }

  const whole = { min: 0, allowDecimal: false };
  return (
    <FormDialog
      title={t('Schedule')}
      size={640}
      action={t('Save')}
      done={t('Schedule saved')}
      disabled={!values.pipeline || (!isCron && !values.after)}
      onSubmit={save}
      extra={<Switch label={t('Enabled')} {...form.check('enabled')} />}
    >
      {pipelineId === undefined && (
        <Select
          label={t('Pipeline')}
          searchable
          nothingFoundMessage={t('Nothing found')}
          data={pipelines.filter(({ scheduled }) => !scheduled)}
          {...form.value('pipeline')}
        />
      )}
      <SegmentedControl
        data={[
          { value: 'cron', label: t('At set times') },
          { value: 'after', label: t('After another pipeline succeeds') },
        ]}
        {...form.value('trigger')}
      />
      {isCron ? (
        <>
          <CronFields cron={values.cron} zone={values.zone} onChange={form.set} />
          <Select
            label={t('Times missed while the server was down')}
            data={[
              { value: 'latest', label: t('Run the latest one') },
              { value: 'all', label: t('Run them all, in order') },
              { value: 'none', label: t('Run none') },
            ]}
            {...form.value('missed')}
          />
        </>
      ) : (
        <Select
          label={t('Runs after')}
          searchable
          data={pipelines.filter(({ value }) => value !== values.pipeline)}
          {...form.value('after')}
        />
      )}
      <Group grow gap="sm">
        <NumberInput label={t('Retries')} {...whole} {...form.value('retries')} />
        <NumberInput label={t('Retry after (seconds)')} {...whole} {...form.value('delay')} />
        <NumberInput label={t('Time limit (seconds)')} placeholder={t('None')} {...whole} {...form.value('limit')} />
      </Group>
      <Input.Wrapper label={t('Parameters')}>
        <PairsInput label={t('Parameters')} pairs={values.params} onChange={(params) => form.set({ params })} />
      </Input.Wrapper>
    </FormDialog>
  );
}
