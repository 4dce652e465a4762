import {
  Boxes,
  Columns3,
  Combine,
  CopyMinus,
  Database,
  DatabaseZap,
  EyeOff,
  FileText,
  Funnel,
  Gauge,
  KeyRound,
  Lock,
  LockOpen,
  Merge,
  Shapes,
  Sigma,
  Sparkles,
  Split,
  SquareFunction,
  SquareTerminal,
  type LucideIcon,
} from 'lucide-react';
import type { Look } from './Tile';

// Only decoration: a step or a system that is not listed gets a general icon.
const TRANSFORMS = new Map<string, LucideIcon>([
  ['aggregate', Sigma],
  ['compute', SquareFunction],
  ['decrypt', LockOpen],
  ['deduplicate', CopyMinus],
  ['embed', Sparkles],
  ['encrypt', Lock],
  ['filter', Funnel],
  ['join', Combine],
  ['mask', EyeOff],
  ['route', Split],
  ['select', Columns3],
  ['sql', SquareTerminal],
  ['throttle', Gauge],
  ['union', Merge],
]);

const SYSTEMS = new Map<string, Look>([
  ['doris', { icon: DatabaseZap, tint: '#0f9d76' }],
  ['duckdb', { icon: Database, tint: '#b8860b' }],
  ['embedding', { icon: Sparkles, tint: '#7048e8' }],
  ['file', { icon: FileText, tint: '#5d6b7a' }],
  ['gaussdb', { icon: Database, tint: '#d23c4b' }],
  ['goldendb', { icon: Database, tint: '#d9770b' }],
  ['key', { icon: KeyRound, tint: '#5d6b7a' }],
  ['mariadb', { icon: Database, tint: '#a5623c' }],
  ['milvus', { icon: Boxes, tint: '#1c8fe0' }],
  ['postgresql', { icon: Database, tint: '#3560c9' }],
  ['selectdb', { icon: DatabaseZap, tint: '#4c5fe0' }],
  ['starrocks', { icon: DatabaseZap, tint: '#0c8599' }],
]);

export const systemLook = (system: string | undefined): Look => SYSTEMS.get(system ?? '') ?? { icon: Database };

export const stepLook = (type: string, system: string | undefined): Look =>
  type === 'input' || type === 'output'
    ? systemLook(system)
    : { icon: TRANSFORMS.get(type) ?? Shapes, tint: '#7048e8' };
