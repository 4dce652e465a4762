import { Button, Group, Select, Stack, TextInput } from '@mantine/core';
import { useDebouncedValue } from '@mantine/hooks';
import { keepPreviousData } from '@tanstack/react-query';
import { useLive } from '../api/queries';
import type { List } from '../api/types';
import { t } from '../i18n';
import { DataTable } from '../ui/DataTable';

interface Props {
  cron: string;
  zone: string;
  onChange: (changes: { cron?: string; zone?: string }) => void;
}

export function CronFields({ cron, zone, onChange }: Props) {
  const [settled] = useDebouncedValue(cron, 200);
  const next = useLive<List<{ local: string; bizdate: string }>>(
    '/cron/preview',
    { cron: settled, time_zone: zone, count: 3 },
    { placeholderData: keepPreviousData },
  );
  const presets = {
    '*/15 * * * *': t('Every 15 minutes'),
    '0 * * * *': t('Hourly'),
    '0 2 * * *': t('Daily'),
    '0 2 * * 1': t('Weekly'),
    '0 2 1 * *': t('Monthly'),
  };
  return (
    <Stack gap="xs">
      <Group grow gap="sm" align="start">
        <TextInput
          label={t('Cron expression')}
          classNames={{ input: 'mono' }}
          value={cron}
          error={next.error?.message}
          onChange={(event) => onChange({ cron: event.currentTarget.value })}
        />
        <Select
          label={t('Time zone')}
          searchable
          limit={50}
          data={[...new Set([zone, 'UTC', ...Intl.supportedValuesOf('timeZone')])]}
          value={zone}
          onChange={(chosen) => chosen && onChange({ zone: chosen })}
        />
      </Group>
      <Group gap={6}>
        {Object.entries(presets).map(([preset, label]) => (
          <Button
            key={preset}
            size="compact-xs"
            variant={preset === cron ? 'light' : 'default'}
            onClick={() => onChange({ cron: preset })}
          >
            {label}
          </Button>
        ))}
      </Group>
      {next.data && (
        <DataTable
          rows={next.data.items}
          columns={[
            { title: t('Next times'), cell: ({ local }) => local },
            { title: '${bizdate}', cell: ({ bizdate }) => bizdate },
          ]}
        />
      )}
    </Stack>
  );
}
