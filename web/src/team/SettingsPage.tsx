import { Button, NumberInput, Stack } from '@mantine/core';
import { patch } from '../api/client';
import { useStored } from '../api/queries';
import { t } from '../i18n';
import { Loaded } from '../ui/Loaded';
import { Page } from '../ui/Page';
import { useAction } from '../ui/useAction';
import { useForm } from '../ui/useForm';

interface Settings {
  max_concurrent_runs: number;
  keep_run_days: number;
}

export default function SettingsPage() {
  return (
    <Page title={t('Server settings')} description={t('These apply to every project.')}>
      <Loaded query={useStored<Settings>('/settings')}>{(settings) => <SettingsForm {...settings} />}</Loaded>
    </Page>
  );
}

function SettingsForm(settings: Settings) {
  const form = useForm(settings);
  const save = useAction(() => patch('/settings', form.values), t('Saved'));
  return (
    <Stack className="card" p="lg" maw={520}>
      <NumberInput
        label={t('Runs at once')}
        description={t('Further runs wait in a queue.')}
        min={1}
        allowDecimal={false}
        {...form.value('max_concurrent_runs')}
      />
      <NumberInput
        label={t('Days to keep runs')}
        description={t('Older runs are deleted, with their logs and rejected rows.')}
        min={1}
        allowDecimal={false}
        {...form.value('keep_run_days')}
      />
      <Button w="fit-content" loading={save.isPending} onClick={() => save.mutate()}>
        {t('Save')}
      </Button>
    </Stack>
  );
}
