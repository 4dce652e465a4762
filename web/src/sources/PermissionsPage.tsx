import { Button, Text, Textarea } from '@mantine/core';
import { ShieldCheck } from 'lucide-react';
import { post } from '../api/client';
import type { Grant } from '../api/types';
import { t, titleOf } from '../i18n';
import { actionsColumn, PagedTable, type Column } from '../ui/DataTable';
import { confirm, FormDialog } from '../ui/Dialog';
import { openDialog } from '../ui/dialogs';
import { Empty } from '../ui/Empty';
import { ExpirySelect, expiryOf } from '../ui/ExpirySelect';
import { dateTime } from '../ui/format';
import { environmentName, StatusBadge } from '../ui/labels';
import { Page, Section } from '../ui/Page';
import { useAction } from '../ui/useAction';
import { useForm } from '../ui/useForm';

const until = (time: number | null) => (time === null ? t('Never') : dateTime(time));

const columns = (): Column<Grant>[] => [
  { title: t('Data source'), cell: ({ source }) => <b className="link">{source}</b> },
  {
    title: t('Holder'),
    cell: ({ holder, project_id }) =>
      project_id === null ? holder : t('Production account of {name}', { name: holder }),
  },
  { title: t('Environment'), cell: ({ environment }) => environmentName(environment), tight: true },
  { title: t('Permissions'), cell: ({ permissions }) => permissions.map(titleOf).join(', ') },
  { title: t('Reason'), cell: ({ reason, renewal }) => <span className="muted">{renewal?.reason || reason}</span> },
  {
    title: t('Expires'),
    tight: true,
    cell: ({ expires_at, renewal }) => (
      <>
        {until(expires_at)}
        {renewal && (
          <Text size="xs" c="var(--warning)">
            {t('Renewal requested: {time}', { time: until(renewal.expires_at) })}
          </Text>
        )}
      </>
    ),
  },
  { title: t('Status'), cell: ({ status }) => <StatusBadge status={status} /> },
];

const button = (label: string, onClick: () => void, variant = 'default') => (
  <Button size="compact-sm" fz="xs" variant={variant} onClick={onClick}>
    {label}
  </Button>
);

function end({ id, source }: Grant, verb: 'revoke' | 'return', action: string) {
  confirm({
    title: t('End this access to {name}?', { name: source }),
    text: t('Whatever runs with it will stop.'),
    action,
    onSubmit: () => post(`/grants/${id}/${verb}`),
  });
}

export default function PermissionsPage() {
  const decide = useAction((path: string) => post(path));
  const ownerActions = (grant: Grant) =>
    grant.status === 'pending' || grant.renewal ? (
      <>
        {button(t('Approve'), () => decide.mutate(`/grants/${grant.id}/approve`), 'filled')}
        {button(t('Decline'), () => decide.mutate(`/grants/${grant.id}/decline`))}
      </>
    ) : (
      grant.status === 'active' && button(t('Revoke'), () => end(grant, 'revoke', t('Revoke')))
    );
  const holderActions = (grant: Grant) =>
    grant.can_hold && (
      <>
        {['active', 'expired'].includes(grant.status) &&
          grant.expires_at !== null &&
          !grant.renewal &&
          button(t('Renew'), () => openDialog(<RenewDialog grant={grant} />))}
        {['active', 'pending'].includes(grant.status) && button(t('Return'), () => end(grant, 'return', t('Return')))}
      </>
    );
  return (
    <Page title={t('Permissions')} description={t('Who may read, write and execute on each data source.')}>
      <Section title={t('On your data sources')}>
        <PagedTable<Grant>
          path="/grants"
          query={{ scope: 'owned' }}
          columns={[...columns(), actionsColumn(ownerActions)]}
          empty={
            <Empty
              compact
              icon={ShieldCheck}
              title={t('No requests')}
              text={t('Requests for the data sources that you own appear here.')}
            />
          }
        />
      </Section>
      <Section title={t('Held by you and your projects')}>
        <PagedTable<Grant>
          path="/grants"
          query={{ scope: 'mine' }}
          columns={[...columns(), actionsColumn(holderActions)]}
          empty={
            <Empty
              compact
              icon={ShieldCheck}
              title={t('No permissions')}
              text={t('Choose Request beside a data source to ask its owner.')}
            />
          }
        />
      </Section>
    </Page>
  );
}

function RenewDialog({ grant }: { grant: Grant }) {
  const form = useForm({ days: '30', reason: '' });
  const { days, reason } = form.values;
  return (
    <FormDialog
      title={t('Renew access to {name}', { name: grant.source })}
      action={t('Send request')}
      onSubmit={() => post(`/grants/${grant.id}/renew`, { expires_at: expiryOf(days), reason })}
    >
      <ExpirySelect {...form.value('days')} />
      <Textarea label={t('Reason')} {...form.text('reason')} />
    </FormDialog>
  );
}
