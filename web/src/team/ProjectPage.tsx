import { Select, TextInput } from '@mantine/core';
import { Pencil, Trash2, UserPlus, Users } from 'lucide-react';
import { patch, put, remove } from '../api/client';
import type { Role } from '../api/types';
import { useUsers, useWorkspace } from '../api/workspace';
import { t, titleOf } from '../i18n';
import { IconButton, MoreMenu, ToolButton } from '../ui/buttons';
import { actionsColumn, PagedTable } from '../ui/DataTable';
import { confirm, FormDialog } from '../ui/Dialog';
import { openDialog } from '../ui/dialogs';
import { Empty } from '../ui/Empty';
import { choicesOf } from '../ui/labels';
import { Page, Section } from '../ui/Page';
import { useAction } from '../ui/useAction';
import { useForm } from '../ui/useForm';
import { describeMode, NewProjectButton } from './NewProjectDialog';
import { Webhook } from './Webhook';

interface Member {
  user_id: number;
  name: string;
  role: Role;
}

const roles = () => choicesOf<Role>(['administrator', 'developer', 'operator', 'viewer']);

const dutiesOf = (role: Role) =>
  ({
    administrator: t('Does everything, and manages members'),
    developer: t('Edits, runs in development, and submits'),
    operator: t('Publishes, schedules, and runs in production'),
    viewer: t('Sees pipelines and runs'),
  })[role];

export default function ProjectPage() {
  const { project, base, can, user } = useWorkspace();
  const setRole = useAction(({ user_id, role }: Member) => put(`${base}/members/${user_id}`, { role }), t('Saved'));
  const deleteProject = () =>
    confirm({
      title: t('Delete {name}?', { name: project.name }),
      text: t('Only a project without pipelines can be deleted.'),
      action: t('Delete'),
      onSubmit: () => remove(base),
    });
  const removeMember = ({ user_id, name }: Member) =>
    confirm({
      title: t('Remove {name}?', { name }),
      text: t('They will no longer see this project.'),
      action: t('Remove'),
      onSubmit: () => remove(`${base}/members/${user_id}`),
    });
  const roleOf = (member: Member) =>
    can.administer ? (
      <Select
        aria-label={t('Role')}
        size="xs"
        w={150}
        data={roles()}
        value={member.role}
        onChange={(role) => role && setRole.mutate({ ...member, role })}
      />
    ) : (
      titleOf(member.role)
    );
  return (
    <Page
      title={project.name}
      description={`${project.mode === 'basic' ? t('Basic') : 'Dev-Prod'} · ${describeMode(project.mode)}`}
      actions={
        <>
          {user.admin && <NewProjectButton variant="default" />}
          <MoreMenu
            actions={[
              can.administer && { icon: Pencil, label: t('Rename'), onClick: () => openDialog(<RenameDialog />) },
              user.admin && { icon: Trash2, label: t('Delete'), danger: true, onClick: deleteProject },
            ]}
          />
        </>
      }
    >
      <Section
        title={t('Members')}
        actions={
          can.administer && (
            <ToolButton icon={UserPlus} label={t('Add member')} onClick={() => openDialog(<MemberDialog />)} />
          )
        }
      >
        <PagedTable<Member>
          path={`${base}/members`}
          columns={[
            { title: t('User'), cell: ({ name }) => name },
            { title: t('Role'), cell: roleOf },
            { title: '', cell: ({ role }) => <span className="muted">{dutiesOf(role)}</span> },
            can.administer &&
              actionsColumn((member) => (
                <IconButton icon={Trash2} label={t('Remove')} onClick={() => removeMember(member)} />
              )),
          ]}
          empty={
            <Empty
              compact
              icon={Users}
              title={t('No members yet')}
              text={t('Administrators of the server can work in every project.')}
            />
          }
        />
      </Section>
      {can.administer && <Webhook />}
    </Page>
  );
}

function MemberDialog() {
  const { base } = useWorkspace();
  const users = useUsers().data?.items ?? [];
  const form = useForm<{ user: string | null; role: Role }>({ user: null, role: 'developer' });
  const { user, role } = form.values;
  return (
    <FormDialog
      title={t('Add member')}
      action={t('Add')}
      disabled={!user}
      onSubmit={() => put(`${base}/members/${user}`, { role })}
    >
      <Select
        label={t('User')}
        searchable
        data={users.map(({ id, name }) => ({ value: String(id), label: name }))}
        {...form.value('user')}
      />
      <Select label={t('Role')} description={dutiesOf(role)} data={roles()} {...form.value('role')} />
    </FormDialog>
  );
}

function RenameDialog() {
  const { base, project } = useWorkspace();
  const form = useForm({ name: project.name });
  return (
    <FormDialog title={t('Rename')} action={t('Save')} onSubmit={() => patch(base, form.values)}>
      <TextInput label={t('Name')} required data-autofocus {...form.text('name')} />
    </FormDialog>
  );
}
