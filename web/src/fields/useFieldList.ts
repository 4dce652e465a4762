import { useMemo } from 'react';
import { useLive } from '../api/queries';
import type { Field } from '../api/types';
import { isOptions, optionsOf, pairsOf, textOf, type Value } from '../document/value';
import { useScope } from '../forms/scope';

/** An entry of a step's `fields`, as the server parses it. */
export interface Listed {
  name: string;
  type?: string;
  mapType?: string;
  comment?: string;
  key?: boolean;
}

export interface Entry {
  name: string;
  /** As it stands in the pipeline. */
  value: Value;
}

export function entryOf({ name, type, mapType, comment, key }: Listed): Entry {
  const parts = Object.entries({ name, type, mapType, comment, key: key && 'true' }).filter(([, part]) => part);
  return { name, value: parts.length > 1 ? new Map(parts as [string, string][]) : name };
}

export interface FieldList {
  entries: Entry[];
  /** What the table or file has, by name. */
  available: Map<string, Field>;
  /** False while the step takes every field. */
  isListed: boolean;
  error: Error | null;
  write: (entries: Entry[] | undefined) => void;
}

/** What the entry says of itself, and for the rest what the table says. */
export function detailsOf({ name, value }: Entry, available: Map<string, Field>) {
  const field = available.get(name);
  const own = (key: string) => textOf(optionsOf(value).get(key));
  return {
    type: own('type') || field?.native_type || field?.type || '',
    mapType: own('mapType') || field?.map_type || '',
    comment: own('comment') || field?.comment || '',
    isKey: own('key') === 'true' || !!field?.key,
  };
}

export function useFieldList(fields: Field[] | undefined): FieldList {
  const { step, set } = useScope();
  const value = step.options.get('fields');
  const pasted = useLive<{ fields: Listed[] }>('/fields/parse', { text: textOf(value) }, { enabled: !!textOf(value) });
  const available = useMemo(() => new Map(fields?.map((field) => [field.name, field])), [fields]);
  const entries = useMemo((): Entry[] => {
    if (typeof value === 'string') return pasted.data?.fields.map(entryOf) ?? [];
    if (!Array.isArray(value)) return [...available.keys()].map((name) => ({ name, value: name }));
    const indexOf = (item: Value) => Number(optionsOf(item).get('index') ?? 0);
    return value
      .toSorted((a, b) => indexOf(a) - indexOf(b))
      .map((item) =>
        isOptions(item)
          ? { name: textOf(item.get('name')), value: new Map([...item].filter(([key]) => key !== 'index')) }
          : { name: textOf(item), value: item },
      );
  }, [value, pasted.data, available]);

  function write(next: Entry[] | undefined) {
    const mapping = step.options.get('mapping');
    const names = new Set(next?.map(({ name }) => name));
    // A pair that was drawn by hand would go on writing a field that has been removed.
    const kept =
      next && isOptions(mapping) ? new Map(pairsOf(mapping).filter(([target]) => names.has(target))) : mapping;
    set({ fields: next?.map((entry) => entry.value), mapping: kept });
  }
  return { entries, available, isListed: value != null, error: pasted.error, write };
}
