import { useDebouncedValue } from '@mantine/hooks';
import { keepPreviousData, type UseQueryResult } from '@tanstack/react-query';
import { createContext, use, useMemo } from 'react';
import { appliesTo, findType, useCatalog, type Option } from '../api/catalog';
import { withQuery } from '../api/client';
import { useLive } from '../api/queries';
import type { Field, List, Source, Table } from '../api/types';
import { useSources, useWorkspace } from '../api/workspace';
import { groupOf, systemOf } from '../canvas/components';
import { setOptions, type Changes } from '../document/edits';
import { excerpt, excerptUpTo, splitSource, type Step } from '../document/pipeline';
import { textOf } from '../document/value';
import { apply, isEditable, useEditor } from '../editor/store';

export const TYPING_MS = 350;

/** What decides which columns an input has. The rest may be half typed. */
const IRRELEVANT_TO_COLUMNS = ['fields', 'filter', 'split_key', 'incremental', 'batch_rows'];

type Fields = UseQueryResult<{ fields: Field[] }>;

/** What a step's form knows beyond the one value that a control edits. */
export interface Scope {
  step: Step;
  system?: string;
  source?: Source;
  /** The options that apply to its system, and any other that it has. */
  options: Option[];
  disabled: boolean;
  set: (changes: Changes, box?: string) => void;
  /** The fields that arrive; for an input, all that it could read. */
  input: Fields;
  secondInput: Fields;
  /** The table that the step names, if it names one. */
  table: UseQueryResult<{ table: Table | null }>;
  tableRef: string;
}

export const ScopeContext = createContext<Scope | null>(null);
export const useScope = () => use(ScopeContext)!;

export const namesOf = (fields: { name: string }[] | undefined): string[] => fields?.map(({ name }) => name) ?? [];

/** Asks the engine about a draft, once the typing has paused. Nothing is asked without a text. */
export function useAnswer<T>(question: string, text: string | undefined, step: string | undefined) {
  const { base, environment, can } = useWorkspace();
  const asked = useMemo(() => ({ text, step }), [text, step]);
  const [settled] = useDebouncedValue(asked, TYPING_MS);
  const enabled = can.run && !!settled.text;
  return useLive<T>(
    `${base}/${question}`,
    { ...settled, environment },
    { enabled, placeholderData: enabled ? keepPreviousData : undefined },
  );
}

export function useBrowse<T>(source: Source | undefined, what: string, query: Record<string, string>, enabled = true) {
  const { environment } = useWorkspace();
  return useLive<T>(withQuery(`/sources/${source?.id}/${what}`, { environment, ...query }), undefined, {
    enabled: enabled && !!source?.permissions[environment].length,
  });
}

export type Tables = List<{ name: string; ref: string }>;

export const optionWith = (options: Option[], picker: Option['picker']) => options.find((it) => it.picker === picker);

export const isTableExpression = (text: string) => /[;*[\n]/.test(text.replace(/"[^"]*"|`[^`]*`|\$\[[^\]]*\]/g, ''));

const quoted = (name: string) => `"${name.replaceAll('"', '""')}"`;

function useFieldsFrom(source: string | undefined): Fields {
  const pipeline = useEditor((state) => state.drawn);
  const text = useMemo(() => source && excerptUpTo(pipeline, splitSource(source).step), [pipeline, source]);
  return useAnswer('fields', text, source);
}

function useOwnFields(step: Step): Fields {
  const pipeline = useEditor((state) => state.drawn);
  const text = useMemo(() => {
    const reads =
      step.type === 'input' && ['table', 'collection', 'query', 'path'].some((key) => step.options.get(key));
    const bare = new Map([...step.options].filter(([key]) => !IRRELEVANT_TO_COLUMNS.includes(key)));
    return reads ? excerpt(pipeline, [bare]) : undefined;
  }, [pipeline, step]);
  return useAnswer('fields', text, step.name);
}

export function useStepScope(step: Step): Scope {
  const sources = useSources().data?.items;
  const system = systemOf(step, sources);
  const source = sources?.find(({ name }) => name === step.options.get('connection'));
  const declared = findType(useCatalog(), step.type)?.options ?? [];
  const options = declared.filter(
    (option) => groupOf(step.type) === 'transform' || appliesTo(option, system) || step.options.has(option.name),
  );

  const valueOf = (picker: Option['picker']) => textOf(step.options.get(optionWith(options, picker)?.name ?? ''));
  const [database, table] = [valueOf('database'), valueOf('table')];
  const tableRef = table && database ? `${quoted(database)}.${quoted(table)}` : table;
  const isOneTable = !!table && !isTableExpression(table) && !/\$[{[]/.test(table);

  const [own, first] = [useOwnFields(step), useFieldsFrom(step.from[0])];
  return {
    step,
    system,
    source,
    options,
    disabled: !useEditor(isEditable),
    set: (changes, box) => apply(setOptions(step.name, changes), box && `${step.name} ${box}`),
    input: step.type === 'input' ? own : first,
    secondInput: useFieldsFrom(step.from[1]),
    table: useBrowse(source, 'table', { table: tableRef }, isOneTable),
    tableRef,
  };
}
