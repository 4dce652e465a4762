import type { Option } from '../api/catalog';
import { plain } from '../canvas/components';
import { parseValue } from '../document/pipeline';
import { textsOf, type Value } from '../document/value';
import { t, titleOf } from '../i18n';

export interface ControlProps {
  option: Option;
  value: Value | undefined;
  /** Undefined leaves the option out. */
  onChange: (value: Value | undefined) => void;
}

/** An option's name makes its label, except where the name says too little in a form. */
export function labelOf({ name, picker }: Option): string {
  if (picker === 'source') return name === 'key' ? t('Secret key') : t('Data source');
  const labels = new Map([
    ['backends', t('BE nodes')],
    ['batch', t('Batch write')],

    ['batch_rows', t('Batch size')],
    ['by', t('Group by')],
    ['create', t('Create the table if it is missing')],
    ['filter', t('Input filter')],
    ['lifetime_rows', t('Rows over its lifetime')],
    ['mode', t('Loading policy')],
    ['path', t('File')],
    ['where', t('Condition')],
  ]);
  return labels.get(name) ?? titleOf(name);
}

/** What leaving the option out means, or else an example. */
export function placeholderOf(option: Option): string {
  const fallback = option.otherwise ? plain(option.otherwise) : textsOf(parseValue(option.default)).join(', ');
  if (fallback) return t('Default: {value}', { value: fallback });
  const example = textsOf(parseValue(option.example)).join(', ');
  return example && t('e.g. {value}', { value: example });
}
