import { Group, TextInput } from '@mantine/core';
import type { Option } from '../api/catalog';
import { optionsOf, pairsOf } from '../document/value';
import { PairsInput, type Pair } from '../ui/PairsInput';
import { labelOf, type ControlProps } from './control';

const decode = (json: string) => new Map(JSON.parse(json || '[]') as Pair[]);
const encode = (pairs: Pair[]) => (pairs.length ? JSON.stringify(pairs) : '');

/** A map from names to a few values each, such as a column's type and length. A row holds its values as JSON. */
export function RecordsControl(props: ControlProps & { parts: Option[]; keys: string[]; disabled: boolean }) {
  const { option, value, onChange, parts, keys, disabled } = props;
  return (
    <PairsInput
      label={labelOf(option)}
      keys={keys}
      disabled={disabled}
      pairs={[...optionsOf(value)].map(([name, record]) => [name, encode(pairsOf(record))])}
      onChange={(rows) => onChange(rows.length ? new Map(rows.map(([name, json]) => [name, decode(json)])) : undefined)}
      valueInput={(json, setJson) => (
        <Group gap={6} grow>
          {parts.map((part) => (
            <TextInput
              key={part.name}
              aria-label={labelOf(part)}
              placeholder={labelOf(part)}
              disabled={disabled}
              value={decode(json).get(part.name) ?? ''}
              onChange={({ target }) =>
                setJson(encode([...decode(json).set(part.name, target.value)].filter(([, text]) => text)))
              }
            />
          ))}
        </Group>
      )}
    />
  );
}
