import { Radio, TextInput } from '@mantine/core';
import { Plus } from 'lucide-react';
import { post } from '../api/client';
import { refreshStored } from '../api/queries';
import type { Project } from '../api/types';
import { useChoice } from '../api/workspace';
import { t } from '../i18n';
import { PageButton } from '../ui/buttons';
import { FormDialog } from '../ui/Dialog';
import { openDialog } from '../ui/dialogs';
import { useForm } from '../ui/useForm';

export const NewProjectButton = ({ variant = 'filled' }) => (
  <PageButton icon={Plus} label={t('New project')} variant={variant} onClick={() => openDialog(<NewProjectDialog />)} />
);

export const describeMode = (mode: Project['mode']) =>
  mode === 'basic'
    ? t('One environment. What is saved is what runs.')
    : t('Developers work against development connections. Production runs only published versions.');

function NewProjectDialog() {
  const form = useForm({ name: '', mode: 'basic' });
  async function create() {
    const { id } = await post<Project>('/projects', form.values);
    await refreshStored();
    useChoice.setState({ projectId: id, environment: 'dev' });
  }
  return (
    <FormDialog title={t('New project')} action={t('Create')} onSubmit={create}>
      <TextInput label={t('Name')} required data-autofocus {...form.text('name')} />
      <Radio.Group label={t('Mode')} {...form.value('mode')}>
        <Radio mt={8} value="basic" label={t('Basic')} description={describeMode('basic')} />
        <Radio mt={8} value="dev_prod" label="Dev-Prod" description={describeMode('dev_prod')} />
      </Radio.Group>
    </FormDialog>
  );
}
