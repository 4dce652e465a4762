import { Checkbox, Group, Select, Textarea } from '@mantine/core';
import { post } from '../api/client';
import type { Need } from '../api/types';
import { useOptionalWorkspace, useSources, useUser, useUsers } from '../api/workspace';
import { t, titleOf } from '../i18n';
import { FormDialog } from '../ui/Dialog';
import { ExpirySelect, expiryOf } from '../ui/ExpirySelect';
import { environmentChoices } from '../ui/labels';
import { useForm } from '../ui/useForm';

const PRODUCTION_ACCOUNT = 'project';

/** Asks a source's owner for permissions. What the owner asks for, for anyone, holds at once. */
export default function RequestDialog({ need }: { need: Need }) {
  const me = useUser();
  const project = useOptionalWorkspace()?.project;
  const source = useSources().data?.items.find(({ id }) => id === need.source_id);
  const users = useUsers().data?.items ?? [];
  const isOwner = source?.can_manage;
  const form = useForm({
    holder: need.holder === 'project' ? PRODUCTION_ACCOUNT : String(me.id),
    environment: need.environment,
    permissions: need.permissions,
    days: '',
    reason: '',
  });
  const { holder, days, ...values } = form.values;
  const isForProject = holder === PRODUCTION_ACCOUNT;
  const holders = (isOwner ? users : [me]).map(({ id, name }) => ({ value: String(id), label: name }));
  if (project)
    holders.push({ value: PRODUCTION_ACCOUNT, label: t('Production account of {name}', { name: project.name }) });
  const environment = isForProject ? 'prod' : values.environment;
  const whose = isForProject ? { project_id: project?.id } : isOwner && { user_id: Number(holder) };
  const explanations = {
    read: t('Browse, preview and read rows'),
    write: t('Write rows'),
    execute: t('Create tables, and run SQL before or after a load'),
  };
  return (
    <FormDialog
      title={
        isOwner
          ? t('Grant access to {name}', { name: need.source })
          : t('Request access to {name}', { name: need.source })
      }
      action={isOwner ? t('Grant') : t('Send request')}
      done={isOwner ? t('Access granted') : t('Request sent to {name}', { name: source?.owner ?? '' })}
      disabled={values.permissions.length === 0}
      onSubmit={() =>
        post('/grants', { ...values, ...whose, environment, source_id: need.source_id, expires_at: expiryOf(days) })
      }
    >
      <Select label={t('Holder')} data={holders} {...form.value('holder')} />
      <Checkbox.Group label={t('Permissions')} {...form.value('permissions')}>
        {Object.entries(explanations).map(([permission, text]) => (
          <Checkbox key={permission} mt={8} value={permission} label={titleOf(permission)} description={text} />
        ))}
      </Checkbox.Group>
      <Group grow>
        <Select
          label={t('Environment')}
          data={environmentChoices()}
          disabled={isForProject}
          {...form.value('environment')}
          value={environment}
        />
        <ExpirySelect {...form.value('days')} />
      </Group>
      <Textarea label={t('Reason')} {...form.text('reason')} />
    </FormDialog>
  );
}
