import type { Edge, Node, OnEdgesChange, OnNodesChange } from '@xyflow/react';
import { useCallback, useMemo, useState } from 'react';
import { findType, useCatalog } from '../api/catalog';
import { useSources } from '../api/workspace';
import { moveSteps } from '../document/edits';
import { NODE } from '../document/layout';
import { splitSource, type Point } from '../document/pipeline';
import { applyToGraph, editor, setEditor, useEditor } from '../editor/store';
import { edgeId } from './actions';
import { gistOf, kindOf, systemOf } from './components';

export type StepNode = Node<{
  type: string;
  system?: string;
  kind: string;
  gist: string;
  takesRows: boolean;
  /** Null stands for the only exit. */
  exits: (string | null)[];
}>;

export type RowsEdge = Edge<{ from: string; side?: 'left' | 'right' }>;

/** Gives the last call's object for each that is equal, so that React Flow redraws only what changed. */
function useUnchanged<T extends { id: string }>(items: T[]): T[] {
  const [known] = useState(() => new Map<string, { json: string; item: T }>());
  return useMemo(
    () =>
      items.map((item) => {
        const json = JSON.stringify(item);
        if (known.get(item.id)?.json !== json) known.set(item.id, { json, item });
        return known.get(item.id)!.item;
      }),
    [items, known],
  );
}

function select(changes: { id: string; selected: boolean }[]) {
  if (changes.length === 0) return;
  const selection = new Set(editor().selection);
  for (const { id, selected } of changes) {
    if (selected) selection.add(id);
    else selection.delete(id);
  }
  setEditor({ selection });
}

const onEdgesChange: OnEdgesChange<RowsEdge> = (changes) => select(changes.getByType('select'));

/** The pipeline as React Flow's nodes and edges. Only a drag in progress is not in the text. */
export function useGraph() {
  const catalog = useCatalog();
  const sources = useSources().data?.items;
  const steps = useEditor((state) => state.drawn.steps);
  const places = useEditor((state) => state.places);
  const selection = useEditor((state) => state.selection);
  const [dragged, setDragged] = useState(new Map<string, Point>());

  const resting = useMemo(
    () =>
      steps.map((step): StepNode => {
        const type = findType(catalog, step.type);
        const system = systemOf(step, sources);
        const exits = type?.yields_rows === false ? [] : type?.exits.length ? type.exits : [null];
        const gist = gistOf(step);
        const kind = kindOf(catalog, step.type, system, !!gist);
        return {
          id: step.name,
          type: 'step',
          position: places.get(step.name) ?? { x: 0, y: 0 },
          selected: selection.has(step.name),
          ariaLabel: step.name,
          ...NODE,
          measured: NODE,
          data: { type: step.type, system, kind, gist, takesRows: type?.max_inputs !== 0, exits },
        };
      }),
    [steps, places, selection, catalog, sources],
  );
  const stable = useUnchanged(resting);
  const nodes = useMemo(
    () => stable.map((node) => (dragged.has(node.id) ? { ...node, position: dragged.get(node.id)! } : node)),
    [stable, dragged],
  );

  const edges = useMemo(
    () =>
      steps.flatMap((step) =>
        [...new Set(step.from)].flatMap((from, index): RowsEdge[] => {
          const { step: source, exit } = splitSource(from);
          const id = edgeId(from, step.name);
          const side = findType(catalog, step.type)?.max_inputs === 2 ? (index ? 'right' : 'left') : undefined;
          const edge = { id, type: 'rows', source, sourceHandle: exit, target: step.name, selected: selection.has(id) };
          return places.has(source) ? [{ ...edge, data: { from, side } }] : [];
        }),
      ),
    [steps, places, selection, catalog],
  );

  const onNodesChange = useCallback<OnNodesChange<StepNode>>((changes) => {
    select(changes.getByType('select'));
    const moves = changes.getByType('position');
    if (moves.length === 0) return;
    const moved = new Map(moves.flatMap(({ id, position }) => (position ? [[id, position] as const] : [])));
    const isOver = !moves.some(({ dragging }) => dragging);
    if (isOver) applyToGraph(moveSteps(moved));
    setDragged(isOver ? new Map() : moved);
  }, []);

  return { nodes, edges: useUnchanged(edges), onNodesChange, onEdgesChange };
}
