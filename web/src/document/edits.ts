import { isMap, isNode, isScalar, isSeq, visit, type Document, type YAMLMap, type YAMLSeq } from 'yaml';
import { edited, findStep, joinSource, splitSource, type Pipeline, type Point, type Step } from './pipeline';
import { fingerprint, oneOrMore, textOf, withEntry, type Options, type Value } from './value';

export type Edit = (pipeline: Pipeline) => Pipeline;
export type Changes = Record<string, Value | undefined>;

const MAX_FLOW_ITEMS = 6;

export const inTurn =
  (...edits: Edit[]): Edit =>
  (pipeline) =>
    edits.reduce((current, edit) => edit(current), pipeline);

/** Short lists go on one line, as a person would write them. */
function nodeOf(document: Document, value: Value) {
  const node = document.createNode(value, { aliasDuplicateObjects: false });
  visit(node, {
    Seq(_, list) {
      list.flow = list.items.length <= MAX_FLOW_ITEMS && list.items.every(isScalar);
    },
  });
  return node;
}

function assign(document: Document, map: YAMLMap, key: string, value: Value | undefined) {
  const old = map.get(key, true);
  if (value === undefined) map.delete(key);
  else if (isScalar(old) && typeof value === 'string') old.value = value;
  else map.set(key, Object.assign(nodeOf(document, value), isNode(old) && { comment: old.comment }));
}

function rootOf(document: Document): YAMLMap {
  if (!isMap(document.contents)) document.contents = document.createNode({});
  return document.contents as YAMLMap;
}

function collection<T extends YAMLMap | YAMLSeq>(document: Document, key: string, empty: [] | object): T {
  const root = rootOf(document);
  const old = root.get(key, true);
  if (Array.isArray(empty) ? !isSeq(old) : !isMap(old)) root.set(key, document.createNode(empty));
  const node = root.get(key) as T;
  if (node.items.length === 0) node.flow = false;
  return node;
}

function setInStep(document: Document, step: Step, key: string, value: Value | undefined) {
  const map = document.getIn(['steps', step.index], true);
  if (isMap(map) && fingerprint(step.options.get(key)) !== fingerprint(value)) assign(document, map, key, value);
}

function place(document: Document, name: string, { x, y }: Point) {
  const point = [x, y].map((coordinate) => String(Math.round(coordinate)));
  assign(document, collection<YAMLMap>(document, 'layout', {}), name, point);
}

function forget(document: Document, name: string) {
  const layout = document.get('layout');
  if (isMap(layout)) layout.delete(name);
}

export const setTop =
  (key: string, value: Value | undefined): Edit =>
  (pipeline) =>
    edited(pipeline, (document) => assign(document, rootOf(document), key, value));

export const setOptions =
  (name: string, changes: Changes): Edit =>
  (pipeline) =>
    edited(pipeline, (document) => {
      const step = findStep(pipeline, name);
      if (step) for (const [key, value] of Object.entries(changes)) setInStep(document, step, key, value);
    });

export const moveSteps =
  (places: Iterable<[string, Point]>): Edit =>
  (pipeline) =>
    edited(pipeline, (document) => {
      for (const [name, point] of places) place(document, name, point);
    });

export const addSteps =
  (steps: { options: Options; at: Point }[]): Edit =>
  (pipeline) =>
    edited(pipeline, (document) => {
      for (const { options, at } of steps) {
        collection<YAMLSeq>(document, 'steps', []).add(nodeOf(document, options));
        place(document, textOf(options.get('name')), at);
      }
    });

export const removeSteps =
  (names: Set<string>): Edit =>
  (pipeline) =>
    edited(pipeline, (document) => {
      for (const step of pipeline.steps) {
        const kept = step.from.filter((source) => !names.has(splitSource(source).step));
        if (kept.length < step.from.length) setInStep(document, step, 'from', oneOrMore(kept));
      }
      for (const step of pipeline.steps.filter(({ name }) => names.has(name)).reverse()) {
        document.deleteIn(['steps', step.index]);
        forget(document, step.name);
      }
    });

function renamedSource(source: string, names: Map<string, string>): string {
  const { step, exit } = splitSource(source);
  return joinSource(names.get(step) ?? step, exit);
}

export const renameStep =
  (oldName: string, newName: string): Edit =>
  (pipeline) =>
    edited(pipeline, (document) => {
      const names = new Map([[oldName, newName]]);
      for (const step of pipeline.steps) {
        if (step.name === oldName) setInStep(document, step, 'name', newName);
        if (!step.from.some((source) => splitSource(source).step === oldName)) continue;
        setInStep(document, step, 'from', oneOrMore(step.from.map((source) => renamedSource(source, names))));
      }
      const point = pipeline.layout.get(oldName);
      forget(document, oldName);
      if (point) place(document, newName, point);
    });

export const changeSources =
  (name: string, change: (sources: string[]) => string[]): Edit =>
  (pipeline) =>
    setOptions(name, { from: oneOrMore(change(findStep(pipeline, name)?.from ?? [])) })(pipeline);

/** Copies that read from each other as the originals do, and from nothing else. */
export function copiesOf(steps: Step[], names: Map<string, string>): Options[] {
  return steps.map((step) => {
    const inside = step.from.filter((source) => names.has(splitSource(source).step));
    const from = oneOrMore(inside.map((source) => renamedSource(source, names)));
    return withEntry(withEntry(step.options, 'name', names.get(step.name)), 'from', from);
  });
}
