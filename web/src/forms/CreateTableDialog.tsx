import { Button, Checkbox, Group, Stack, Text, TextInput } from '@mantine/core';
import { useMutation } from '@tanstack/react-query';
import { Maximize2, Minimize2, RotateCcw, WandSparkles } from 'lucide-react';
import { useState } from 'react';
import { findSystem, partOf, useCatalog, type Option } from '../api/catalog';
import { post } from '../api/client';
import { refreshLive } from '../api/queries';
import { useWorkspace } from '../api/workspace';
import { excerpt, withAncestors } from '../document/pipeline';
import { optionsOf, textOf, withEntry, type Options, type Value } from '../document/value';
import { editor } from '../editor/store';
import { t } from '../i18n';
import { CopyIcon, IconButton } from '../ui/buttons';
import { CodeEditor } from '../ui/CodeEditor';
import { FormDialog } from '../ui/Dialog';
import { ErrorNote } from '../ui/ErrorNote';
import { complain } from '../ui/useAction';
import { useForm } from '../ui/useForm';
import { OptionField, OptionFields } from './OptionField';
import { useScope } from './scope';

export function CreateTableDialog({ tableOption }: { tableOption: Option }) {
  const { step, options, system, table, set } = useScope();
  const { base, environment } = useWorkspace();
  const quote = findSystem(useCatalog(), system)?.quote;
  const form = useForm<{ name: string; key?: Value; create?: Options; profile: boolean }>({
    name: table.data?.table ? '' : textOf(step.options.get(tableOption.name)),
    key: step.options.get('key'),
    create: withEntry(optionsOf(step.options.get('create')), 'sql', undefined),
    profile: false,
  });
  const { name, key, create } = form.values;
  const [sql, setSql] = useState('');
  const [isLarge, setLarge] = useState(false);
  const keyOption = options.find((option) => option.name === 'key');
  const createShape = options.find((option) => option.name === 'create')?.shape;
  const parameters = ((createShape && partOf(createShape, 'group')?.options) ?? [])
    .filter((option) => option.name !== 'sql' && !option.advanced)
    .sort((a, b) => Number(a.shape.form === 'map') - Number(b.shape.form === 'map'));
  // A system without SQL describes its tables in JSON.
  const isSql = /^\s*[^\s{]/.test(sql);

  function request() {
    const { drawn } = editor();
    const own = withEntry(step.options, 'key', key)
      .set(tableOption.name, name)
      .set('create', create?.size ? create : 'true');
    const steps = withAncestors(drawn, step.name).map((each) => (each.name === step.name ? own : each.options));
    return { text: excerpt(drawn, steps), step: step.name, environment };
  }
  const generate = useMutation({
    mutationFn: (from: typeof form.values) =>
      post<{ sql: string; notices: string[] }>(`${base}/ddl`, { ...request(), profile: from.profile }),
    onSuccess: (generated) => setSql(generated.sql),
  });
  const isBehind = !!generate.data && generate.variables !== form.values;

  async function execute() {
    await post(`${base}/ddl/execute`, { ...request(), sql });
    await refreshLive();
    set({ [tableOption.name]: name });
  }
  const format = () => import('./formatSql').then(({ formatSql }) => setSql(formatSql(sql, quote))).catch(complain);

  return (
    <FormDialog
      title={t('Create table')}
      size={isLarge ? '96vw' : 1040}
      action={t('Execute')}
      done={t('Table {name} created', { name })}
      disabled={!sql || !name}
      onSubmit={execute}
    >
      <Group align="stretch" wrap="nowrap" gap="lg" h={isLarge ? '66vh' : 'min(600px, 66vh)'}>
        {!isLarge && (
          <Stack w={360} flex="none" gap="sm">
            <Stack gap="sm" flex={1} pr={6} style={{ overflow: 'auto' }}>
              <TextInput label={t('Table name')} required data-autofocus {...form.text('name')} />
              {keyOption && (
                <OptionField
                  option={{
                    ...keyOption,
                    name: 'primary_key',
                    picker: 'column',
                    description: '',
                    otherwise: t('the input’s key'),
                  }}
                  {...form.value('key')}
                />
              )}
              <OptionFields
                options={parameters}
                values={optionsOf(create)}
                onChange={(next) => form.set({ create: next })}
              />
              <Checkbox label={t('Read the rows to size the columns')} {...form.check('profile')} />
            </Stack>
            <Button
              variant={sql && !isBehind ? 'default' : 'filled'}
              flex="none"
              disabled={!name}
              loading={generate.isPending}
              onClick={() => generate.mutate(form.values)}
            >
              {t('Generate SQL')}
            </Button>
          </Stack>
        )}
        <Stack flex={1} miw={0} gap="xs">
          <Stack className="card" gap={0} flex={1}>
            <Group gap={2} px="sm" py={4} wrap="nowrap" style={{ borderBottom: '1px solid var(--line)' }}>
              <Text size="xs" c={isBehind ? 'var(--warning)' : 'dimmed'} flex={1}>
                {isBehind ? t('The parameters have changed. Generate the SQL again.') : 'SQL'}
              </Text>
              <IconButton icon={WandSparkles} label={t('Format SQL')} disabled={!isSql} onClick={() => void format()} />
              <CopyIcon value={sql} label={t('Copy')} />
              <IconButton
                icon={RotateCcw}
                label={t('Reset')}
                disabled={!generate.data}
                onClick={() => setSql(generate.data?.sql ?? '')}
              />
              <IconButton
                icon={isLarge ? Minimize2 : Maximize2}
                label={isLarge ? t('Shrink') : t('Enlarge')}
                onClick={() => setLarge(!isLarge)}
              />
            </Group>
            <div style={{ flex: 1, minHeight: 0 }}>
              <CodeEditor
                language="sql"
                variant="page"
                label="SQL"
                hint={t('Generate the SQL, then change it as you need.')}
                value={sql}
                onChange={setSql}
              />
            </div>
          </Stack>
          <ErrorNote error={generate.error} />
          {generate.data && generate.data.notices.length > 0 && (
            <Text size="xs" c="dimmed" className="prose" mah={90} style={{ overflow: 'auto' }}>
              {generate.data.notices.join('\n')}
            </Text>
          )}
        </Stack>
      </Group>
    </FormDialog>
  );
}
