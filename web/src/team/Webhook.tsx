import { Group, NumberInput, Text, TextInput } from '@mantine/core';
import { Pencil, Send, Trash2 } from 'lucide-react';
import { post, put } from '../api/client';
import { useStored } from '../api/queries';
import { useWorkspace } from '../api/workspace';
import { t } from '../i18n';
import { IconButton, ToolButton } from '../ui/buttons';
import { FormDialog } from '../ui/Dialog';
import { openDialog } from '../ui/dialogs';
import { Loaded } from '../ui/Loaded';
import { Section } from '../ui/Page';
import { announce, useAction } from '../ui/useAction';
import { useForm } from '../ui/useForm';

interface Hook {
  is_set: boolean;
  host: string;
  lag_seconds: number | null;
}

export function Webhook() {
  const path = `${useWorkspace().base}/webhook`;
  const clear = useAction(() => put(path, { url: '', lag_seconds: null }));
  const test = useAction(async () => {
    const { status } = await post<{ status: number }>(`${path}/test`);
    announce(t('The webhook answered with status {status}', { status }));
  });
  return (
    <Section title={t('Webhook')} description={t('Gets a POST when a run fails or a stream falls behind.')}>
      <Loaded query={useStored<Hook>(path)}>
        {(hook) => (
          <Group className="card" p="md" gap="xs">
            <Text size="sm" c={hook.is_set ? undefined : 'dimmed'} flex={1}>
              {hook.is_set ? hook.host : t('Not set')}
            </Text>
            {hook.is_set && (
              <ToolButton icon={Send} label={t('Send a test')} loading={test.isPending} onClick={() => test.mutate()} />
            )}
            <ToolButton
              icon={Pencil}
              label={t('Edit')}
              onClick={() => openDialog(<WebhookDialog hook={hook} path={path} />)}
            />
            {hook.is_set && <IconButton icon={Trash2} label={t('Remove')} onClick={() => clear.mutate()} />}
          </Group>
        )}
      </Loaded>
    </Section>
  );
}

function WebhookDialog({ hook, path }: { hook: Hook; path: string }) {
  const form = useForm({ url: '', lag: hook.lag_seconds ?? '' });
  const { url, lag } = form.values;
  return (
    <FormDialog
      title={t('Webhook')}
      action={t('Save')}
      onSubmit={() => put(path, { url: url || undefined, lag_seconds: Number(lag) || null })}
    >
      <TextInput
        label="URL"
        data-autofocus
        required={!hook.is_set}
        placeholder={hook.is_set ? t('Stored; type to replace') : 'https://'}
        {...form.text('url')}
      />
      <NumberInput
        label={t('Report a lag above (seconds)')}
        placeholder={t('Never')}
        min={1}
        allowDecimal={false}
        {...form.value('lag')}
      />
    </FormDialog>
  );
}
