import { Select } from '@mantine/core';
import { t } from '../i18n';

const DAY_MS = 86_400_000;

/** The value is a number of days, or empty for no end. */
export function ExpirySelect({ value, onChange }: { value: string; onChange: (days: string) => void }) {
  const periods = [7, 30, 90, 365].map((days) => ({ value: String(days), label: t('In {days} days', { days }) }));
  return (
    <Select
      label={t('Expires')}
      data={[{ value: 'never', label: t('Never') }, ...periods]}
      value={value || 'never'}
      onChange={(days) => onChange(days === 'never' ? '' : (days ?? ''))}
    />
  );
}

export const expiryOf = (days: string): number | null => (days ? Date.now() + Number(days) * DAY_MS : null);
