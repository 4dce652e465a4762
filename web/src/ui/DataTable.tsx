import { Group, Pagination, Table, Text } from '@mantine/core';
import { keepPreviousData } from '@tanstack/react-query';
import { useState, type ReactNode } from 'react';
import { withQuery, type Query } from '../api/client';
import { useStored } from '../api/queries';
import type { List } from '../api/types';
import { t } from '../i18n';
import { Loaded } from './Loaded';

const PAGE_ROWS = 50;

export interface Column<T> {
  title: string;
  cell: (row: T) => ReactNode;
  right?: boolean;
  /** Never wraps. */
  tight?: boolean;
}

interface Props<T> {
  columns: (Column<T> | false)[];
  empty?: ReactNode;
}

export function DataTable<T>({ columns, rows, empty }: Props<T> & { rows: T[] }) {
  if (rows.length === 0) return <div className="card">{empty}</div>;
  const shown = columns.filter((column) => column !== false);
  return (
    <div className="card" style={{ overflowX: 'auto' }}>
      <Table className="data-table" verticalSpacing={9} horizontalSpacing="md">
        <Table.Thead>
          <Table.Tr>
            {shown.map(({ title, right }, index) => (
              <Table.Th key={index} ta={right ? 'right' : undefined}>
                {title}
              </Table.Th>
            ))}
          </Table.Tr>
        </Table.Thead>
        <Table.Tbody>
          {rows.map((row, position) => (
            <Table.Tr key={(row as { id?: number }).id ?? position}>
              {shown.map(({ cell, right, tight }, index) => (
                <Table.Td
                  key={index}
                  ta={right ? 'right' : undefined}
                  style={{ whiteSpace: right || tight ? 'nowrap' : undefined }}
                >
                  {cell(row)}
                </Table.Td>
              ))}
            </Table.Tr>
          ))}
        </Table.Tbody>
      </Table>
    </div>
  );
}

/** One of the server's lists, a page at a time. */
export function PagedTable<T>(props: Props<T> & { path: string; query?: Query; refreshMs?: number }) {
  const { path, query, refreshMs, ...table } = props;
  const list = withQuery(path, query);
  const [chosen, choose] = useState({ list, page: 1 });
  const page = chosen.list === list ? chosen.page : 1;
  const result = useStored<List<T>>(
    path,
    { ...query, limit: PAGE_ROWS, offset: (page - 1) * PAGE_ROWS },
    { placeholderData: keepPreviousData, refetchInterval: refreshMs },
  );
  return (
    <Loaded query={result}>
      {({ items, total }) => (
        <>
          <DataTable rows={items} {...table} />
          {(total > items.length || page > 1) && (
            <Group justify="space-between">
              <Text size="xs" c="dimmed">
                {t('{count} in all', { count: total })}
              </Text>
              <Pagination
                size="sm"
                total={Math.ceil(total / PAGE_ROWS)}
                value={page}
                onChange={(next) => choose({ list, page: next })}
              />
            </Group>
          )}
        </>
      )}
    </Loaded>
  );
}

/** The last column: buttons at the right edge. */
export const actionsColumn = <T,>(buttons: (row: T) => ReactNode): Column<T> => ({
  title: '',
  cell: (row) => (
    <Group gap={6} justify="end" wrap="nowrap">
      {buttons(row)}
    </Group>
  ),
});
