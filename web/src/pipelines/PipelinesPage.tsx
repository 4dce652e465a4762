import { Group, Text } from '@mantine/core';
import { useDebouncedValue } from '@mantine/hooks';
import { Activity, CalendarClock, CopyPlus, Download, FileUp, Plus, Trash2, Workflow } from 'lucide-react';
import { useState } from 'react';
import { Link } from 'wouter';
import type { Mode, PipelineSummary } from '../api/types';
import { useWorkspace } from '../api/workspace';
import { t } from '../i18n';
import { MoreMenu, PageButton } from '../ui/buttons';
import { actionsColumn, PagedTable } from '../ui/DataTable';
import { openDialog } from '../ui/dialogs';
import { Empty } from '../ui/Empty';
import { dateTime } from '../ui/format';
import { StatusBadge } from '../ui/labels';
import { Page, SearchBox } from '../ui/Page';
import { Tile } from '../ui/Tile';
import { deletePipeline, DuplicateDialog, exportPipeline, ImportDialog, NewPipelineDialog } from './dialogs';
import { VersionBadges } from './VersionBadges';

export default function PipelinesPage({ mode }: { mode: Mode }) {
  const { base, environment, isDevProd, can } = useWorkspace();
  const [search, setSearch] = useState('');
  const [q] = useDebouncedValue(search, 150);
  const isStream = mode === 'stream';
  const icon = isStream ? Activity : Workflow;

  const name = ({ id, name, description, scheduled }: PipelineSummary) => (
    <Group gap="sm" wrap="nowrap">
      <Tile icon={icon} />
      <div>
        <Link href={`/pipelines/${id}`} className="link">
          {name}
        </Link>
        <Text size="xs" c="dimmed">
          {description}
        </Text>
      </div>
      {scheduled && <CalendarClock size={14} className="muted" aria-label={t('Scheduled')} />}
    </Group>
  );
  const actions = (pipeline: PipelineSummary) => (
    <MoreMenu
      actions={[
        can.edit && {
          icon: CopyPlus,
          label: t('Duplicate'),
          onClick: () => openDialog(<DuplicateDialog pipeline={pipeline} />),
        },
        { icon: Download, label: t('Export'), onClick: () => exportPipeline(pipeline) },
        can.edit && { icon: Trash2, label: t('Delete'), danger: true, onClick: () => deletePipeline(pipeline) },
      ]}
    />
  );
  const advice =
    isDevProd && environment === 'prod'
      ? t('Production shows the pipelines that have been published.')
      : t('Draw one on the canvas, or import a file that the command line runs.');

  return (
    <Page
      title={isStream ? t('Streaming pipelines') : t('Batch pipelines')}
      description={
        isStream
          ? t('Follow the changes of a database, and keep a target in step with it.')
          : t('Read, reshape and write data, on demand or on a schedule.')
      }
      actions={
        can.edit && (
          <>
            <PageButton
              icon={FileUp}
              label={t('Import')}
              variant="default"
              onClick={() => openDialog(<ImportDialog />)}
            />
            <PageButton
              icon={Plus}
              label={t('New pipeline')}
              onClick={() => openDialog(<NewPipelineDialog mode={mode} />)}
            />
          </>
        )
      }
    >
      <SearchBox w={280} placeholder={t('Search pipelines')} value={search} onChange={setSearch} />
      <PagedTable<PipelineSummary>
        path={`${base}/pipelines`}
        query={{ mode, q, environment }}
        refreshMs={5000}
        columns={[
          { title: t('Name'), cell: name },
          isDevProd && { title: t('Version'), cell: (pipeline) => <VersionBadges {...pipeline} /> },
          { title: t('Last run'), cell: lastRun, tight: true },
          {
            title: t('Last change'),
            tight: true,
            cell: ({ updated_at, updated_by }) => (
              <span className="muted">{`${dateTime(updated_at)} · ${updated_by}`}</span>
            ),
          },
          actionsColumn(actions),
        ]}
        empty={
          q ? (
            <Empty icon={icon} title={t('Nothing found')} />
          ) : (
            <Empty icon={icon} title={t('No pipelines yet')} text={advice} />
          )
        }
      />
    </Page>
  );
}

const lastRun = ({ last_run: run }: PipelineSummary) =>
  run ? (
    <Link
      href={`/runs/${run.id}`}
      className="link"
      style={{ display: 'flex', gap: 8, alignItems: 'center', fontWeight: 400 }}
    >
      <StatusBadge status={run.status} />
      <span className="muted">{dateTime(run.started_at)}</span>
    </Link>
  ) : (
    <span className="muted">{t('Never run')}</span>
  );
