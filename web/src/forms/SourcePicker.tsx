import { Anchor, Group, Select, Text } from '@mantine/core';
import { Lock } from 'lucide-react';
import { useState } from 'react';
import { FILE, useCatalog } from '../api/catalog';
import type { Need, Source } from '../api/types';
import { useSources, useWorkspace } from '../api/workspace';
import { groupOf } from '../canvas/components';
import { textOf } from '../document/value';
import { t } from '../i18n';
import { Needs, RequestButton } from '../sources/Needs';
import { regionsOf, SourceDialog } from '../sources/SourceDialog';
import { CopyIcon } from '../ui/buttons';
import { openDialog } from '../ui/dialogs';
import { Picker } from '../ui/Picker';
import { labelOf, type ControlProps } from './control';
import { useScope } from './scope';

/** Lists every data source that fits, and offers Request beside those that the user may not use. */
export function SourcePicker({ option, value, onChange }: ControlProps) {
  const { step, system, disabled } = useScope();
  const { environment } = useWorkspace();
  const catalog = useCatalog();
  const query = useSources();
  const [region, setRegion] = useState<string | null>(null);
  const group = groupOf(step.type);
  const systems =
    group === 'transform'
      ? option.systems
      : step.options.has('system') && system !== FILE
        ? [system ?? '']
        : catalog.systems.filter((it) => it[group]).map((it) => it.system);
  const sources = query.data?.items.filter((source) => systems?.includes(source.system) ?? true) ?? [];
  const regions = regionsOf(sources);
  const name = textOf(value);
  const chosen = sources.find((source) => source.name === name);

  function needOf(source: Source): Need | undefined {
    const permission = group === 'output' ? 'write' : 'read';
    if (source.permissions[environment].includes(permission)) return undefined;
    return { source_id: source.id, source: source.name, environment, permissions: [permission], holder: 'user' };
  }
  function asideOf(source: Source) {
    const need = needOf(source);
    return (
      <>
        <Text size="xs" c="dimmed">
          {source.region}
        </Text>
        {need && <Lock size={13} className="muted" aria-label={t('No permission')} />}
        {need && (source.pending ? <Text size="xs">{t('Requested')}</Text> : <RequestButton need={need} />)}
      </>
    );
  }
  const missing = chosen && needOf(chosen);

  return (
    <>
      <Group gap={6} wrap="nowrap">
        {regions.length > 0 && (
          <Select
            aria-label={t('Region')}
            w={130}
            placeholder={t('All regions')}
            clearable
            disabled={disabled}
            data={regions}
            value={region}
            onChange={setRegion}
          />
        )}
        <Picker
          label={labelOf(option)}
          disabled={disabled}
          query={query}
          choices={sources
            .filter((source) => !region || source.region === region)
            .map((source) => ({ value: source.name, label: source.name, aside: asideOf(source) }))}
          value={name}
          onChange={onChange}
        />
        <CopyIcon value={name} label={t('Copy the name')} />
      </Group>
      {missing &&
        (chosen.pending ? (
          <Text size="xs" c="dimmed">
            {t('Your request waits for {name}.', { name: chosen.owner })}
          </Text>
        ) : (
          <Needs needs={[missing]} />
        ))}
      {!disabled && (
        <Group gap="md">
          <Anchor
            component="button"
            size="xs"
            onClick={() =>
              openDialog(<SourceDialog systems={systems} onCreated={(created) => onChange(created.name)} />)
            }
          >
            + {t('New data source')}
          </Anchor>
          {name && group === 'transform' && !option.required && (
            <Anchor component="button" size="xs" onClick={() => onChange(undefined)}>
              {t('Clear')}
            </Anchor>
          )}
        </Group>
      )}
    </>
  );
}
