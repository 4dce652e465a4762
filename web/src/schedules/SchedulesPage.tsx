import { Badge } from '@mantine/core';
import { CalendarClock, CalendarRange, Pencil, Plus, Trash2 } from 'lucide-react';
import { Link } from 'wouter';
import { remove } from '../api/client';
import type { Schedule } from '../api/types';
import { useWorkspace } from '../api/workspace';
import { t } from '../i18n';
import { IconButton, PageButton } from '../ui/buttons';
import { actionsColumn, PagedTable } from '../ui/DataTable';
import { confirm } from '../ui/Dialog';
import { openDialog } from '../ui/dialogs';
import { Empty } from '../ui/Empty';
import { dateTime } from '../ui/format';
import { Page } from '../ui/Page';
import BackfillDialog from './BackfillDialog';
import ScheduleDialog, { useBatchPipelines } from './ScheduleDialog';

export default function SchedulesPage() {
  const { base, can } = useWorkspace();
  const pipelines = useBatchPipelines();
  const when = ({ cron, time_zone, after_pipeline_id }: Schedule) =>
    cron ? (
      <>
        <span className="mono">{cron}</span> <span className="muted">· {time_zone}</span>
      </>
    ) : (
      t('After {name}', { name: pipelines.find(({ value }) => value === String(after_pipeline_id))?.label ?? '' })
    );
  return (
    <Page
      title={t('Schedules')}
      description={t('Scheduled runs use the project’s production account, and never overlap.')}
      actions={
        can.schedule && (
          <PageButton icon={Plus} label={t('New schedule')} onClick={() => openDialog(<ScheduleDialog />)} />
        )
      }
    >
      <PagedTable<Schedule>
        path={`${base}/schedules`}
        columns={[
          { title: t('Pipeline'), cell: name },
          { title: t('When'), cell: when },
          { title: t('Next run'), cell: ({ next_at }) => dateTime(next_at), tight: true },
          { title: t('Retries'), cell: ({ retries }) => retries, right: true },
          {
            title: t('Status'),
            cell: ({ enabled }) => (
              <Badge color={enabled ? 'green' : 'gray'}>{enabled ? t('Enabled') : t('Disabled')}</Badge>
            ),
          },
          can.schedule && actionsColumn(actions),
        ]}
        empty={
          <Empty
            icon={CalendarClock}
            title={t('No schedules yet')}
            text={t('Run a batch pipeline at set times, or after another one succeeds.')}
          />
        }
      />
    </Page>
  );
}

const name = ({ pipeline_id, pipeline }: Schedule) => (
  <Link href={`/pipelines/${pipeline_id}`} className="link">
    {pipeline}
  </Link>
);

const actions = ({ pipeline_id: id, pipeline }: Schedule) => (
  <>
    <IconButton icon={Pencil} label={t('Edit')} onClick={() => openDialog(<ScheduleDialog pipelineId={id} />)} />
    <IconButton
      icon={CalendarRange}
      label={t('Backfill')}
      onClick={() => openDialog(<BackfillDialog pipelineId={id} />)}
    />
    <IconButton
      icon={Trash2}
      label={t('Delete')}
      onClick={() =>
        confirm({
          title: t('Delete the schedule of {name}?', { name: pipeline }),
          text: t('The pipeline itself stays.'),
          action: t('Delete'),
          onSubmit: () => remove(`/pipelines/${id}/schedule`),
        })
      }
    />
  </>
);
