import { Code, Group, PasswordInput, Text, TextInput } from '@mantine/core';
import { KeyRound, Plus, Trash2 } from 'lucide-react';
import { API_ROOT, post, remove } from '../api/client';
import { useUser } from '../api/workspace';
import { t } from '../i18n';
import { CopyIcon, IconButton, PageButton, ToolButton } from '../ui/buttons';
import { actionsColumn, PagedTable } from '../ui/DataTable';
import { confirm, Dialog, FormDialog } from '../ui/Dialog';
import { openDialog } from '../ui/dialogs';
import { Empty } from '../ui/Empty';
import { ExpirySelect, expiryOf } from '../ui/ExpirySelect';
import { dateTime } from '../ui/format';
import { Page, Section } from '../ui/Page';
import { useForm } from '../ui/useForm';
import { newPassword } from './UsersPage';

interface Token {
  id: number;
  name: string;
  created_at: number;
  expires_at: number | null;
}

export default function AccountPage() {
  const revoke = ({ id, name }: Token) =>
    confirm({
      title: t('Delete {name}?', { name }),
      text: t('Scripts that use this token will be refused.'),
      action: t('Delete'),
      onSubmit: () => remove(`/tokens/${id}`),
    });
  return (
    <Page
      title={useUser().name}
      actions={
        <PageButton
          icon={KeyRound}
          label={t('Change password')}
          variant="default"
          onClick={() => openDialog(<PasswordDialog />)}
        />
      }
    >
      <Section
        title={t('API tokens')}
        description={t('A script with a token can do what you can. The API is described at {path}.', {
          path: `${API_ROOT}/openapi.json`,
        })}
        actions={<ToolButton icon={Plus} label={t('New token')} onClick={() => openDialog(<TokenDialog />)} />}
      >
        <PagedTable<Token>
          path="/tokens"
          columns={[
            { title: t('Name'), cell: ({ name }) => name },
            { title: t('Created'), cell: ({ created_at }) => dateTime(created_at) },
            { title: t('Expires'), cell: ({ expires_at }) => (expires_at ? dateTime(expires_at) : t('Never')) },
            actionsColumn((token) => <IconButton icon={Trash2} label={t('Delete')} onClick={() => revoke(token)} />),
          ]}
          empty={<Empty compact icon={KeyRound} title={t('No tokens yet')} />}
        />
      </Section>
    </Page>
  );
}

function PasswordDialog() {
  const form = useForm({ old_password: '', password: '' });
  return (
    <FormDialog
      title={t('Change password')}
      action={t('Save')}
      done={t('Saved')}
      onSubmit={() => post('/password', form.values)}
    >
      <PasswordInput
        label={t('Current password')}
        required
        data-autofocus
        autoComplete="current-password"
        {...form.text('old_password')}
      />
      <PasswordInput label={t('New password')} {...newPassword()} {...form.text('password')} />
    </FormDialog>
  );
}

function TokenDialog() {
  const form = useForm({ name: '', days: '90' });
  async function create() {
    const { name, days } = form.values;
    const { token } = await post<{ token: string }>('/tokens', { name, expires_at: expiryOf(days) });
    openDialog(
      <Dialog title={name} size="lg">
        <Text size="sm">
          {t('Copy the token now: it is not shown again. Send it as “Authorization: Bearer TOKEN”.')}
        </Text>
        <Group mt="sm" gap="xs" wrap="nowrap">
          <Code flex={1} p="sm" className="prose">
            {token}
          </Code>
          <CopyIcon value={token} label={t('Copy')} />
        </Group>
      </Dialog>,
    );
  }
  return (
    <FormDialog title={t('New token')} action={t('Create')} onSubmit={create}>
      <TextInput label={t('Name')} required data-autofocus {...form.text('name')} />
      <ExpirySelect {...form.value('days')} />
    </FormDialog>
  );
}
