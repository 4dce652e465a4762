import { Badge, Group, Stack, Tabs } from '@mantine/core';
import { ChevronDown, ChevronUp, Play } from 'lucide-react';
import { Link } from 'wouter';
import type { Validation } from '../api/types';
import { t } from '../i18n';
import { Verdict } from '../runs/Comparisons';
import { RunControls } from '../runs/RunControls';
import { RunFigures } from '../runs/RunFigures';
import { RunLog } from '../runs/RunLog';
import { isActive } from '../runs/useRun';
import { IconButton } from '../ui/buttons';
import { Empty } from '../ui/Empty';
import { ErrorNote } from '../ui/ErrorNote';
import { StatusBadge } from '../ui/labels';
import { Preview } from './Preview';
import { Problems } from './Problems';
import { setEditor, useEditor, type DockTab } from './store';

export function Dock({ validation }: { validation?: Validation }) {
  const tab = useEditor((state) => state.dock);
  const status = useEditor((state) => state.run?.status);
  const found = validation ? validation.problems.length + validation.needs.length : 0;
  return (
    <Tabs
      className="dock"
      value={tab ?? null}
      allowTabDeactivation
      onChange={(next) => setEditor({ dock: (next ?? undefined) as DockTab | undefined })}
      styles={{ list: { '--tab-border-color': 'transparent' } }}
    >
      <Group justify="space-between" px={6} wrap="nowrap">
        <Tabs.List h={38}>
          <Tabs.Tab value="problems" rightSection={found > 0 && <Badge color="orange">{found}</Badge>}>
            {t('Problems')}
          </Tabs.Tab>
          <Tabs.Tab value="preview">{t('Preview')}</Tabs.Tab>
          <Tabs.Tab value="run" rightSection={status && <StatusBadge status={status} />}>
            {t('Last run')}
          </Tabs.Tab>
        </Tabs.List>
        <IconButton
          icon={tab ? ChevronDown : ChevronUp}
          label={tab ? t('Collapse') : t('Expand')}
          onClick={() => setEditor({ dock: tab ? undefined : 'problems' })}
        />
      </Group>
      {tab && (
        <div className="dock-content" role="tabpanel">
          {{ problems: <Problems validation={validation} />, preview: <Preview />, run: <LatestRun /> }[tab]}
        </div>
      )}
    </Tabs>
  );
}

function LatestRun() {
  const run = useEditor((state) => state.run);
  if (!run)
    return (
      <Empty
        compact
        icon={Play}
        title={t('Never run')}
        text={t('While it runs, the edges show their rows and rates.')}
      />
    );
  return (
    <Group h="100%" gap={0} align="stretch" wrap="nowrap">
      <Stack w={400} maw="55%" p="md" gap="sm" style={{ overflow: 'auto', borderRight: '1px solid var(--line)' }}>
        <Group gap="xs">
          <Link href={`/runs/${run.id}`} className="link" style={{ color: 'var(--accent)', flex: 1 }}>
            {t('Details of run #{id}', { id: String(run.id) })}
          </Link>
          {run.verify && <Verdict matches={run.verify.every(({ matches }) => matches)} />}
          {!isActive(run) && <RunControls run={run} />}
        </Group>
        <ErrorNote error={run.error} />
        <RunFigures run={run} columns={3} />
      </Stack>
      <RunLog run={run} />
    </Group>
  );
}
