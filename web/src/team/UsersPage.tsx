import { Badge, Checkbox, PasswordInput, TextInput } from '@mantine/core';
import { Ban, KeyRound, ShieldCheck, UserPlus } from 'lucide-react';
import { patch, post } from '../api/client';
import type { User } from '../api/types';
import { t } from '../i18n';
import { MoreMenu, PageButton } from '../ui/buttons';
import { actionsColumn, PagedTable } from '../ui/DataTable';
import { FormDialog } from '../ui/Dialog';
import { openDialog } from '../ui/dialogs';
import { dateTime } from '../ui/format';
import { Page } from '../ui/Page';
import { useAction } from '../ui/useAction';
import { useForm } from '../ui/useForm';

export default function UsersPage() {
  const change = useAction(({ id, ...changes }: Partial<User>) => patch(`/users/${id}`, changes), t('Saved'));
  const actions = ({ id, name, admin, disabled }: User) => (
    <MoreMenu
      actions={[
        { icon: KeyRound, label: t('Set password'), onClick: () => openDialog(<PasswordDialog id={id} name={name} />) },
        {
          icon: ShieldCheck,
          label: admin ? t('Make an ordinary user') : t('Make an administrator'),
          onClick: () => change.mutate({ id, admin: !admin }),
        },
        {
          icon: Ban,
          label: disabled ? t('Enable') : t('Disable'),
          danger: !disabled,
          onClick: () => change.mutate({ id, disabled: !disabled }),
        },
      ]}
    />
  );
  return (
    <Page
      title={t('Users')}
      description={t('Everyone who can log in. What they may do is set in each project.')}
      actions={<PageButton icon={UserPlus} label={t('New user')} onClick={() => openDialog(<NewUserDialog />)} />}
    >
      <PagedTable<User>
        path="/users"
        columns={[
          { title: t('Name'), cell: ({ name }) => name },
          { title: t('Role'), cell: ({ admin }) => (admin ? <Badge>{t('Administrator')}</Badge> : t('User')) },
          {
            title: t('Status'),
            cell: ({ disabled }) => (
              <Badge color={disabled ? 'gray' : 'green'}>{disabled ? t('Disabled') : t('Enabled')}</Badge>
            ),
          },
          { title: t('Created'), cell: ({ created_at }) => dateTime(created_at) },
          actionsColumn(actions),
        ]}
      />
    </Page>
  );
}

export const newPassword = () => ({
  description: t('At least 8 characters.'),
  required: true,
  autoComplete: 'new-password',
});

function NewUserDialog() {
  const form = useForm({ name: '', password: '', admin: false });
  return (
    <FormDialog title={t('New user')} action={t('Create')} onSubmit={() => post('/users', form.values)}>
      <TextInput label={t('User name')} required data-autofocus autoComplete="off" {...form.text('name')} />
      <PasswordInput label={t('Password')} {...newPassword()} {...form.text('password')} />
      <Checkbox
        label={t('Administrator')}
        description={t('Manages users, and has every right in every project.')}
        {...form.check('admin')}
      />
    </FormDialog>
  );
}

function PasswordDialog({ id, name }: { id: number; name: string }) {
  const form = useForm({ password: '' });
  return (
    <FormDialog
      title={name}
      action={t('Set password')}
      done={t('Saved')}
      onSubmit={() => patch(`/users/${id}`, form.values)}
    >
      <PasswordInput label={t('New password')} data-autofocus {...newPassword()} {...form.text('password')} />
    </FormDialog>
  );
}
