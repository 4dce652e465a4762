import { useVirtualizer } from '@tanstack/react-virtual';
import { useEffect, useRef, type CSSProperties, type ReactNode } from 'react';

interface Props<T> {
  items: T[];
  rowHeight: number;
  children: (item: T, index: number) => ReactNode;
  label?: string;
  className?: string;
  style?: CSSProperties;
  /** A row to keep in view. */
  active?: number;
  /** Drawn behind the rows, given the range of them that is in view. */
  backdrop?: (first: number, last: number) => ReactNode;
}

/** Draws only the rows that are in view. */
export function VirtualList<T>({ items, rowHeight, children, label, className, style, active, backdrop }: Props<T>) {
  const scroller = useRef<HTMLDivElement>(null);
  const virtualizer = useVirtualizer({
    count: items.length,
    getScrollElement: () => scroller.current,
    estimateSize: () => rowHeight,
    overscan: 8,
  });
  useEffect(() => {
    if (active !== undefined) virtualizer.scrollToIndex(active);
  }, [active, virtualizer]);
  const rows = virtualizer.getVirtualItems();
  return (
    <div ref={scroller} role="group" aria-label={label} className={className} style={{ overflow: 'auto', ...style }}>
      <div style={{ height: items.length * rowHeight, position: 'relative' }}>
        {backdrop?.(rows[0]?.index ?? 0, rows.at(-1)?.index ?? 0)}
        {rows.map(({ index, start }) => (
          <div key={index} className="virtual-row" style={{ top: start, height: rowHeight }}>
            {children(items[index] as T, index)}
          </div>
        ))}
      </div>
    </div>
  );
}
