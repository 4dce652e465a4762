import { Badge } from '@mantine/core';
import type { Comparison } from '../api/types';
import { t, titleOf } from '../i18n';
import { DataTable } from '../ui/DataTable';
import { count } from '../ui/format';

export const Verdict = ({ matches }: { matches: boolean }) => (
  <Badge color={matches ? 'green' : 'red'}>{matches ? t('The target matches') : t('The target differs')}</Badge>
);

export function Comparisons({ comparisons }: { comparisons: Comparison[] }) {
  const counts = ['rows_expected', 'rows_found', 'missing', 'extra', 'changed', 'repaired'] as const;
  const differences = comparisons.flatMap(({ table, listed }) => listed.map((row) => ({ table, ...row })));
  return (
    <>
      <DataTable<Comparison>
        rows={comparisons}
        columns={[
          { title: t('Table'), cell: ({ table }) => table },
          { title: t('Result'), cell: ({ matches }) => <Verdict matches={matches} /> },
          ...counts.map((name) => ({ title: titleOf(name), right: true, cell: (row: Comparison) => count(row[name]) })),
        ]}
      />
      {differences.length > 0 && (
        <DataTable
          rows={differences}
          columns={[
            { title: t('Table'), cell: ({ table }) => table },
            { title: t('Difference'), cell: ({ kind }) => titleOf(kind) },
            { title: t('Key'), cell: ({ key }) => key },
            { title: t('Details'), cell: ({ detail }) => detail },
          ]}
        />
      )}
    </>
  );
}
