import { Tooltip } from '@mantine/core';
import { Handle, Position, useUpdateNodeInternals, type NodeProps } from '@xyflow/react';
import { CircleX, Eye, Settings2, Trash2 } from 'lucide-react';
import { memo, useEffect, useRef, type MouseEvent } from 'react';
import { useCatalog } from '../api/catalog';
import { useWorkspace } from '../api/workspace';
import { removeSteps } from '../document/edits';
import { previewStep } from '../editor/Preview';
import { applyToGraph, openStep, useEditor } from '../editor/store';
import { t } from '../i18n';
import { describe } from '../ui/ErrorNote';
import { stepLook } from '../ui/looks';
import { Tile } from '../ui/Tile';
import { CanvasButton } from './CanvasButton';
import type { StepNode } from './useGraph';

export const StepCard = memo(function StepCard({ id, data, isConnectable }: NodeProps<StepNode>) {
  const catalog = useCatalog();
  const { can } = useWorkspace();
  const reasons = useEditor(({ problems }) => problems.get(id)?.map(describe).join('\n'));
  const failure = useEditor(({ run }) => (run?.error?.step === id ? run.error.message : undefined));

  // Changing `type` in the text changes the handles, which React Flow measures only once.
  const remeasure = useUpdateNodeInternals();
  const measuredType = useRef(data.type);
  useEffect(() => {
    if (measuredType.current !== data.type) remeasure(id);
    measuredType.current = data.type;
  }, [id, data.type, remeasure]);

  const alone = (action: () => void) => (event: MouseEvent) => {
    event.stopPropagation();
    action();
  };
  return (
    <div className="step-card" data-incomplete={!!reasons}>
      {data.takesRows && (
        <Handle type="target" position={Position.Left} isConnectable={isConnectable} isConnectableStart={false} />
      )}
      <Tile {...stepLook(data.type, data.system)} size={36} />
      <div className="step-card-text">
        <div className="clip step-card-name">{id}</div>
        <div className="clip muted" title={data.gist}>
          {data.gist ? `${data.kind} · ${data.gist}` : data.kind}
        </div>
      </div>
      {(reasons ?? failure) && (
        <Tooltip label={reasons ?? failure} className="prose" openDelay={0}>
          <span
            className="step-card-mark"
            role="img"
            aria-label={reasons ? t('Incomplete') : t('Failed')}
            data-failed={!reasons}
          >
            {reasons ? '!' : <CircleX size={20} />}
          </span>
        </Tooltip>
      )}
      <div className="step-card-tools canvas-tools nodrag">
        <CanvasButton icon={Settings2} label={t('Configure')} onClick={alone(() => openStep(id))} />
        {can.run && <CanvasButton icon={Eye} label={t('Preview')} onClick={alone(() => previewStep(catalog, id))} />}
        {isConnectable && (
          <CanvasButton
            icon={Trash2}
            label={t('Delete')}
            onClick={alone(() => applyToGraph(removeSteps(new Set([id]))))}
          />
        )}
      </div>
      {data.exits.map((exit, index, { length }) => (
        <Handle
          key={exit}
          id={exit}
          type="source"
          position={Position.Right}
          isConnectable={isConnectable}
          style={{ top: `${(100 * (index + 0.5)) / length}%` }}
        >
          {exit && <span className="exit-name">{exit}</span>}
        </Handle>
      ))}
    </div>
  );
});
