import { BaseEdge, EdgeLabelRenderer, getBezierPath, getSmoothStepPath, type EdgeProps } from '@xyflow/react';
import { Plus, Trash2 } from 'lucide-react';
import { memo, useState } from 'react';
import { isEditable, setEditor, useEditor } from '../editor/store';
import { t } from '../i18n';
import { compact, count } from '../ui/format';
import { disconnect } from './actions';
import { CanvasButton } from './CanvasButton';
import type { RowsEdge } from './useGraph';

const MAX_IN_FULL = 99_999;

export const Wire = memo(function Wire({ id, data, target, selected, ...ends }: EdgeProps<RowsEdge>) {
  const from = data?.from ?? '';
  const [path, x, y] =
    ends.targetX < ends.sourceX ? getSmoothStepPath({ ...ends, borderRadius: 16 }) : getBezierPath(ends);
  const [isHovered, setHovered] = useState(false);
  const editable = useEditor(isEditable);
  const rows = useEditor(({ run }) => run?.steps[from]?.rows);
  const rate = useEditor(({ run }) => (run?.status === 'running' ? run.steps[from]?.rate : undefined));
  const showsTools = editable && (isHovered || selected);
  const at = (left: number, top: number) => ({ transform: `translate(-50%, -50%) translate(${left}px, ${top}px)` });
  return (
    // Events from the label's portal reach this group too.
    <g onPointerEnter={() => setHovered(true)} onPointerLeave={() => setHovered(false)}>
      <BaseEdge id={id} path={path} className={rate ? 'wire-flowing' : undefined} />
      {(showsTools || rows !== undefined || data?.side) && (
        <EdgeLabelRenderer>
          {data?.side && (
            <div
              className="wire-side"
              style={at(x, y + (ends.sourceY > ends.targetY ? 1 : -1) * (rate === undefined ? 21 : 29))}
            >
              {data.side === 'left' ? t('left') : t('right')}
            </div>
          )}
          {showsTools ? (
            <div className="wire-label canvas-tools nopan" style={at(x, y)}>
              <CanvasButton
                icon={Plus}
                label={t('Insert a step')}
                onClick={() => setEditor({ slot: { from, to: target } })}
              />
              <CanvasButton icon={Trash2} label={t('Disconnect')} onClick={() => disconnect(from, target)} />
            </div>
          ) : (
            rows !== undefined && (
              <div className="wire-label wire-count" role="note" aria-label={id} style={at(x, y)}>
                {rows > MAX_IN_FULL ? compact(rows) : count(rows)}
                {rate !== undefined && <small>{t('{rate}/s', { rate: compact(rate) })}</small>}
              </div>
            )
          )}
        </EdgeLabelRenderer>
      )}
    </g>
  );
});
