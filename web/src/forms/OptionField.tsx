import { Input, Stack, Switch } from '@mantine/core';
import { use, type ReactNode } from 'react';
import { appliesTo, partOf, type Option } from '../api/catalog';
import { plain } from '../canvas/components';
import { isOptions, optionsOf, textOf, withEntry, type Options, type Value } from '../document/value';
import { labelOf, type ControlProps } from './control';
import { DatabasePicker, PartitionPicker, UploadPicker } from './pickers';
import { ScopeContext } from './scope';
import { SourcePicker } from './SourcePicker';
import { TableField } from './TableField';
import { useDisabled, ValueControl } from './ValueControl';

const PICKERS: Partial<Record<string, (props: ControlProps) => ReactNode>> = {
  source: SourcePicker,
  database: DatabasePicker,
  table: TableField,
  partition: PartitionPicker,
  upload: UploadPicker,
};

/** One option, drawn from the server's declaration of it. */
export function OptionField({ error, ...props }: ControlProps & { error?: string }) {
  const { option, value } = props;
  const isBoolean = partOf(option.shape, 'boolean');
  // A parameter, or another spelling, is shown as it is written.
  const isSwitch = isBoolean && option.default && ['', 'true', 'false'].includes(textOf(value));
  if (isSwitch) return <SwitchField {...props} error={error} />;
  const Picker = PICKERS[option.picker ?? ''];
  return (
    <Input.Wrapper
      label={labelOf(option)}
      labelElement="div"
      description={!Picker && plain(option.description)}
      withAsterisk={option.required}
      error={error}
      errorProps={{ className: 'prose', c: 'var(--warning)' }}
    >
      <Stack gap={6} mt={5} mb={error ? 5 : 0}>
        {Picker ? (
          <Picker {...props} />
        ) : partOf(option.shape, 'group') && !isBoolean ? (
          <GroupControl {...props} />
        ) : (
          <ValueControl {...props} />
        )}
      </Stack>
    </Input.Wrapper>
  );
}

/** If the option may also be a map, that means yes, with details. */
function SwitchField({ option, value, onChange, error }: ControlProps & { error?: string }) {
  const isOn = isOptions(value) || (textOf(value) || option.default) === 'true';
  const details = partOf(option.shape, 'group')?.options;
  return (
    <Stack gap="xs">
      <Switch
        label={labelOf(option)}
        description={!details && plain(option.description)}
        error={error}
        disabled={useDisabled()}
        checked={isOn}
        onChange={() => onChange(String(!isOn) === option.default ? undefined : String(!isOn))}
      />
      {isOn && details && (
        <Nested options={details} values={optionsOf(value)} onChange={(next) => onChange(next ?? 'true')} />
      )}
    </Stack>
  );
}

/** A lone text stands for the group's first option. */
function GroupControl({ option, value, onChange }: ControlProps) {
  const options = partOf(option.shape, 'group')?.options ?? [];
  const values =
    typeof value === 'string' ? new Map<string, Value>([[options[0]?.name ?? '', value]]) : optionsOf(value);
  return <Nested options={options} values={values} onChange={onChange} />;
}

interface GroupProps {
  options: Option[];
  values: Options;
  onChange: (values: Options | undefined) => void;
}

const Nested = (props: GroupProps) => (
  <Stack gap="sm" pl="sm" mt={4} style={{ borderLeft: '2px solid var(--line)' }}>
    <OptionFields {...props} options={props.options.map((option) => ({ ...option, required: false }))} />
  </Stack>
);

export function OptionFields({ options, values, onChange }: GroupProps) {
  const system = use(ScopeContext)?.system;
  return options
    .filter((option) => appliesTo(option, system))
    .map((option) => (
      <OptionField
        key={option.name}
        option={option}
        value={values.get(option.name)}
        onChange={(value) => {
          const next = withEntry(values, option.name, value);
          onChange(next.size ? next : undefined);
        }}
      />
    ));
}
