import { Stack, Text } from '@mantine/core';
import type { Need } from '../api/types';
import { t } from '../i18n';
import { Dialog } from '../ui/Dialog';
import { openDialog } from '../ui/dialogs';
import { Needs } from './Needs';

export function warnOfNeeds(needs: Need[] | undefined) {
  if (!needs?.length) return;
  openDialog(
    <Dialog title={t('Permissions are missing')}>
      <Stack gap="xs">
        <Text size="sm">{t('Production cannot run this pipeline until they are granted.')}</Text>
        <Needs needs={needs} />
      </Stack>
    </Dialog>,
  );
}
