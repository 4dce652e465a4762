import { Trash2, TriangleAlert, Unlink } from 'lucide-react';
import { useState } from 'react';
import type { Field } from '../api/types';
import { declared, t } from '../i18n';
import { RowButton } from '../ui/buttons';
import { matches } from '../ui/format';
import { SearchBox } from '../ui/Page';
import { VirtualList } from '../ui/VirtualList';
import { KeyMark } from './InputFields';
import { detailsOf, type Entry, type FieldList } from './useFieldList';
import './fields.css';

const ROW = 32;
const GAP = 88;

export interface Link {
  input: string;
  target: string;
  /** What could happen to a value: `overflow`, `be too long`. */
  risk?: string;
}

interface Props {
  inputs: Field[];
  list: FieldList;
  links: Link[];
  onChange?: (links: Link[]) => void;
}

const positions = (items: { name: string }[]) => new Map(items.map(({ name }, index) => [name, index]));

function curve(from: number, to: number): string {
  const [start, end] = [(from + 0.5) * ROW, (to + 0.5) * ROW];
  return `M0 ${start} C${GAP / 2} ${start} ${GAP / 2} ${end} ${GAP} ${end}`;
}

/** Both lists scroll as one. A pair is made by a drag, or by a click on each end, which allows scrolling between. */
export function MappingBoard({ inputs, list, links, onChange }: Props) {
  const [search, setSearch] = useState({ left: '', right: '' });
  const [picked, setPicked] = useState<string>();
  const [aimed, setAimed] = useState<number>();
  const left = inputs.filter(({ name }) => matches(name, search.left));
  const right = list.entries.filter(({ name }) => matches(name, search.right));
  const [leftRows, rightRows] = [positions(left), positions(right)];
  const byTarget = new Map(links.map((link) => [link.target, link]));
  const used = new Set(links.map(({ input }) => input));
  const without = (target: string) => links.filter((link) => link.target !== target);

  function drop(target: string) {
    if (picked !== undefined) onChange?.([...without(target), { input: picked, target }]);
    setPicked(undefined);
  }

  const lines = (first: number, last: number) => {
    const pickedRow = leftRows.get(picked ?? '');
    return (
      <svg className="mapping-lines" width={GAP} height="100%">
        {links.map(({ input, target, risk }) => {
          const [from, to] = [leftRows.get(input), rightRows.get(target)];
          if (from === undefined || to === undefined || ![from, to].some((row) => row >= first && row <= last))
            return null;
          return (
            <path key={target} role="img" aria-label={`${input} → ${target}`} d={curve(from, to)} data-risky={!!risk} />
          );
        })}
        {pickedRow !== undefined && aimed !== undefined && <path d={curve(pickedRow, aimed)} strokeDasharray="4 3" />}
      </svg>
    );
  };

  const inputCell = ({ name, type, native_type, key }: Field) => (
    <button
      className="plain-button mapping-field mapping-input"
      aria-label={t('Input field {name}', { name })}
      aria-pressed={picked === name}
      data-linked={used.has(name)}
      disabled={!onChange}
      onPointerDown={() => setPicked(name)}
      onClick={() => setPicked(name)}
    >
      <span className="clip">{name}</span>
      {key && <KeyMark />}
      <span className="clip field-type">{native_type || type}</span>
    </button>
  );

  function targetCell(entry: Entry, row: number) {
    const { name } = entry;
    const { type, isKey } = detailsOf(entry, list.available);
    const link = byTarget.get(name);
    const warning =
      link?.risk && t('A value could {risk}, and its row would be rejected', { risk: declared(link.risk) });
    return (
      <div
        className="mapping-field mapping-target"
        data-linked={!!link}
        onPointerEnter={() => setAimed(row)}
        onPointerLeave={() => setAimed(undefined)}
      >
        <button
          className="plain-button"
          aria-label={t('Output field {name}', { name })}
          disabled={!onChange}
          onPointerUp={() => drop(name)}
          onClick={() => drop(name)}
        >
          <span className="clip">{name}</span>
          {isKey && <KeyMark />}
          {warning && (
            <span role="img" aria-label={warning} title={warning} style={{ display: 'flex' }}>
              <TriangleAlert size={13} color="var(--warning)" />
            </span>
          )}
          <span className="clip field-type">{type}</span>
        </button>
        {onChange && (
          <span className="mapping-tools">
            {link && (
              <RowButton icon={Unlink} label={t('Unmap {name}', { name })} onClick={() => onChange(without(name))} />
            )}
            <RowButton
              icon={Trash2}
              label={t('Remove {name}', { name })}
              onClick={() => list.write(list.entries.filter((other) => other !== entry))}
            />
          </span>
        )}
      </div>
    );
  }

  const rows = Array.from(
    { length: Math.max(left.length, right.length) },
    (_, row) => [left[row], right[row]] as const,
  );
  return (
    <div className="card field-table" onKeyDown={({ key }) => key === 'Escape' && setPicked(undefined)}>
      <div className="mapping-row field-heading">
        <SearchBox
          size="xs"
          variant="unstyled"
          placeholder={t('Input fields')}
          value={search.left}
          onChange={(text) => setSearch({ ...search, left: text })}
        />
        <span />
        <SearchBox
          size="xs"
          variant="unstyled"
          placeholder={t('Output fields')}
          value={search.right}
          onChange={(text) => setSearch({ ...search, right: text })}
        />
      </div>
      <VirtualList items={rows} rowHeight={ROW} label={t('Field mapping')} backdrop={lines}>
        {([input, target], row) => (
          <div className="mapping-row">
            {input ? inputCell(input) : <span />}
            <span />
            {target && targetCell(target, row)}
          </div>
        )}
      </VirtualList>
    </div>
  );
}
