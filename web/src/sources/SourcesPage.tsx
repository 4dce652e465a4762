import { Badge, Group, Select, Text } from '@mantine/core';
import { Database, Pencil, Plus, ShieldCheck, Trash2 } from 'lucide-react';
import { useState } from 'react';
import { findSystem, useCatalog } from '../api/catalog';
import { remove } from '../api/client';
import type { Need, Source } from '../api/types';
import { useOptionalWorkspace, useSources } from '../api/workspace';
import { declared, t, titleOf } from '../i18n';
import { IconButton, MoreMenu, PageButton } from '../ui/buttons';
import { actionsColumn, DataTable } from '../ui/DataTable';
import { confirm } from '../ui/Dialog';
import { openDialog } from '../ui/dialogs';
import { Empty } from '../ui/Empty';
import { matches, NONE } from '../ui/format';
import { Loaded } from '../ui/Loaded';
import { systemLook } from '../ui/looks';
import { Page, SearchBox } from '../ui/Page';
import { Tile } from '../ui/Tile';
import { RequestButton } from './Needs';
import RequestDialog from './RequestDialog';
import { regionsOf, SourceDialog } from './SourceDialog';

export default function SourcesPage() {
  const catalog = useCatalog();
  const sources = useSources();
  const environment = useOptionalWorkspace()?.environment ?? 'prod';
  const [search, setSearch] = useState('');
  const [region, setRegion] = useState<string | null>(null);
  const systemOf = (source: Source) => declared(findSystem(catalog, source.system)?.title ?? source.system);
  const isShown = (source: Source) =>
    matches(`${source.name} ${systemOf(source)} ${source.description}`, search) &&
    (!region || source.region === region);
  const needOf = ({ id, name }: Source): Need => {
    return { source_id: id, source: name, environment, permissions: ['read'], holder: 'user' };
  };
  const create = <PageButton icon={Plus} label={t('New data source')} onClick={() => openDialog(<SourceDialog />)} />;

  const actions = (source: Source) =>
    source.can_manage ? (
      <>
        <IconButton icon={Pencil} label={t('Edit')} onClick={() => openDialog(<SourceDialog source={source} />)} />
        <MoreMenu
          actions={[
            {
              icon: ShieldCheck,
              label: t('Grant access'),
              onClick: () => openDialog(<RequestDialog need={needOf(source)} />),
            },
            { icon: Trash2, label: t('Delete'), danger: true, onClick: () => confirmDelete(source) },
          ]}
        />
      </>
    ) : (
      <RequestButton need={needOf(source)} />
    );

  return (
    <Page
      title={t('Data sources')}
      description={t(
        'The databases that pipelines read and write. Passwords are stored encrypted, and never shown again.',
      )}
      actions={create}
    >
      <Group gap="xs">
        <SearchBox w={280} placeholder={t('Search data sources')} value={search} onChange={setSearch} />
        <Select
          aria-label={t('Region')}
          placeholder={t('All regions')}
          clearable
          data={regionsOf(sources.data?.items)}
          value={region}
          onChange={setRegion}
        />
      </Group>
      <Loaded query={sources}>
        {({ items }) => (
          <DataTable<Source>
            rows={items.filter(isShown)}
            columns={[
              { title: t('Name'), cell: (source) => <Name {...source} /> },
              { title: t('System'), cell: systemOf },
              {
                title: t('Address'),
                cell: (source) => <span className="mono">{addressOf(source[environment] ?? source.prod)}</span>,
              },
              { title: t('Region'), cell: (source) => source.region || NONE },
              { title: t('Owner'), cell: (source) => source.owner },
              {
                title: t('Your access'),
                cell: ({ permissions, pending }) => (
                  <Group gap={4}>
                    {permissions[environment].map((permission) => (
                      <Badge key={permission}>{titleOf(permission)}</Badge>
                    ))}
                    {pending ? (
                      <Badge color="orange">{t('Requested')}</Badge>
                    ) : (
                      !permissions[environment].length && NONE
                    )}
                  </Group>
                ),
              },
              actionsColumn(actions),
            ]}
            empty={
              items.length ? (
                <Empty icon={Database} title={t('Nothing found')} />
              ) : (
                <Empty
                  icon={Database}
                  title={t('No data sources yet')}
                  text={t('Register a database once, then pick it in any pipeline.')}
                />
              )
            }
          />
        )}
      </Loaded>
    </Page>
  );
}

const Name = ({ name, system, description }: Source) => (
  <Group gap="sm" wrap="nowrap">
    <Tile {...systemLook(system)} />
    <div>
      <Text size="sm" fw={550}>
        {name}
      </Text>
      <Text size="xs" c="dimmed">
        {description}
      </Text>
    </div>
  </Group>
);

const addressOf = (connection: Source['prod']) =>
  connection?.host ? `${connection.host}:${connection.port}/${connection.database ?? ''}` : (connection?.url ?? NONE);

function confirmDelete({ id, name }: Source) {
  confirm({
    title: t('Delete {name}?', { name }),
    text: t('Pipelines that use this data source will stop working.'),
    action: t('Delete'),
    onSubmit: () => remove(`/sources/${id}`),
  });
}
