import { Divider, Group, Input, TextInput } from '@mantine/core';
import { useCatalog } from '../api/catalog';
import { put } from '../api/client';
import type { StoredPipeline } from '../api/types';
import { inTurn, setTop } from '../document/edits';
import { fingerprint, optionsOf, pairsOf, type Options, type Value } from '../document/value';
import { apply, editor } from '../editor/store';
import { t } from '../i18n';
import { FormDialog } from '../ui/Dialog';
import { PairsInput } from '../ui/PairsInput';
import { useForm } from '../ui/useForm';
import { OptionFields } from './OptionField';
import { useDisabled } from './ValueControl';

export default function PipelineSettings({ stored }: { stored: StoredPipeline }) {
  const { settings } = useCatalog();
  const disabled = useDisabled();
  const { top } = editor().drawn;
  const form = useForm({
    name: stored.name,
    description: stored.description,
    params: pairsOf(top.get('params')),
    settings: top.get('settings') as Options | undefined,
  });
  const { name, description, params } = form.values;

  async function save() {
    if (name !== stored.name || description !== stored.description) {
      await put(`/pipelines/${stored.id}`, { name, description, revision: editor().base.revision });
    }
    // A parameter without a value must be given with each run, unless its default really is the empty text.
    const old = optionsOf(top.get('params'));
    const defaults = new Map(
      params.map(([key, value]): [string, Value] => [key, value || (old.get(key) === '' ? '' : null)]),
    );
    const changes = Object.entries({ params: defaults.size ? defaults : undefined, settings: form.values.settings });
    apply(
      inTurn(
        ...changes
          .filter(([key, value]) => fingerprint(top.get(key)) !== fingerprint(value))
          .map(([key, value]) => setTop(key, value)),
      ),
    );
  }

  return (
    <FormDialog title={t('Pipeline settings')} size={600} action={t('OK')} disabled={disabled} onSubmit={save}>
      <Group grow gap="sm">
        <TextInput label={t('Name')} required disabled={disabled} {...form.text('name')} />
        <TextInput label={t('Description')} disabled={disabled} {...form.text('description')} />
      </Group>
      <Input.Wrapper
        label={t('Parameters')}
        description={t('Write ${name} in a step to use one. A run may give other values.')}
        descriptionProps={{ mb: 6 }}
      >
        <PairsInput
          label={t('Parameters')}
          disabled={disabled}
          pairs={params}
          onChange={(next) => form.set({ params: next })}
        />
      </Input.Wrapper>
      <Divider />
      <OptionFields
        options={settings}
        values={optionsOf(form.values.settings)}
        onChange={(next) => form.set({ settings: next })}
      />
    </FormDialog>
  );
}
