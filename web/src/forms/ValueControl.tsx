import { Autocomplete, Button, Select, TagsInput, TextInput } from '@mantine/core';
import { Plus } from 'lucide-react';
import { use, useState } from 'react';
import { findSystem, partOf, useCatalog } from '../api/catalog';
import { parseValue, toYaml } from '../document/pipeline';
import { fingerprint, oneOrMore, optionsOf, pairsOf, textOf, textsOf, type Value } from '../document/value';
import { isEditable, useEditor } from '../editor/store';
import { t, titleOf } from '../i18n';
import { CodeEditor } from '../ui/CodeEditor';
import { MAX_SUGGESTIONS, PairsInput } from '../ui/PairsInput';
import { labelOf, placeholderOf, type ControlProps } from './control';
import { RecordsControl } from './RecordsControl';
import { namesOf, ScopeContext } from './scope';

export const useDisabled = () => !useEditor(isEditable);

const isText = (value: Value | undefined) => value == null || typeof value === 'string';

/** The control that fits an option's shape. A shape or a value that none fits is edited as YAML. */
export function ValueControl(props: ControlProps) {
  const { option, value, onChange } = props;
  const { shape, picker } = option;
  const scope = use(ScopeContext);
  const common = { 'aria-label': labelOf(option), placeholder: placeholderOf(option), disabled: useDisabled() };
  const setText = (text: string | null) => onChange(text || undefined);
  const fields = (picker === 'target_column' && scope?.table.data?.table?.fields) || scope?.input.data?.fields;
  const columns = picker === 'column' || picker === 'target_column' ? namesOf(fields) : undefined;
  const [list, map] = [partOf(shape, 'list'), partOf(shape, 'map')];
  const element = (list ?? map)?.parts?.[0] ?? shape;
  const isSql = picker === 'expression' || picker === 'sql' || element.label === 'SQL';

  if (map && element.options)
    return <RecordsControl {...props} parts={element.options} keys={namesOf(fields)} disabled={common.disabled} />;
  if (element.form === 'any' || partOf(element, 'group') || partOf(element, 'map')) return <YamlControl {...props} />;
  if (map)
    return [...optionsOf(value).values()].every(isText) ? (
      <MapControl {...props} isSql={isSql} />
    ) : (
      <YamlControl {...props} />
    );
  if (list && isSql) return <Statements {...props} />;
  if (list) {
    return (
      <TagsInput
        {...common}
        placeholder={value ? undefined : common.placeholder}
        data={columns ?? element.choices}
        limit={MAX_SUGGESTIONS}
        splitChars={[]}
        isDuplicate={(text, texts) => texts.includes(text)}
        comboboxProps={{ keepMounted: false }}
        value={textsOf(value)}
        onChange={(texts) => onChange(shape.form === 'list' && texts.length ? texts : oneOrMore(texts))}
      />
    );
  }
  if (!isText(value)) return <YamlControl {...props} />;
  const text = textOf(value);
  if (isSql) return <SqlBox label={common['aria-label']} hint={common.placeholder} value={text} onChange={setText} />;
  const choices = shape.form === 'boolean' ? ['true', 'false'] : shape.form === 'choice' && shape.choices;
  if (choices) {
    const data = [...new Set([...choices, text])]
      .filter(Boolean)
      .map((choice) => ({ value: choice, label: titleOf(choice) }));
    const placeholder = option.default ? t('Default: {value}', { value: titleOf(option.default) }) : common.placeholder;
    return (
      <Select {...common} placeholder={placeholder} clearable data={data} value={text || null} onChange={setText} />
    );
  }
  if (columns)
    return <Autocomplete {...common} data={columns} limit={MAX_SUGGESTIONS} value={text} onChange={setText} />;
  return <TextInput {...common} value={text} onChange={(event) => setText(event.currentTarget.value)} />;
}

interface SqlProps {
  label: string;
  hint?: string;
  value: string;
  onChange: (text: string) => void;
}

export function SqlBox({ onChange, ...box }: SqlProps) {
  const scope = use(ScopeContext);
  const columns = [scope?.input, scope?.secondInput].flatMap((input) => input?.data?.fields ?? []);
  const quote = findSystem(useCatalog(), scope?.system)?.quote;
  return (
    <CodeEditor
      language="sql"
      {...box}
      columns={columns}
      quote={quote}
      onChange={useDisabled() ? undefined : onChange}
    />
  );
}

function Statements({ option, value, onChange }: ControlProps) {
  const [isAdding, setAdding] = useState(false);
  const disabled = useDisabled();
  const given = textsOf(value);
  const statements = isAdding || given.length === 0 ? [...given, ''] : given;
  function change(index: number, text: string) {
    setAdding(false);
    onChange(oneOrMore(statements.with(index, text).filter(Boolean)));
  }
  return (
    <>
      {statements.map((statement, index) => (
        <SqlBox
          key={index}
          label={labelOf(option)}
          hint={placeholderOf(option)}
          value={statement}
          onChange={(text) => change(index, text)}
        />
      ))}
      {statements === given && !disabled && (
        <Button
          variant="subtle"
          size="compact-xs"
          w="fit-content"
          leftSection={<Plus size={13} />}
          onClick={() => setAdding(true)}
        >
          {t('Add')}
        </Button>
      )}
    </>
  );
}

function MapControl({ option, value, onChange, isSql }: ControlProps & { isSql: boolean }) {
  const scope = use(ScopeContext);
  const [example] = pairsOf(parseValue(option.example));
  return (
    <PairsInput
      label={labelOf(option)}
      disabled={useDisabled()}
      example={example && [t('e.g. {value}', { value: example[0] }), example[1]]}
      keys={option.picker === 'column' ? namesOf(scope?.input.data?.fields) : undefined}
      values={namesOf(scope?.secondInput.data?.fields)}
      valueInput={
        isSql
          ? (text, setText, label) => <SqlBox label={label} hint={example?.[1]} value={text} onChange={setText} />
          : undefined
      }
      pairs={pairsOf(value)}
      onChange={(pairs) => onChange(pairs.length ? new Map(pairs) : undefined)}
    />
  );
}

function YamlControl({ option, value, onChange }: ControlProps) {
  const [typed, setTyped] = useState<{ text: string; of: string }>();
  const text = typed?.of === fingerprint(value) ? typed.text : value === undefined ? '' : toYaml(value).trimEnd();
  function change(next: string) {
    const parsed = parseValue(next);
    const kept = parsed === undefined ? value : (parsed ?? undefined);
    setTyped({ text: next, of: fingerprint(kept) });
    onChange(kept);
  }
  return (
    <CodeEditor
      language="yaml"
      label={labelOf(option)}
      hint={option.example && t('e.g. {value}', { value: option.example })}
      value={text}
      onChange={useDisabled() ? undefined : change}
    />
  );
}
