import type { LucideIcon } from 'lucide-react';
import type { CSSProperties } from 'react';

export interface Look {
  icon: LucideIcon;
  tint?: string;
}

export function Tile({ icon: Icon, tint = '#138ea4', size = 28 }: Look & { size?: number }) {
  return (
    <span className="tile" style={{ width: size, height: size, '--tint': tint } as CSSProperties}>
      <Icon size={Math.round(size * 0.54)} />
    </span>
  );
}
