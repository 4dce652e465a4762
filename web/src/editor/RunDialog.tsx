import { Checkbox, Text, TextInput } from '@mantine/core';
import { post } from '../api/client';
import type { Validation } from '../api/types';
import { useWorkspace } from '../api/workspace';
import { t } from '../i18n';
import { FormDialog } from '../ui/Dialog';
import { toBizdate } from '../ui/format';
import { useForm } from '../ui/useForm';
import { save } from './save';
import { editor, setEditor } from './store';

export const usesDates = () => /\$[{[](bizdate|yy)/i.test(editor().pipeline.text);

/** The server runs what is saved, so this saves first. */
export async function startRun(pipelineId: number, body: object) {
  if (!(await save(pipelineId))) return;
  await post(`/pipelines/${pipelineId}/runs`, body);
  setEditor({ dock: 'run' });
}

interface Props {
  pipelineId: number;
  kind: 'run' | 'verify';
  parameters: Validation['parameters'];
}

export function RunDialog({ pipelineId, kind, parameters }: Props) {
  const { environment } = useWorkspace();
  const form = useForm({ params: new Map<string, string>(), date: '', restart: false, repair: false });
  const { params, date, ...flags } = form.values;
  const given = Object.fromEntries([...params].filter(([, value]) => value));
  const title = kind === 'run' ? t('Run') : t('Verify');
  return (
    <FormDialog
      title={title}
      action={title}
      onSubmit={() =>
        startRun(pipelineId, { environment, kind, params: given, bizdate: toBizdate(date) || undefined, ...flags })
      }
    >
      {kind === 'verify' && <Text size="sm">{t('Compares each target with what the pipeline would write now.')}</Text>}
      {parameters.map(({ name, default: fallback }) => (
        <TextInput
          key={name}
          label={name}
          required={fallback === null}
          placeholder={fallback ?? ''}
          value={params.get(name) ?? ''}
          onChange={(event) => form.set({ params: new Map(params).set(name, event.currentTarget.value) })}
        />
      ))}
      <TextInput
        type="date"
        label={t('Business date')}
        description={t('The value of ${bizdate}. Yesterday, if left empty.')}
        {...form.text('date')}
      />
      {kind === 'run' ? (
        <Checkbox
          label={t('Start over')}
          description={t('Ignores what earlier runs have recorded.')}
          {...form.check('restart')}
        />
      ) : (
        <Checkbox
          label={t('Repair')}
          description={t('Writes the rows that are missing or changed.')}
          {...form.check('repair')}
        />
      )}
    </FormDialog>
  );
}
