import { Badge, Button, Group, Text, TextInput } from '@mantine/core';
import { withQuery } from '../api/client';
import { useLive } from '../api/queries';
import type { List } from '../api/types';
import { useWorkspace } from '../api/workspace';
import { textOf } from '../document/value';
import { t } from '../i18n';
import { FormDialog } from '../ui/Dialog';
import { openDialog } from '../ui/dialogs';
import { count } from '../ui/format';
import { Loaded } from '../ui/Loaded';
import { VirtualList } from '../ui/VirtualList';
import type { ControlProps } from './control';
import { useScope } from './scope';

export function SeveralTables({ value, onChange }: ControlProps) {
  const { source, disabled } = useScope();
  const expression = textOf(value);
  return (
    <>
      <Group gap={6} wrap="nowrap">
        <TextInput
          flex={1}
          aria-label={t('Table expression')}
          placeholder="orders_[001-100];orders_102"
          disabled={disabled}
          value={expression.replaceAll('\n', ';')}
          onChange={(event) => onChange(event.currentTarget.value || undefined)}
        />
        <Button
          variant="default"
          disabled={!source || !expression}
          onClick={() => source && openDialog(<MatchesDialog sourceId={source.id} expression={expression} />)}
        >
          {t('Exact match')}
        </Button>
      </Group>
      <Text size="xs" c="dimmed">
        {t(
          'Names, ranges such as [001-100], and *, with ; between them. The rows of all matches are read as one table.',
        )}
      </Text>
    </>
  );
}

function MatchesDialog({ sourceId, expression }: { sourceId: number; expression: string }) {
  const { environment } = useWorkspace();
  const found = useLive<List<{ ref: string; rows: number; same_fields: boolean }>>(
    withQuery(`/sources/${sourceId}/matches`, { environment, expression }),
    undefined,
    { gcTime: 0 },
  );
  return (
    <FormDialog
      title={t('Confirm match details')}
      size="lg"
      action={t('Confirm')}
      disabled={!found.data}
      onSubmit={() => {}}
    >
      <Loaded query={found}>
        {({ items }) => (
          <>
            <Text size="sm" className="prose">
              {t('Tables that match {expression}: {count}', { expression, count: items.length })}
            </Text>
            <VirtualList
              items={items}
              rowHeight={32}
              label={t('Matches')}
              className="card"
              style={{ maxHeight: '46vh' }}
            >
              {({ ref, rows, same_fields }) => (
                <div className="list-row" role="listitem">
                  <span className="clip" style={{ flex: 1 }}>
                    {ref}
                  </span>
                  {!same_fields && <Badge color="orange">{t('Other fields than the first')}</Badge>}
                  {rows > 0 && <span className="muted">≈ {count(rows)}</span>}
                </div>
              )}
            </VirtualList>
          </>
        )}
      </Loaded>
    </FormDialog>
  );
}
