import { Group, SimpleGrid, Tabs } from '@mantine/core';
import { Workflow } from 'lucide-react';
import { useEffect } from 'react';
import { useLocation, useParams } from 'wouter';
import { useStored } from '../api/queries';
import type { List, RunDetail } from '../api/types';
import { useChoice, useProjectOf, useWorkspace } from '../api/workspace';
import { t, titleOf } from '../i18n';
import { PageButton } from '../ui/buttons';
import { DataTable } from '../ui/DataTable';
import { ErrorNote } from '../ui/ErrorNote';
import { compact, count, dateTime, duration } from '../ui/format';
import { StatusBadge } from '../ui/labels';
import { Loaded } from '../ui/Loaded';
import { Page } from '../ui/Page';
import { Chart } from './Chart';
import { Comparisons } from './Comparisons';
import { Rejects } from './Rejects';
import { RunControls } from './RunControls';
import { RunFigures } from './RunFigures';
import { RunLog } from './RunLog';
import { isActive, POLL_MS, useRun } from './useRun';

export default function RunPage() {
  const run = useRun(Number(useParams().id));
  const isHere = useProjectOf(run.data?.project_id);
  return <Loaded query={run}>{(data) => isHere && <Details run={data} />}</Loaded>;
}

function Details({ run }: { run: RunDetail }) {
  const [, navigate] = useLocation();
  const { isDevProd } = useWorkspace();
  useEffect(() => {
    if (isDevProd) useChoice.setState({ environment: run.environment });
  }, [isDevProd, run.environment]);
  const facts = [
    dateTime(run.started_at ?? run.created_at),
    titleOf(run.trigger),
    run.started_by,
    run.version && `v${run.version}`,
    run.bizdate && `bizdate=${run.bizdate}`,
    ...Object.entries(run.params).map(([name, value]) => `${name}=${value}`),
  ];
  const steps = Object.entries(run.steps);
  return (
    <Page
      title={`${run.pipeline} #${run.id}`}
      description={
        <Group gap="xs" mt={4}>
          <StatusBadge status={run.status} />
          {facts.filter(Boolean).join(' · ')}
        </Group>
      }
      actions={
        <>
          <PageButton
            icon={Workflow}
            label={t('Open pipeline')}
            variant="default"
            onClick={() => navigate(`/pipelines/${run.pipeline_id}`)}
          />
          <RunControls run={run} size="sm" onResumed={({ id }) => navigate(`/runs/${id}`)} />
        </>
      }
    >
      <ErrorNote error={run.error} />
      <div className="card" style={{ padding: 16 }}>
        <RunFigures run={run} />
      </div>
      {run.verify ? <Comparisons comparisons={run.verify} /> : <Charts run={run} />}
      <Tabs defaultValue="log" keepMounted={false}>
        <Tabs.List mb="sm">
          <Tabs.Tab value="log">{t('Log')}</Tabs.Tab>
          {steps.length > 0 && <Tabs.Tab value="steps">{t('Steps')}</Tabs.Tab>}
          <Tabs.Tab value="rejects">{t('Rejected rows')}</Tabs.Tab>
        </Tabs.List>
        <Tabs.Panel value="log" className="card" mah={480} display="flex">
          <RunLog run={run} />
        </Tabs.Panel>
        <Tabs.Panel value="steps">
          <DataTable
            rows={steps}
            columns={[
              { title: t('Step'), cell: ([name]) => name },
              { title: t('Rows'), cell: ([, { rows }]) => count(rows), right: true },
              isActive(run) && { title: t('Rows per second'), cell: ([, { rate }]) => count(rate), right: true },
            ]}
          />
        </Tabs.Panel>
        <Tabs.Panel value="rejects">
          <Rejects run={run} />
        </Tabs.Panel>
      </Tabs>
    </Page>
  );
}

function Charts({ run }: { run: RunDetail }) {
  const { data, refetch } = useStored<List<{ at: number; rate: number; lag_ms: number | null }>>(
    `/runs/${run.id}/samples`,
    undefined,
    { refetchInterval: isActive(run) && 2 * POLL_MS },
  );
  useEffect(() => void refetch({ cancelRefetch: false }), [run.status, refetch]);
  const samples = data?.items ?? [];
  const isStream = run.mode === 'stream';
  return (
    <SimpleGrid cols={isStream ? 2 : 1}>
      <Chart title={t('Rows per second')} points={samples.map(({ at, rate }) => [at, rate])} format={compact} />
      {isStream && (
        <Chart
          title={t('Lag')}
          points={samples.flatMap(({ at, lag_ms }) => (lag_ms === null ? [] : [[at, lag_ms]]))}
          format={duration}
        />
      )}
    </SimpleGrid>
  );
}
