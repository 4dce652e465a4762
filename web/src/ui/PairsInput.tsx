import { Autocomplete, Button, Group, Stack } from '@mantine/core';
import { Plus, X } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import { t } from '../i18n';
import { RowButton } from './buttons';

export type Pair = [string, string];

interface Props {
  label: string;
  pairs: Pair[];
  onChange: (pairs: Pair[]) => void;
  /** Placeholders. */
  example?: Pair;
  keys?: string[];
  values?: string[];
  /** In place of the text box for a value. */
  valueInput?: (value: string, onChange: (value: string) => void, label: string) => ReactNode;
  disabled?: boolean;
}

export const MAX_SUGGESTIONS = 50;

const isRepeat = (rows: Pair[], index: number) => rows.findIndex(([key]) => key === rows[index]?.[0]) < index;
const completeOf = (rows: Pair[]) => rows.filter(([key], index) => key && !isRepeat(rows, index));

/** Rows of name and value. A row stays here, and is not reported, while its name is empty or a repeat. */
export function PairsInput({ label, pairs, onChange, example, keys, values, valueInput, disabled }: Props) {
  const [typed, setTyped] = useState<Pair[]>([]);
  const current = JSON.stringify(completeOf(typed)) === JSON.stringify(pairs) ? typed : pairs;
  const rows: Pair[] = current.length ? current : [['', '']];
  function change(next: Pair[]) {
    setTyped(next);
    onChange(completeOf(next));
  }
  const box = { limit: MAX_SUGGESTIONS, disabled, comboboxProps: { keepMounted: false } };
  return (
    <Stack gap={6}>
      {rows.map(([key, value], index) => {
        const setValue = (text: string) => change(rows.with(index, [key, text]));
        const valueLabel = t('{label}: value {number}', { label, number: index + 1 });
        return (
          <Group key={index} gap={6} wrap="nowrap" align="start">
            <Autocomplete
              {...box}
              w="36%"
              aria-label={t('{label}: name {number}', { label, number: index + 1 })}
              placeholder={example?.[0] ?? t('Name')}
              data={keys}
              value={key}
              error={key !== '' && isRepeat(rows, index) && t('This name is taken')}
              onChange={(text) => change(rows.with(index, [text, value]))}
            />
            <div style={{ flex: 1, minWidth: 0 }}>
              {valueInput?.(value, setValue, valueLabel) ?? (
                <Autocomplete
                  {...box}
                  aria-label={valueLabel}
                  placeholder={example?.[1] ?? t('Value')}
                  data={values}
                  value={value}
                  onChange={setValue}
                />
              )}
            </div>
            {!disabled && (
              <Group h={36}>
                <RowButton icon={X} label={t('Remove')} onClick={() => change(rows.toSpliced(index, 1))} />
              </Group>
            )}
          </Group>
        );
      })}
      {!disabled && (
        <Button
          variant="subtle"
          size="compact-xs"
          w="fit-content"
          leftSection={<Plus size={13} />}
          onClick={() => change([...rows, ['', '']])}
        >
          {t('Add')}
        </Button>
      )}
    </Stack>
  );
}
