import { Button, Group, Text } from '@mantine/core';
import { lazy } from 'react';
import type { Need } from '../api/types';
import { t, titleOf } from '../i18n';
import { openDialog } from '../ui/dialogs';

const RequestDialog = lazy(() => import('./RequestDialog'));

export function RequestButton({ need }: { need: Need }) {
  return (
    <Button
      variant="light"
      size="compact-xs"
      flex="none"
      onClick={(event) => {
        event.stopPropagation();
        openDialog(<RequestDialog need={need} />);
      }}
    >
      {t('Request')}
    </Button>
  );
}

/** Permissions that are missing, each with its way to ask. */
export function Needs({ needs = [] }: { needs?: Need[] }) {
  return needs.map((need, index) => {
    const words = { source: need.source, permissions: need.permissions.map(titleOf).join(', ') };
    return (
      <Group key={index} gap="xs" wrap="nowrap">
        <Text size="xs">
          {need.holder === 'project'
            ? t('The production account needs {permissions} on {source}.', words)
            : t('You need {permissions} on {source}.', words)}
        </Text>
        <RequestButton need={need} />
      </Group>
    );
  });
}
