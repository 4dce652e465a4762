import { useReactFlow } from '@xyflow/react';
import { useEffect, type RefObject } from 'react';
import { NODE } from '../document/layout';
import { editor, useEditor } from '../editor/store';

const MARGIN = 32;

/** How far a span must move to lie within 0 and `limit`. */
const shift = (start: number, length: number, limit: number) =>
  start < 0 ? MARGIN - start : start + length > limit ? limit - MARGIN - start - length : 0;

/** Keeps the graph's middle when the dock opens, and the one selected step in sight when a key or a panel hides it. */
export function useSelectionInView(frame: RefObject<HTMLElement | null>) {
  const { getViewport, setViewport } = useReactFlow();
  const selected = useEditor(({ selection }) => (selection.size === 1 ? [...selection][0] : undefined));
  useEffect(() => {
    const element = frame.current!;
    let height = element.clientHeight;
    // An observer also reports once when it starts.
    const observer = new ResizeObserver(() => {
      const { x, y, zoom } = getViewport();
      let [dx, dy] = [0, (element.clientHeight - height) / 2];
      height = element.clientHeight;
      const place = editor().places.get(selected ?? '');
      if (place && !element.querySelector('.react-flow__node.dragging')) {
        dx += shift(x + place.x * zoom, NODE.width * zoom, element.clientWidth);
        dy += shift(y + dy + place.y * zoom, NODE.height * zoom, height);
      }
      if (dx || dy) void setViewport({ x: x + dx, y: y + dy, zoom });
    });
    observer.observe(element);
    return () => observer.disconnect();
  }, [selected, frame, getViewport, setViewport]);
}
