import { FILE, findSystem, type Catalog, type StepType } from '../api/catalog';
import type { Source } from '../api/types';
import type { Step } from '../document/pipeline';
import { textOf, textsOf, type Options } from '../document/value';
import { declared, t, titleOf } from '../i18n';

export type Group = 'input' | 'transform' | 'output';
export const GROUPS: Group[] = ['input', 'transform', 'output'];

/** An entry of the library. */
export interface Component {
  id: string;
  group: Group;
  type: string;
  system?: string;
  title: string;
  description: string;
  /** What its steps are named after. */
  stem: string;
}

/** A description without its Markdown. */
export const plain = (description: string): string =>
  declared(description)
    .replace(/: see \[[^\]]*\]\([^)]*\)/, '')
    .replace(/\[([^\]]*)\]\([^)]*\)/g, '$1')
    .replaceAll('`', '');

export const groupOf = (type: string): Group => (type === 'input' || type === 'output' ? type : 'transform');

export function componentsOf({ systems, steps }: Catalog, isStream: boolean): Component[] {
  const rank = ({ type }: StepType) => GROUPS.indexOf(groupOf(type));
  return steps
    .toSorted((a, b) => rank(a) - rank(b))
    .flatMap(({ type, description }): Component[] => {
      const group = groupOf(type);
      if (group === 'transform') {
        return [{ id: type, group, type, title: titleOf(type), description: plain(description), stem: type }];
      }
      const entry = (system: string, title: string, description: string): Component => {
        return {
          id: `${type} ${system}`,
          group,
          type,
          system,
          title: declared(title),
          description,
          stem: `${title.replace(/\s*\(.*/, '')} ${type}`,
        };
      };
      const describe = (follows: boolean) =>
        group === 'input' && isStream
          ? follows
            ? t('Reads rows, then follows changes')
            : t('Has no change log to follow')
          : '';
      return [
        ...systems.filter((it) => it[group]).map((it) => entry(it.system, it.title, describe(it.stream_input))),
        entry(FILE, 'File', t('CSV, JSON Lines or Parquet')),
      ];
    });
}

export function newOptions({ type, system }: Component, name: string): Options {
  const options: Options = new Map([
    ['name', name],
    ['type', type],
  ]);
  if (system === FILE) return options.set('path', '');
  return system ? options.set('system', system) : options;
}

export function systemOf({ type, options }: Step, sources: Source[] = []): string | undefined {
  if (groupOf(type) === 'transform') return undefined;
  if (options.has('path')) return FILE;
  return textOf(options.get('system')) || sources.find(({ name }) => name === options.get('connection'))?.system;
}

/** `MySQL input`, or `Filter`. A brief one is only `MySQL`. */
export function kindOf(catalog: Catalog, type: string, system: string | undefined, isBrief = false): string {
  if (!system) return titleOf(type);
  const name = declared(system === FILE ? 'File' : (findSystem(catalog, system)?.title ?? system));
  if (isBrief) return name;
  return type === 'input' ? t('{name} input', { name }) : t('{name} output', { name });
}

/** The one value that best says what a step does. */
export function gistOf({ options }: Step): string {
  const values = [...options].filter(([key]) => !['name', 'type', 'from', 'system', 'connection'].includes(key));
  const [, value] = values.find(([key]) => ['table', 'collection', 'path', 'query'].includes(key)) ?? values[0] ?? [];
  return (value instanceof Map ? [...value.keys()] : textsOf(value)).filter(Boolean).join(', ').slice(0, 80);
}
