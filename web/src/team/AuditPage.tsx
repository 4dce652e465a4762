import { Badge, Group, Select } from '@mantine/core';
import { ScrollText } from 'lucide-react';
import { useOptionalWorkspace, useUser, useUsers } from '../api/workspace';
import { t } from '../i18n';
import { PagedTable } from '../ui/DataTable';
import { Empty } from '../ui/Empty';
import { dateTime, NONE } from '../ui/format';
import { choicesOf } from '../ui/labels';
import { Page } from '../ui/Page';
import { useForm } from '../ui/useForm';

interface Entry {
  at: number;
  user: string | null;
  action: string;
  project: string | null;
  subject: string;
  detail: string;
}

const AREAS = [
  'login',
  'user',
  'token',
  'project',
  'member',
  'source',
  'grant',
  'pipeline',
  'ddl',
  'run',
  'schedule',
  'settings',
];

export default function AuditPage() {
  const workspace = useOptionalWorkspace();
  const users = useUsers().data?.items ?? [];
  const filter = useForm({ action: null, user: null });
  return (
    <Page title={t('Audit log')} description={t('Logins, permissions, publishing, DDL and runs, newest first.')}>
      <Group gap="xs">
        <Select
          aria-label={t('Action')}
          placeholder={t('All actions')}
          clearable
          data={choicesOf(AREAS)}
          {...filter.value('action')}
        />
        <Select
          aria-label={t('User')}
          placeholder={t('All users')}
          clearable
          searchable
          data={users.map(({ name }) => name)}
          {...filter.value('user')}
        />
      </Group>
      <PagedTable<Entry>
        path={`${useUser().admin ? '' : (workspace?.base ?? '')}/audit`}
        query={filter.values}
        columns={[
          { title: t('Time'), cell: ({ at }) => dateTime(at), tight: true },
          { title: t('User'), cell: ({ user }) => user || NONE, tight: true },
          {
            title: t('Action'),
            cell: ({ action }) => (
              <Badge color={action.endsWith('failed') ? 'red' : 'gray'} miw="max-content">
                {action}
              </Badge>
            ),
          },
          { title: t('Project'), cell: ({ project }) => project || NONE, tight: true },
          { title: t('Subject'), cell: ({ subject }) => subject, tight: true },
          { title: t('Details'), cell: ({ detail }) => <span className="muted">{detail}</span> },
        ]}
        empty={<Empty icon={ScrollText} title={t('Nothing found')} />}
      />
    </Page>
  );
}
