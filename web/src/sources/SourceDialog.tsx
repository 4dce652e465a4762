import { Autocomplete, Group, SegmentedControl, Select, Switch, Text, TextInput } from '@mantine/core';
import { useMutation } from '@tanstack/react-query';
import { Copy, PlugZap } from 'lucide-react';
import { findSystem, useCatalog } from '../api/catalog';
import { patch, post } from '../api/client';
import { refreshLive } from '../api/queries';
import type { Connection, Source } from '../api/types';
import { useOptionalWorkspace, useSources, useUsers } from '../api/workspace';
import { declared, t } from '../i18n';
import { ToolButton } from '../ui/buttons';
import { FormDialog } from '../ui/Dialog';
import { ErrorNote } from '../ui/ErrorNote';
import { environmentChoices, environmentName } from '../ui/labels';
import { systemLook } from '../ui/looks';
import { Tile } from '../ui/Tile';
import { useForm } from '../ui/useForm';
import { connectionBody, ConnectionForm } from './ConnectionForm';
import { TestSteps, type TestResult } from './TestSteps';

interface Props {
  /** The one to edit. */
  source?: Source;
  /** For a new one: the systems that it may be of. */
  systems?: string[];
  onCreated?: (source: Source) => void;
}

export const regionsOf = (sources: Source[] = []): string[] =>
  [...new Set(sources.map(({ region }) => region).filter(Boolean))].sort();

export function SourceDialog({ source, systems, onCreated }: Props) {
  const catalog = useCatalog();
  const workspace = useOptionalWorkspace();
  const users = useUsers().data?.items ?? [];
  const regions = regionsOf(useSources().data?.items);
  const offered = catalog.systems.filter(({ system }) => systems?.includes(system) ?? true);
  const form = useForm({
    name: source?.name ?? '',
    system: source?.system ?? offered[0]?.system,
    region: source?.region ?? '',
    description: source?.description ?? '',
    owner: String(source?.owner_id),
    hasDev: source?.has_dev ?? workspace?.isDevProd ?? false,
    shown: workspace?.environment ?? 'prod',
    prod: source?.prod ?? {},
    dev: source?.dev ?? {},
  });
  const { name, region, description, owner, hasDev } = form.values;
  const system = findSystem(catalog, form.values.system);
  const environment = hasDev ? form.values.shown : 'prod';
  const connection = form.values[environment];
  const other = environment === 'dev' ? 'prod' : 'dev';
  const isBlank = ({ host, url }: Connection) => hasDev && system?.kind === 'database' && !host && !url;
  const test = useMutation({
    mutationFn: (tested: Connection) =>
      post<TestResult>('/sources/test', {
        system: system?.system,
        connection: connectionBody(tested),
        source_id: source?.id,
        environment,
      }),
  });

  async function save() {
    if (isBlank(form.values[other])) {
      form.set({ shown: other });
      throw new Error(t('Fill in this connection too.'));
    }
    const dev = hasDev ? connectionBody(form.values.dev) : source ? null : undefined;
    const body = { region, description, prod: connectionBody(form.values.prod), dev };
    if (source) {
      await patch(`/sources/${source.id}`, { ...body, owner_id: Number(owner) });
      return void refreshLive();
    }
    const project_id =
      workspace?.can.administer || workspace?.project.role === 'developer' ? workspace.project.id : undefined;
    const created = await post<Source>('/sources', { ...body, name, system: system?.system, project_id });
    onCreated?.(created);
  }

  return (
    <FormDialog
      title={source ? t('Edit {name}', { name }) : t('New data source')}
      size={620}
      action={source ? t('Save') : t('Create')}
      done={t('Data source saved')}
      onSubmit={save}
      extra={
        system?.kind === 'database' && (
          <ToolButton
            icon={PlugZap}
            label={t('Test connection')}
            size="sm"
            loading={test.isPending}
            onClick={() => test.mutate(connection)}
          />
        )
      }
    >
      <Group gap="sm" grow>
        <TextInput label={t('Name')} required data-autofocus disabled={!!source} {...form.text('name')} />
        <Select
          label={t('System')}
          disabled={!!source}
          leftSection={<Tile {...systemLook(system?.system)} size={22} />}
          data={offered.map(({ system, title }) => ({ value: system, label: declared(title) }))}
          {...form.value('system')}
        />
      </Group>
      <Group gap="sm" grow>
        <Autocomplete label={t('Region')} placeholder={t('Optional')} data={regions} {...form.value('region')} />
        <TextInput label={t('Description')} placeholder={t('Optional')} {...form.text('description')} />
        {source && (
          <Select
            label={t('Owner')}
            data={users.map(({ id, name }) => ({ value: String(id), label: name }))}
            {...form.value('owner')}
          />
        )}
      </Group>
      <Group justify="space-between" h={30}>
        <Switch label={t('A second connection, for Dev-Prod projects')} {...form.check('hasDev')} />
        {hasDev && <SegmentedControl size="xs" data={environmentChoices()} {...form.value('shown')} />}
      </Group>
      {isBlank(connection) && !isBlank(form.values[other]) && (
        <ToolButton
          icon={Copy}
          label={t('Copy from {environment}', { environment: environmentName(other) })}
          w="fit-content"
          onClick={() => form.set({ [environment]: connectionBody(form.values[other]) })}
        />
      )}
      {system?.kind === 'embedded' && (
        <Text size="sm" c="dimmed">
          {t('The server keeps this database in a file of its own, so there is nothing to fill in.')}
        </Text>
      )}
      {system && (
        <ConnectionForm
          system={system}
          connection={connection}
          onChange={(next) => form.set({ [environment]: next })}
        />
      )}
      {test.variables === connection && (test.data ? <TestSteps {...test.data} /> : <ErrorNote error={test.error} />)}
    </FormDialog>
  );
}
