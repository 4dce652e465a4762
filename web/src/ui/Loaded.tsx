import { Button, Center, Loader, Stack } from '@mantine/core';
import type { UseQueryResult } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { t } from '../i18n';
import { ErrorNote } from './ErrorNote';

export const Spinner = () => (
  <Center p={40} role="status" aria-label={t('Loading')}>
    <Loader size="sm" color="gray" />
  </Center>
);

export const Failed = ({ error, onRetry }: { error: Error; onRetry: () => void }) => (
  <Stack p="md" gap="xs" maw={720} mx="auto">
    <ErrorNote error={error} />
    <Button variant="default" size="xs" style={{ alignSelf: 'start' }} onClick={onRetry}>
      {t('Try again')}
    </Button>
  </Stack>
);

export function Loaded<T>({ query, children }: { query: UseQueryResult<T>; children: (data: T) => ReactNode }) {
  if (query.data !== undefined) return children(query.data);
  return query.error ? <Failed error={query.error} onRetry={() => void query.refetch()} /> : <Spinner />;
}
