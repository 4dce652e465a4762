import type { LucideIcon } from 'lucide-react';
import type { MouseEventHandler } from 'react';

/** A bare button, since a large graph has a thousand of them. Each has a key that does the same. */
export function CanvasButton({
  icon: Icon,
  label,
  onClick,
}: {
  icon: LucideIcon;
  label: string;
  onClick: MouseEventHandler;
}) {
  return (
    <button type="button" className="plain-button" tabIndex={-1} aria-label={label} title={label} onClick={onClick}>
      <Icon size={14} />
    </button>
  );
}
