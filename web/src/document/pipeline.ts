import { Document, isCollection, isMap, isNode, parseDocument, visit, type Node } from 'yaml';
import { isOptions, optionsOf, textOf, textsOf, type Options, type Value } from './value';

export interface Point {
  x: number;
  y: number;
}

export interface Step {
  name: string;
  type: string;
  /** Each is a step's name, or `name.exit`. */
  from: string[];
  options: Options;
  /** Its place in the file's list of steps. */
  index: number;
}

/** A pipeline's text, with what the canvas needs of it. The text is the only thing that is stored. */
export interface Pipeline {
  text: string;
  document: Document;
  top: Options;
  steps: Step[];
  layout: Map<string, Point>;
  /** Why the text is not YAML. There are no steps then. */
  error?: { message: string; line: number };
}

const SYNTAX = { schema: 'failsafe', customTags: ['null' as const], merge: true, stringKeys: false };

const MAX_ALIASES = 10_000;

function print(document: Document, indentSeq = true): string {
  // YAML allows a bare `?` between brackets, but the program's parser does not.
  visit(document, {
    Scalar(_, scalar, parents) {
      const isBare =
        (scalar.type ?? 'PLAIN') === 'PLAIN' && typeof scalar.value === 'string' && scalar.value.includes('?');
      if (isBare && parents.some((parent) => isCollection(parent) && parent.flow)) scalar.type = 'QUOTE_DOUBLE';
    },
  });
  return document.toString({ lineWidth: 0, flowCollectionPadding: false, indentSeq });
}

export const toYaml = (value: unknown): string => print(new Document(value, SYNTAX));

export function parseValue(text: string): Value | undefined {
  const document = parseDocument(text, SYNTAX);
  return document.errors.length ? undefined : valueOf(document);
}

export function parsePipeline(text: string): Pipeline {
  const document: Document = parseDocument(text, SYNTAX);
  const broken = (message: string, line = 1): Pipeline => {
    return { text, document, top: new Map(), steps: [], layout: new Map(), error: { message, line } };
  };
  const [error] = document.errors;
  if (error) return broken(error.message.replace(/:\n[^]*/, ''), error.linePos?.[0].line);
  if (document.contents !== null && !isMap(document.contents)) return broken('A pipeline is a map of keys');
  try {
    return describe(text, document);
  } catch (failure) {
    return broken((failure as Error).message);
  }
}

/** An alias whose anchor goes with the change becomes a copy of what it stood for. */
function keepingAliases(document: Document, change: () => void) {
  const anchored = new Map<string, Node>();
  visit(document, { Value: (_, node) => void (node.anchor && anchored.set(node.anchor, node)) });
  change();
  const known = new Set<string | undefined>();
  visit(document, {
    Value: (_, node) => void known.add(node.anchor),
    Alias: (_, { source }) => (known.has(source) ? undefined : (anchored.get(source)?.clone() as Node | undefined)),
  });
}

/** Changes the syntax tree and not the values, so that comments and style stay wherever nothing changed. */
export function edited(pipeline: Pipeline, change: (document: Document) => void): Pipeline {
  const document = pipeline.document.clone();
  keepingAliases(document, () => change(document));
  const indentSeq = !/^- /m.test(pipeline.text);
  return describe(print(document, indentSeq), document);
}

const valueOf = (document: Document) => document.toJS({ mapAsMap: true, maxAliasCount: MAX_ALIASES }) as Value;

function describe(text: string, document: Document): Pipeline {
  const top = optionsOf(valueOf(document));
  const layout = new Map<string, Point>();
  for (const [name, place] of optionsOf(top.get('layout'))) {
    const [x = NaN, y = NaN] = textsOf(place).map(Number);
    if (Number.isFinite(x + y)) layout.set(name, { x, y });
  }
  return { text, document, top, steps: stepsOf(top.get('steps')), layout };
}

/** A step without a name of its own cannot be drawn. The server reports it as a problem. */
export function stepsOf(list: Value | undefined): Step[] {
  const steps = new Map<string, Step>();
  (Array.isArray(list) ? list : []).forEach((options, index) => {
    if (!isOptions(options)) return;
    const name = textOf(options.get('name'));
    if (!name || steps.has(name)) return;
    steps.set(name, { name, type: textOf(options.get('type')), from: textsOf(options.get('from')), options, index });
  });
  return [...steps.values()];
}

export const findStep = (pipeline: Pipeline, name: string | undefined): Step | undefined =>
  pipeline.steps.find((step) => step.name === name);

/** Where the step starts in the text. */
export function offsetOf(pipeline: Pipeline, step: Step): number {
  const node = parseDocument(pipeline.text, SYNTAX).getIn(['steps', step.index], true);
  return isNode(node) ? (node.range?.[0] ?? 0) : 0;
}

export function splitSource(source: string): { step: string; exit?: string } {
  const [step = '', exit] = source.split('.');
  return { step, exit };
}

export const joinSource = (step: string, exit?: string | null): string => (exit ? `${step}.${exit}` : step);

/** The step and all that it reads from, directly or not. */
export function withAncestors(pipeline: Pipeline, name: string): Step[] {
  const byName = new Map(pipeline.steps.map((step) => [step.name, step]));
  const names = new Set([name]);
  for (const current of names) {
    for (const source of byName.get(current)?.from ?? []) names.add(splitSource(source).step);
  }
  return pipeline.steps.filter((step) => names.has(step.name));
}

/** A pipeline of these steps alone, so that unfinished work elsewhere does not stand in their way. */
export function excerpt(pipeline: Pipeline, steps: Options[]): string {
  const top = new Map(pipeline.top);
  top.delete('layout');
  return toYaml(top.set('steps', steps));
}

export const excerptUpTo = (pipeline: Pipeline, name: string): string =>
  excerpt(
    pipeline,
    withAncestors(pipeline, name).map((step) => step.options),
  );
