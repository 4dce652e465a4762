import { Badge } from '@mantine/core';
import type { Environment, Grant, RunStatus } from '../api/types';
import { t, titleOf } from '../i18n';

export const environmentName = (environment: Environment) =>
  environment === 'dev' ? t('Development') : t('Production');

export const environmentChoices = () =>
  (['dev', 'prod'] as const).map((value) => ({ value, label: environmentName(value) }));

export const choicesOf = <T extends string>(values: readonly T[]) =>
  values.map((value) => ({ value, label: titleOf(value) }));

const COLOURS: Partial<Record<string, string>> = {
  running: 'blue',
  succeeded: 'green',
  active: 'green',
  failed: 'red',
  declined: 'red',
  revoked: 'red',
  pending: 'orange',
};

export function StatusBadge({ status }: { status: RunStatus | Grant['status'] }) {
  return (
    <Badge color={COLOURS[status] ?? 'gray'} miw="max-content">
      {titleOf(status)}
    </Badge>
  );
}
