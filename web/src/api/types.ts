// The replies of /api/v1, as far as the editor reads them. Times are milliseconds since 1970.

export type Environment = 'dev' | 'prod';
export type Role = 'administrator' | 'developer' | 'operator' | 'viewer';
export type Permission = 'read' | 'write' | 'execute';
export type Mode = 'batch' | 'stream';

export interface List<T> {
  items: T[];
  total: number;
}

export interface Need {
  source_id: number;
  source: string;
  environment: Environment;
  permissions: Permission[];
  holder: 'user' | 'project';
}

export interface Failure {
  kind?: string;
  message: string;
  hint?: string;
  step?: string | null;
  table?: string;
  column?: string;
  key?: string;
  field?: string;
  needs?: Need[];
}

export interface Problem {
  step: string | null;
  option: string | null;
  message: string;
  hint?: string;
  line?: number;
}

export interface Validation {
  problems: Problem[];
  needs: Need[];
  parameters: { name: string; default: string | null }[];
}

export interface User {
  id: number;
  name: string;
  admin: boolean;
  disabled: boolean;
  created_at: number;
}

export interface Session {
  user: User | null;
  needs_setup: boolean;
  version: string;
}

export interface Project {
  id: number;
  name: string;
  mode: 'basic' | 'dev_prod';
  role: Role;
}

export interface Field {
  name: string;
  type: string;
  native_type: string;
  map_type: string;
  nullable: boolean;
  key: boolean;
  comment: string;
}

export interface Table {
  name: string;
  ref: string;
  rows: number;
  is_view: boolean;
  key: string[];
  fields: Field[];
}

export interface Connection {
  host?: string;
  port?: number;
  database?: string;
  user?: string;
  url?: string;
  options?: Record<string, string>;
  ca?: string;
  cert?: string;
  password?: string;
  cert_key?: string;
  has_password?: boolean;
  has_cert_key?: boolean;
}

export interface Source {
  id: number;
  name: string;
  system: string;
  region: string;
  description: string;
  owner_id: number;
  owner: string;
  can_manage: boolean;
  has_dev: boolean;
  prod?: Connection;
  dev?: Connection | null;
  permissions: Record<Environment, Permission[]>;
  pending: boolean;
}

export interface Grant {
  id: number;
  source: string;
  environment: Environment;
  project_id: number | null;
  holder: string;
  permissions: Permission[];
  status: 'pending' | 'active' | 'expired' | 'declined' | 'returned' | 'revoked';
  expires_at: number | null;
  reason: string;
  renewal: { expires_at: number | null; reason: string } | null;
  can_decide: boolean;
  can_hold: boolean;
}

export interface Upload {
  name: string;
  bytes: number;
  modified_at: number;
}

export interface PipelineSummary {
  id: number;
  project_id: number;
  name: string;
  mode: Mode;
  description: string;
  revision: number;
  updated_at: number;
  updated_by: string;
  latest_version: number | null;
  published_version: number | null;
  changed: boolean;
  scheduled: boolean;
  last_run: { id: number; status: RunStatus; started_at: number | null } | null;
}

export interface StoredPipeline extends PipelineSummary {
  text: string;
}

export type RunStatus = 'queued' | 'running' | 'succeeded' | 'failed' | 'stopped' | 'skipped';

export interface Run {
  id: number;
  pipeline_id: number;
  pipeline: string;
  project_id: number;
  mode: Mode;
  environment: Environment;
  kind: 'run' | 'verify';
  version: number | null;
  trigger: string;
  started_by: string | null;
  params: Record<string, string>;
  bizdate: string | null;
  status: RunStatus;
  created_at: number;
  started_at: number | null;
  ended_at: number | null;
  rows_read: number;
  rows_written: number;
  rows_rejected: number;
  rows_expected: number | null;
  lag_ms: number | null;
  error: Failure | null;
}

export interface Comparison {
  table: string;
  matches: boolean;
  rows_expected: number;
  rows_found: number;
  missing: number;
  extra: number;
  changed: number;
  repaired: number;
  listed: { kind: string; key: string; detail: string }[];
}

export interface RunDetail extends Run {
  steps: Record<string, { rows: number; rate: number }>;
  rate: number;
  verify: Comparison[] | null;
}

export interface Schedule {
  pipeline_id: number;
  pipeline: string;
  enabled: boolean;
  cron: string | null;
  time_zone: string;
  after_pipeline_id: number | null;
  params: Record<string, string>;
  retries: number;
  retry_delay_seconds: number;
  time_limit_seconds: number | null;
  missed: 'latest' | 'all' | 'none';
  next_at: number | null;
  needs: Need[];
}
