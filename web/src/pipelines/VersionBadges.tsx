import { Badge, Group } from '@mantine/core';
import type { PipelineSummary } from '../api/types';
import { t } from '../i18n';

export function VersionBadges({ latest_version: latest, published_version: published, changed }: PipelineSummary) {
  return (
    <Group gap={4} wrap="nowrap" flex="none">
      {published !== null && <Badge color="green">{t('v{number} published', { number: published })}</Badge>}
      {latest !== null && latest !== published && (
        <Badge color="blue">{t('v{number} submitted', { number: latest })}</Badge>
      )}
      {(changed || latest === null) && <Badge color="gray">{t('Draft')}</Badge>}
    </Group>
  );
}
