import { Alert } from '@mantine/core';
import {
  Background,
  MiniMap,
  Panel,
  ReactFlow,
  useReactFlow,
  type Connection,
  type Edge,
  type OnConnectEnd,
} from '@xyflow/react';
import '@xyflow/react/dist/base.css';
import { Keyboard, Maximize, Network, Plus, Workflow, ZoomIn, ZoomOut } from 'lucide-react';
import { useCallback, useRef, type DragEvent, type MouseEvent } from 'react';
import { useCatalog } from '../api/catalog';
import { NODE } from '../document/layout';
import { joinSource } from '../document/pipeline';
import { isEditable, openStep, setEditor, useEditor } from '../editor/store';
import { t } from '../i18n';
import { IconButton } from '../ui/buttons';
import { openDialog } from '../ui/dialogs';
import { Empty } from '../ui/Empty';
import { addComponent, canConnect, connect, slotAfterSelection, tidy } from './actions';
import type { Component } from './components';
import { DRAG_TYPE, QuickAdd } from './Library';
import { ShortcutsDialog } from './ShortcutsDialog';
import { StepCard } from './StepCard';
import { FIT, GRID, useCanvasKeys } from './useCanvasKeys';
import { useGraph } from './useGraph';
import { useSelectionInView } from './useSelectionInView';
import { Wire } from './Wire';
import './canvas.css';

const NODE_TYPES = { step: StepCard };
const EDGE_TYPES = { rows: Wire };
const SNAP: [number, number] = [GRID, GRID];
const ADDING_KEYS = ['Control', 'Meta'];
const MAP_FROM_STEPS = 16;

const sourceOf = ({ source, sourceHandle }: Connection | Edge) => joinSource(source, sourceHandle);
const isValid = (connection: Connection | Edge) => canConnect(sourceOf(connection), connection.target);
const closePanel = () => setEditor({ panel: undefined });

function onNodeClick({ ctrlKey, metaKey, shiftKey, target }: MouseEvent, { id }: { id: string }) {
  const isOnHandle = (target as Element).closest('.react-flow__handle');
  if (!ctrlKey && !metaKey && !shiftKey && !isOnHandle) openStep(id);
}

export function Canvas() {
  const catalog = useCatalog();
  const graph = useGraph();
  const { screenToFlowPosition, fitView, zoomIn, zoomOut } = useReactFlow();
  const editable = useEditor(isEditable);
  const error = useEditor((state) => state.pipeline.error);
  const slot = useEditor((state) => state.slot);
  const frame = useRef<HTMLDivElement>(null);
  const startsFilled = useRef(graph.nodes.length > 0).current;
  useCanvasKeys();
  useSelectionInView(frame);

  const onConnect = useCallback((made: Connection) => connect(catalog, sourceOf(made), made.target), [catalog]);

  // A wire that is let go on a step connects to it, and one let go on nothing asks what to add there.
  const onConnectEnd = useCallback<OnConnectEnd>(
    (event, { isValid, fromHandle }) => {
      if (isValid || !fromHandle) return;
      const { clientX: x, clientY: y } = 'changedTouches' in event ? event.changedTouches[0]! : event;
      const from = joinSource(fromHandle.nodeId, fromHandle.id);
      const below = document.elementFromPoint(x, y);
      const node = below?.closest<HTMLElement>('.react-flow__node');
      if (node?.dataset.id) {
        if (node.querySelector('.target') && canConnect(from, node.dataset.id)) connect(catalog, from, node.dataset.id);
      } else if (below?.closest('.react-flow__pane')) {
        setEditor({ slot: { from, at: screenToFlowPosition({ x, y: y - NODE.height / 2 }) } });
      }
    },
    [catalog, screenToFlowPosition],
  );

  function onDrop(event: DragEvent) {
    const dragged = event.dataTransfer.getData(DRAG_TYPE);
    if (!dragged) return;
    const { x, y } = screenToFlowPosition({ x: event.clientX, y: event.clientY });
    const at = { x: x - NODE.width / 2, y: y - NODE.height / 2 };
    addComponent(catalog, JSON.parse(dragged) as Component, { at }, at);
    frame.current?.focus();
  }

  return (
    <div
      ref={frame}
      className="canvas"
      tabIndex={0}
      aria-label={t('Canvas')}
      onDragOver={(event) => event.dataTransfer.types.includes(DRAG_TYPE) && event.preventDefault()}
      onDrop={onDrop}
    >
      <ReactFlow
        {...graph}
        nodeTypes={NODE_TYPES}
        edgeTypes={EDGE_TYPES}
        nodesDraggable={editable}
        nodesConnectable={editable}
        nodesFocusable={false}
        edgesFocusable={false}
        disableKeyboardA11y
        deleteKeyCode={null}
        multiSelectionKeyCode={ADDING_KEYS}
        snapToGrid
        snapGrid={SNAP}
        minZoom={0.08}
        connectionRadius={36}
        zoomOnDoubleClick={false}
        fitView={startsFilled}
        fitViewOptions={FIT}
        isValidConnection={isValid}
        onConnect={onConnect}
        onConnectEnd={onConnectEnd}
        onNodeClick={onNodeClick}
        onPaneClick={closePanel}
      >
        <Background gap={2 * GRID} size={1.2} />
        {graph.nodes.length >= MAP_FROM_STEPS && (
          <MiniMap pannable zoomable ariaLabel={t('Overview')} style={{ width: 160, height: 100 }} />
        )}
        <Panel position="bottom-left" className="canvas-tools">
          {editable && (
            <IconButton
              icon={Plus}
              label={t('Add a step')}
              keys="A"
              onClick={() => setEditor({ slot: slotAfterSelection(catalog) })}
            />
          )}
          {editable && (
            <IconButton icon={Network} label={t('Tidy up')} keys="L" onClick={() => (tidy(), void fitView(FIT))} />
          )}
          <IconButton icon={Maximize} label={t('Fit to view')} keys="F" onClick={() => void fitView(FIT)} />
          <IconButton icon={ZoomOut} label={t('Zoom out')} onClick={() => void zoomOut()} />
          <IconButton icon={ZoomIn} label={t('Zoom in')} onClick={() => void zoomIn()} />
          <IconButton icon={Keyboard} label={t('Keyboard shortcuts')} onClick={() => openDialog(<ShortcutsDialog />)} />
        </Panel>
        {error && (
          <Panel position="top-center">
            <Alert color="orange" p="xs" bg="var(--raised)" variant="outline">
              {t('The canvas waits until line {number} is valid YAML.', { number: error.line })} {error.message}
            </Alert>
          </Panel>
        )}
      </ReactFlow>
      {graph.nodes.length === 0 && editable && (
        <div className="canvas-hint">
          <Empty
            icon={Workflow}
            title={t('Start with an input')}
            text={t('Drag a component from the library onto the canvas, or press A.')}
          />
        </div>
      )}
      {slot && <QuickAdd slot={slot} onClose={() => frame.current?.focus()} />}
    </div>
  );
}
