import { Badge, Group, Select } from '@mantine/core';
import { History, X } from 'lucide-react';
import { useState } from 'react';
import { Link, useSearchParams } from 'wouter';
import type { Run } from '../api/types';
import { useWorkspace } from '../api/workspace';
import { t, titleOf } from '../i18n';
import { ToolButton } from '../ui/buttons';
import { PagedTable } from '../ui/DataTable';
import { Empty } from '../ui/Empty';
import { count, dateTime, duration, NONE } from '../ui/format';
import { choicesOf, StatusBadge } from '../ui/labels';
import { Page } from '../ui/Page';
import { elapsedOf } from './useRun';

const STATUSES = ['queued', 'running', 'succeeded', 'failed', 'stopped', 'skipped'];

export default function RunsPage() {
  const { base, environment } = useWorkspace();
  const [search, setSearch] = useSearchParams();
  const [status, setStatus] = useState<string | null>(null);
  const pipeline_id = search.get('pipeline');
  return (
    <Page title={t('Runs')} description={t('What has run in this project, newest first.')}>
      <Group gap="xs">
        <Select
          aria-label={t('Status')}
          placeholder={t('Any status')}
          clearable
          data={choicesOf(STATUSES)}
          value={status}
          onChange={setStatus}
        />
        {pipeline_id && <ToolButton icon={X} label={t('Show all pipelines')} size="sm" onClick={() => setSearch({})} />}
      </Group>
      <PagedTable<Run>
        path={`${base}/runs`}
        query={{ environment, status, pipeline_id }}
        refreshMs={3000}
        columns={[
          { title: t('Run'), cell: name },
          { title: t('Status'), cell: (run) => <StatusBadge status={run.status} /> },
          { title: t('Started'), cell: (run) => dateTime(run.started_at), tight: true },
          { title: t('Trigger'), cell: (run) => [titleOf(run.trigger), run.started_by].filter(Boolean).join(' · ') },
          { title: t('Business date'), cell: (run) => run.bizdate || NONE, tight: true },
          { title: t('Duration'), cell: (run) => (run.started_at ? duration(elapsedOf(run) ?? 0) : NONE), right: true },
          { title: t('Rows written'), cell: (run) => count(run.rows_written), right: true },
          { title: t('Rejected'), cell: (run) => count(run.rows_rejected), right: true },
        ]}
        empty={
          <Empty
            icon={History}
            title={t('No runs')}
            text={t('Open a pipeline and choose Run, or give it a schedule.')}
          />
        }
      />
    </Page>
  );
}

const name = ({ id, pipeline, kind }: Run) => (
  <Group gap={8}>
    <Link href={`/runs/${id}`} className="link">
      {pipeline} <span className="muted">#{id}</span>
    </Link>
    {kind === 'verify' && <Badge color="gray">{t('Verify')}</Badge>}
  </Group>
);
