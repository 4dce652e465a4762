import { useReactFlow } from '@xyflow/react';
import { useEffect, type RefObject } from 'react';
import { NODE } from '../document/layout';
import { editor, useEditor } from '../editor/store';

const MARGIN = 32;

/** How far a span must move to lie within 0 and `limit`. */
const shift = (start: number, length: number, limit: number) =>
  start < 0 ? MARGIN - start : start + length > limit ? limit - MARGIN - start - length : 0;

/** Pans to the one selected step when a key or an opening panel has left it out of sight. */
export function useSelectionInView(frame: RefObject<HTMLElement | null>) {
  const { getViewport, setViewport } = useReactFlow();
  const selected = useEditor(({ selection }) => (selection.size === 1 ? [...selection][0] : undefined));
  useEffect(() => {
    const element = frame.current;
    if (!selected || !element) return;
    // An observer also reports once when it starts.
    const observer = new ResizeObserver(() => {
      const place = editor().places.get(selected);
      if (!place || element.querySelector('.react-flow__node:active')) return;
      const { x, y, zoom } = getViewport();
      const dx = shift(x + place.x * zoom, NODE.width * zoom, element.clientWidth);
      const dy = shift(y + place.y * zoom, NODE.height * zoom, element.clientHeight);
      if (dx || dy) void setViewport({ x: x + dx, y: y + dy, zoom });
    });
    observer.observe(element);
    return () => observer.disconnect();
  }, [selected, frame, getViewport, setViewport]);
}
