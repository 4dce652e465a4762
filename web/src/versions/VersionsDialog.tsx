import { Badge, Button, Group, Select, Stack, Text } from '@mantine/core';
import { ArrowRight, GitBranch } from 'lucide-react';
import { post } from '../api/client';
import { useStored } from '../api/queries';
import type { List, Need } from '../api/types';
import { ALL, useWorkspace } from '../api/workspace';
import { t } from '../i18n';
import { warnOfNeeds } from '../sources/warnOfNeeds';
import { actionsColumn, DataTable } from '../ui/DataTable';
import { Dialog, FormDialog } from '../ui/Dialog';
import { openDialog } from '../ui/dialogs';
import { Empty } from '../ui/Empty';
import { dateTime } from '../ui/format';
import { Loaded } from '../ui/Loaded';
import { useForm } from '../ui/useForm';
import { DRAFT, VersionDiff } from './VersionDiff';

interface Version {
  number: number;
  comment: string;
  created_at: number;
  created_by: string;
  published: boolean;
}

export function VersionsDialog({ pipelineId }: { pipelineId: number }) {
  return (
    <Dialog title={t('Versions')} size={880}>
      <Loaded query={useStored<List<Version>>(`/pipelines/${pipelineId}/versions`, ALL, { gcTime: 0 })}>
        {({ items }) =>
          items.length ? (
            <Versions pipelineId={pipelineId} versions={items.toSorted((a, b) => b.number - a.number)} />
          ) : (
            <Empty
              compact
              icon={GitBranch}
              title={t('No versions yet')}
              text={t('Submit the draft to make the first.')}
            />
          )
        }
      </Loaded>
    </Dialog>
  );
}

function Versions({ pipelineId, versions }: { pipelineId: number; versions: Version[] }) {
  const { can } = useWorkspace();
  const [latest, previous] = versions.map(({ number }) => String(number));
  const compared = useForm({ from: previous ?? latest ?? DRAFT, to: previous && latest ? latest : DRAFT });
  const live = versions.find(({ published }) => published)?.number;
  const choices = [
    { value: DRAFT, label: t('Draft') },
    ...versions.map(({ number }) => ({ value: String(number), label: `v${number}` })),
  ];

  function action({ number, published }: Version) {
    if (published) return <Badge color="green">{t('In production')}</Badge>;
    if (!can.publish) return null;
    const isOlder = live !== undefined && number < live;
    const label = isOlder ? t('Roll back') : t('Publish');
    const publish = () => post<{ needs: Need[] }>(`/pipelines/${pipelineId}/versions/${number}/publish`);
    const dialog = (
      <FormDialog
        title={isOlder ? t('Roll back to version {number}', { number }) : t('Publish version {number}', { number })}
        size={live ? 'xl' : 'md'}
        action={label}
        done={t('v{number} published', { number })}
        onSubmit={async () => warnOfNeeds((await publish()).needs)}
      >
        <Text size="sm">{t('Production will use this version from its next run.')}</Text>
        {live && <VersionDiff pipelineId={pipelineId} from={String(live)} to={String(number)} />}
      </FormDialog>
    );
    return (
      <Button size="compact-sm" fz="xs" variant={isOlder ? 'default' : 'filled'} onClick={() => openDialog(dialog)}>
        {label}
      </Button>
    );
  }

  return (
    <Stack>
      <div style={{ maxHeight: 240, overflow: 'auto' }}>
        <DataTable<Version>
          rows={versions}
          columns={[
            { title: t('Version'), cell: ({ number }) => <b>v{number}</b> },
            { title: t('Comment'), cell: ({ comment }) => comment },
            {
              title: t('Submitted'),
              cell: ({ created_at, created_by }) => `${dateTime(created_at)} · ${created_by}`,
              tight: true,
            },
            actionsColumn(action),
          ]}
        />
      </div>
      <Group gap="xs">
        <Text size="sm" fw={600}>
          {t('Differences')}
        </Text>
        <Select aria-label={t('From version')} size="xs" w={100} data={choices} {...compared.value('from')} />
        <ArrowRight size={14} />
        <Select aria-label={t('To version')} size="xs" w={100} data={choices} {...compared.value('to')} />
      </Group>
      <VersionDiff pipelineId={pipelineId} {...compared.values} />
    </Stack>
  );
}
