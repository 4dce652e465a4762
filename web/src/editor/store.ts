import { create } from 'zustand';
import type { Problem, RunDetail } from '../api/types';
import { inTurn, moveSteps, type Edit } from '../document/edits';
import { placesOf } from '../document/layout';
import { parsePipeline, type Pipeline, type Point } from '../document/pipeline';
import { fingerprint } from '../document/value';

const MAX_UNDO = 200;
const BURST_MS = 1500;

export type DockTab = 'problems' | 'preview' | 'run';

/** The text that the server had at a revision. */
export interface Base {
  text: string;
  revision: number;
}

/** Where a new step goes, and what it is wired to. */
export interface Slot {
  at?: Point;
  from?: string;
  to?: string;
}

interface EditorState {
  /** Says which pipeline is loaded, and for whom. */
  key: string;
  readOnly: boolean;
  base: Base;
  pipeline: Pipeline;
  /** What the canvas shows: the last text that was valid YAML. */
  drawn: Pipeline;
  places: Map<string, Point>;
  past: string[];
  future: string[];
  /** Keystrokes in one box make one step of undo. */
  burst?: { box: string; at: number };
  /** Names of steps, and ids of edges. */
  selection: Set<string>;
  panel?: { step: string; id: number };
  slot?: Slot;
  dock?: DockTab;
  preview?: { source: string; text: string };
  problems: Map<string, Problem[]>;
  run?: RunDetail;
}

const outline = ({ steps, layout }: Pipeline) => fingerprint([steps.map(({ name, from }) => [name, from]), layout]);

function initial(key: string, base: Base, text: string, readOnly: boolean): EditorState {
  const pipeline = parsePipeline(text);
  const blank = { past: [], future: [], selection: new Set<string>(), problems: new Map<string, Problem[]>() };
  return { key, readOnly, base, pipeline, drawn: pipeline, places: placesOf(pipeline), ...blank };
}

export const useEditor = create<EditorState>(() => initial('', { text: '', revision: 0 }, '', true));
export const editor = useEditor.getState;
export const setEditor = useEditor.setState;

export const isDirty = ({ pipeline, base }: EditorState): boolean => pipeline.text !== base.text;
export const isEditable = ({ readOnly, pipeline }: EditorState): boolean => !readOnly && !pipeline.error;

export function load(key: string, base: Base, text: string, readOnly: boolean) {
  setEditor(initial(key, base, text, readOnly), true);
}

function show(pipeline: Pipeline, history: Pick<EditorState, 'past' | 'future' | 'burst'>) {
  const { drawn, places } = editor();
  if (pipeline.error) return setEditor({ pipeline, ...history });
  const isSame = outline(drawn) === outline(pipeline);
  setEditor({ pipeline, drawn: pipeline, places: isSame ? places : placesOf(pipeline), ...history });
}

/** Takes over what the server now has. Undo does not lead back past it. */
export function follow(base: Base) {
  setEditor({ base });
  show(parsePipeline(base.text), { past: [], future: [], burst: undefined });
}

function commit(next: Pipeline, box?: string) {
  const { pipeline, past, burst } = editor();
  if (next.text === pipeline.text) return;
  const at = Date.now();
  const continues = box !== undefined && burst?.box === box && at - burst.at < BURST_MS;
  show(next, {
    past: continues ? past : [...past, pipeline.text].slice(-MAX_UNDO),
    future: [],
    burst: box === undefined ? undefined : { box, at },
  });
}

export const setText = (text: string, box?: string) => commit(parsePipeline(text), box);

export function apply(edit: Edit, box?: string) {
  if (isEditable(editor())) commit(edit(editor().pipeline), box);
}

/** For an edit of the graph. It first writes down the places that were only computed, so that nothing jumps. */
export function applyToGraph(edit: Edit, box?: string) {
  const { pipeline, places } = editor();
  const unwritten = [...places].filter(([name]) => !pipeline.layout.has(name));
  apply(unwritten.length ? inTurn(moveSteps(unwritten), edit) : edit, box);
}

export function undo() {
  const { past, future, pipeline } = editor();
  const text = past.at(-1);
  if (text === undefined) return;
  show(parsePipeline(text), { past: past.slice(0, -1), future: [pipeline.text, ...future], burst: undefined });
}

export function redo() {
  const { past, future, pipeline } = editor();
  const [text, ...later] = future;
  if (text === undefined) return;
  show(parsePipeline(text), { past: [...past, pipeline.text], future: later, burst: undefined });
}

let lastPanelId = 0;

export function openStep(step: string) {
  const isOpen = editor().panel?.step === step;
  setEditor({ selection: new Set([step]), ...(!isOpen && { panel: { step, id: ++lastPanelId } }) });
}
