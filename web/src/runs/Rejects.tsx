import { Stack } from '@mantine/core';
import { CircleCheck } from 'lucide-react';
import type { Run } from '../api/types';
import { t } from '../i18n';
import { PagedTable } from '../ui/DataTable';
import { Empty } from '../ui/Empty';

interface Reject {
  step: string;
  column: string;
  key: string;
  reason: string;
  row: Record<string, string | null>;
}

export function Rejects({ run }: { run: Run }) {
  return (
    <Stack>
      <PagedTable<Reject>
        key={run.status}
        path={`/runs/${run.id}/rejects`}
        columns={[
          { title: t('Step'), cell: ({ step }) => step, tight: true },
          { title: t('Key'), cell: ({ key }) => key, tight: true },
          { title: t('Column'), cell: ({ column }) => column, tight: true },
          { title: t('Reason'), cell: ({ reason }) => reason },
          { title: t('Row'), cell: ({ row }) => <span className="mono muted">{JSON.stringify(row)}</span> },
        ]}
        empty={
          <Empty
            compact
            icon={CircleCheck}
            title={t('No rejected rows')}
            text={t('A bad row fails the run, unless the pipeline’s settings allow some to be set aside.')}
          />
        }
      />
    </Stack>
  );
}
