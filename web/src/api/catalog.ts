import { useSuspenseQuery } from '@tanstack/react-query';
import { get } from './client';

export interface Shape {
  form: 'any' | 'text' | 'integer' | 'boolean' | 'amount' | 'choice' | 'list' | 'map' | 'group' | 'either';
  label?: string;
  choices?: string[];
  parts?: Shape[];
  options?: Option[];
}

export interface Option {
  name: string;
  description: string;
  required: boolean;
  example: string;
  default: string;
  otherwise: string;
  shape: Shape;
  advanced: boolean;
  picker?:
    | 'source'
    | 'database'
    | 'table'
    | 'partition'
    | 'column'
    | 'target_column'
    | 'upload'
    | 'fields'
    | 'mapping'
    | 'expression'
    | 'sql';
  systems?: string[];
}

export interface StepType {
  type: string;
  description: string;
  min_inputs: number;
  max_inputs: number;
  yields_rows: boolean;
  exits: string[];
  options: Option[];
}

export interface System {
  system: string;
  title: string;
  /** What encloses a name in its SQL; empty if nothing does. */
  quote: string;
  kind: 'database' | 'embedded' | 'key' | 'embedding';
  default_port: number;
  input: boolean;
  output: boolean;
  stream_input: boolean;
  options: string[];
}

export interface Catalog {
  systems: System[];
  steps: StepType[];
  settings: Option[];
  map_types: string[];
}

/** Stands in for the system of a step that has a `path`. */
export const FILE = 'file';

export function useCatalog(): Catalog {
  const queryFn = () => get<Catalog>('/catalog');
  return useSuspenseQuery({ queryKey: ['catalog'], queryFn, staleTime: Infinity, gcTime: Infinity }).data;
}

export const findType = (catalog: Catalog, type: string | undefined) => catalog.steps.find((it) => it.type === type);

export const findSystem = (catalog: Catalog, system: string | undefined) =>
  catalog.systems.find((it) => it.system === system);

export const appliesTo = (option: Option, system: string | undefined): boolean =>
  !option.systems || (system ? option.systems.includes(system) : option.systems.some((it) => it !== FILE));

/** The shape itself, or its alternative, that has this form. */
export const partOf = (shape: Shape, form: Shape['form']): Shape | undefined =>
  shape.form === form ? shape : shape.form === 'either' ? shape.parts?.find((part) => part.form === form) : undefined;
