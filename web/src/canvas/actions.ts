import { findType, type Catalog } from '../api/catalog';
import { addSteps, changeSources, copiesOf, inTurn, moveSteps, removeSteps, type Edit } from '../document/edits';
import { freePlace, GAP, NODE, rightOf, tidyLayout } from '../document/layout';
import { numberedName } from '../document/names';
import {
  findStep,
  joinSource,
  parsePipeline,
  splitSource,
  toYaml,
  withAncestors,
  type Point,
} from '../document/pipeline';
import { withEntry } from '../document/value';
import { applyToGraph, editor, isEditable, setEditor, type Slot } from '../editor/store';
import { newOptions, type Component } from './components';

export const edgeId = (source: string, target: string) => `${source} > ${target}`;

const takenNames = () => new Set(editor().pipeline.steps.map(({ name }) => name));

export const selectedSteps = () => editor().drawn.steps.filter(({ name }) => editor().selection.has(name));

export function canConnect(source: string, target: string): boolean {
  const { pipeline } = editor();
  const closesLoop = withAncestors(pipeline, splitSource(source).step).some(({ name }) => name === target);
  return !closesLoop && !findStep(pipeline, target)?.from.includes(source);
}

/** A step that has all the inputs it can take gives up its last one. */
export function connect(catalog: Catalog, source: string, target: string) {
  const room = findType(catalog, findStep(editor().pipeline, target)?.type)?.max_inputs ?? 1;
  applyToGraph(changeSources(target, (sources) => [...sources.slice(0, room - 1), source]));
}

export function disconnect(source: string, target: string) {
  applyToGraph(changeSources(target, (sources) => sources.filter((other) => other !== source)));
}

/** After the selected step, if there is one that yields rows. */
export function slotAfterSelection(catalog: Catalog): Slot {
  const [step, ...more] = selectedSteps();
  const type = findType(catalog, step?.type);
  return step && more.length === 0 && type?.yields_rows ? { from: joinSource(step.name, type.exits[0]) } : {};
}

/** Moves the target, and all that lies to its right, one column on if there is no room before it. */
function roomBefore(target: Point, at: Point): Edit[] {
  const shortfall = at.x + NODE.width + GAP.x - target.x;
  if (shortfall <= 0) return [];
  const beyond = [...editor().places].filter(([, { x }]) => x >= target.x);
  return [moveSteps(beyond.map(([name, { x, y }]) => [name, { x: x + shortfall, y }]))];
}

export function addComponent(catalog: Catalog, component: Component, slot: Slot, fallback: Point) {
  if (!isEditable(editor())) return;
  const { places } = editor();
  const type = findType(catalog, component.type);
  const name = numberedName(component.stem, takenNames());
  const from = type?.max_inputs ? slot.from : undefined;
  const [source, target] = [places.get(splitSource(from ?? '').step), places.get(slot.to ?? '')];
  const wanted = source ? rightOf(source) : fallback;
  const at = slot.at ?? (target ? { x: wanted.x, y: target.y } : freePlace(wanted, places.values()));
  const edits = [addSteps([{ options: withEntry(newOptions(component, name), 'from', from), at }])];
  if (slot.to && target) {
    const exit = joinSource(name, type?.exits[0]);
    const rewire = changeSources(slot.to, (sources) => sources.map((other) => (other === from ? exit : other)));
    edits.push(rewire, ...roomBefore(target, at));
  }
  applyToGraph(inTurn(...edits));
  setEditor({ selection: new Set([name]), slot: undefined });
}

export function removeSelection() {
  const { selection, pipeline } = editor();
  const cuts = pipeline.steps.flatMap(({ name, from }) => {
    const kept = from.filter((source) => !selection.has(edgeId(source, name)));
    return kept.length < from.length ? [changeSources(name, () => kept)] : [];
  });
  if (selection.size) applyToGraph(inTurn(...cuts, removeSteps(selection)));
}

export const tidy = () => applyToGraph(moveSteps(tidyLayout(editor().pipeline.steps)));

export function nudge(dx: number, dy: number) {
  const moved = [...editor().places].filter(([name]) => editor().selection.has(name));
  applyToGraph(moveSteps(moved.map(([name, { x, y }]) => [name, { x: x + dx, y: y + dy }])), 'nudge');
}

/** The selected steps as a pipeline, which also pastes into another tab or into a file. */
export function selectionAsText(): string {
  const steps = selectedSteps();
  if (steps.length === 0) return '';
  const layout = new Map(steps.map(({ name }) => [name, Object.values(editor().places.get(name) ?? {}).map(String)]));
  return toYaml({ steps: steps.map(({ options }) => options), layout });
}

export function paste(text: string) {
  const { steps, layout } = parsePipeline(text);
  if (steps.length === 0 || !isEditable(editor())) return;
  const taken = takenNames();
  const names = new Map<string, string>();
  for (const { name } of steps) {
    const free = taken.has(name) ? numberedName(name, taken) : name;
    names.set(name, free);
    taken.add(free);
  }
  const places = steps.every(({ name }) => layout.has(name)) ? layout : tidyLayout(steps);
  const top = Math.min(...steps.map(({ name }) => places.get(name)?.y ?? 0));
  const below = Math.max(top, ...[...editor().places.values()].map(({ y }) => y + NODE.height + GAP.y));
  const added = copiesOf(steps, names).map((options, index) => {
    const { x = 0, y = 0 } = places.get(steps[index]?.name ?? '') ?? {};
    return { options, at: { x, y: y + below - top } };
  });
  applyToGraph(addSteps(added));
  setEditor({ selection: new Set(names.values()) });
}

/** Selects the nearest step in a direction, preferring those straight ahead. */
export function walk(dx: number, dy: number) {
  const { places, drawn } = editor();
  const here = places.get(selectedSteps()[0]?.name ?? '');
  const distances = [...places].flatMap(([name, { x, y }]) => {
    if (!here) return [];
    const ahead = (x - here.x) * dx + (y - here.y) * dy;
    const aside = Math.abs((x - here.x) * dy + (y - here.y) * dx);
    return ahead > 0 ? [{ name, distance: ahead + 2 * aside }] : [];
  });
  const next = here ? distances.sort((a, b) => a.distance - b.distance)[0] : drawn.steps[0];
  if (next) setEditor({ selection: new Set([next.name]) });
}
