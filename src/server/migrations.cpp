// The store's tables. A script that has been released never changes: add another after it.
#include "server/store.h"

namespace penstock::server {
namespace {

// Times are milliseconds since 1970. An id that names a folder or is in the audit log is never used again.
constexpr const char* kMigrations[] = {R"sql(
CREATE TABLE settings (max_concurrent_runs INTEGER NOT NULL, keep_run_days INTEGER NOT NULL);
INSERT INTO settings VALUES (4, 90);

CREATE TABLE users (
  id INTEGER PRIMARY KEY, name TEXT NOT NULL UNIQUE COLLATE NOCASE, password_hash TEXT NOT NULL,
  admin BOOLEAN NOT NULL, disabled BOOLEAN NOT NULL DEFAULT 0, created_at INTEGER NOT NULL);
CREATE TABLE tokens (
  id INTEGER PRIMARY KEY AUTOINCREMENT, user_id INTEGER NOT NULL REFERENCES users,
  name TEXT,  -- none for a browser's session
  hash TEXT NOT NULL UNIQUE, created_at INTEGER NOT NULL, expires_at INTEGER);

CREATE TABLE projects (
  id INTEGER PRIMARY KEY AUTOINCREMENT, name TEXT NOT NULL UNIQUE, mode TEXT NOT NULL, created_at INTEGER NOT NULL,
  webhook TEXT,  -- sealed
  lag_seconds INTEGER);
CREATE TABLE members (
  project_id INTEGER NOT NULL REFERENCES projects ON DELETE CASCADE, user_id INTEGER NOT NULL REFERENCES users,
  role TEXT NOT NULL, PRIMARY KEY (project_id, user_id));

CREATE TABLE sources (
  id INTEGER PRIMARY KEY AUTOINCREMENT, name TEXT NOT NULL UNIQUE, system TEXT NOT NULL,
  region TEXT NOT NULL DEFAULT '', description TEXT NOT NULL DEFAULT '', owner_id INTEGER REFERENCES users);
CREATE TABLE retired_names (name TEXT PRIMARY KEY, owner_id INTEGER);  -- of deleted sources
CREATE TABLE connections (
  source_id INTEGER NOT NULL REFERENCES sources ON DELETE CASCADE, environment TEXT NOT NULL,
  address JSON TEXT NOT NULL,
  secrets TEXT NOT NULL,  -- sealed
  PRIMARY KEY (source_id, environment));
CREATE TABLE grants (
  id INTEGER PRIMARY KEY AUTOINCREMENT, source_id INTEGER NOT NULL REFERENCES sources ON DELETE CASCADE,
  environment TEXT NOT NULL,
  user_id INTEGER REFERENCES users, project_id INTEGER REFERENCES projects ON DELETE CASCADE,  -- one of them holds it
  permissions JSON TEXT NOT NULL, status TEXT NOT NULL, expires_at INTEGER, reason TEXT NOT NULL DEFAULT '',
  requested_by TEXT, created_at INTEGER NOT NULL, renewal JSON TEXT);
CREATE INDEX grants_by_source ON grants (source_id, status);

CREATE TABLE pipelines (
  id INTEGER PRIMARY KEY AUTOINCREMENT, project_id INTEGER NOT NULL REFERENCES projects, name TEXT NOT NULL,
  mode TEXT NOT NULL, description TEXT NOT NULL DEFAULT '', revision INTEGER NOT NULL DEFAULT 1,
  updated_at INTEGER NOT NULL, updated_by TEXT, published_version INTEGER, changed BOOLEAN NOT NULL DEFAULT 1,
  text TEXT NOT NULL, UNIQUE (project_id, name));
CREATE TABLE versions (
  pipeline_id INTEGER NOT NULL REFERENCES pipelines ON DELETE CASCADE, number INTEGER NOT NULL, comment TEXT NOT NULL,
  created_at INTEGER NOT NULL, created_by TEXT NOT NULL, was_published BOOLEAN NOT NULL DEFAULT 0, text TEXT NOT NULL,
  PRIMARY KEY (pipeline_id, number));
CREATE TABLE schedules (
  pipeline_id INTEGER PRIMARY KEY REFERENCES pipelines ON DELETE CASCADE, enabled BOOLEAN NOT NULL, cron TEXT,
  time_zone TEXT NOT NULL, after_pipeline_id INTEGER REFERENCES pipelines, params JSON TEXT NOT NULL,
  retries INTEGER NOT NULL, retry_delay_seconds INTEGER NOT NULL, time_limit_seconds INTEGER, missed TEXT NOT NULL,
  next_at INTEGER);
CREATE INDEX schedules_by_time ON schedules (next_at);

CREATE TABLE runs (
  id INTEGER PRIMARY KEY AUTOINCREMENT, pipeline_id INTEGER NOT NULL REFERENCES pipelines ON DELETE CASCADE,
  project_id INTEGER NOT NULL, mode TEXT NOT NULL, environment TEXT NOT NULL, kind TEXT NOT NULL DEFAULT 'run',
  version INTEGER, "trigger" TEXT NOT NULL, started_by TEXT,
  user_id INTEGER,  -- whose grants it uses; none for the production account
  params JSON TEXT NOT NULL DEFAULT '{}', bizdate TEXT,
  wall_clock INTEGER NOT NULL,  -- what its date parameters count from
  restart BOOLEAN NOT NULL DEFAULT 0, repair BOOLEAN NOT NULL DEFAULT 0, attempt INTEGER NOT NULL DEFAULT 1,
  status TEXT NOT NULL DEFAULT 'queued', created_at INTEGER NOT NULL, not_before INTEGER NOT NULL DEFAULT 0,
  started_at INTEGER, ended_at INTEGER,
  stop JSON TEXT,  -- once it has been told to end: the status and the error that it will have
  rows_read INTEGER NOT NULL DEFAULT 0, rows_written INTEGER NOT NULL DEFAULT 0,
  rows_rejected INTEGER NOT NULL DEFAULT 0, bytes_read INTEGER NOT NULL DEFAULT 0,
  rows_expected INTEGER NOT NULL DEFAULT 0, rate INTEGER NOT NULL DEFAULT 0, lag_ms INTEGER, error JSON TEXT);
CREATE INDEX runs_by_pipeline ON runs (pipeline_id, environment);
CREATE INDEX runs_by_project ON runs (project_id, id, environment, status);
CREATE INDEX runs_by_status ON runs (status, pipeline_id, environment);
CREATE TABLE run_details (
  run_id INTEGER PRIMARY KEY REFERENCES runs ON DELETE CASCADE, needs JSON TEXT NOT NULL DEFAULT '[]',
  reads_files BOOLEAN NOT NULL DEFAULT 0,
  holds_state BOOLEAN NOT NULL DEFAULT 0,  -- a stream's sources may keep something for this text
  steps JSON TEXT NOT NULL DEFAULT '{}', verify JSON TEXT, text TEXT NOT NULL);
CREATE INDEX runs_with_state ON run_details (holds_state) WHERE holds_state;
CREATE TABLE run_log (
  id INTEGER PRIMARY KEY, run_id INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE, at INTEGER NOT NULL,
  level TEXT NOT NULL, text TEXT NOT NULL);
CREATE INDEX run_log_by_run ON run_log (run_id);
CREATE TABLE run_samples (
  id INTEGER PRIMARY KEY, run_id INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE, at INTEGER NOT NULL,
  rows_read INTEGER NOT NULL, rows_written INTEGER NOT NULL, rate INTEGER NOT NULL, lag_ms INTEGER);
CREATE INDEX run_samples_by_run ON run_samples (run_id);

CREATE TABLE letters (  -- what webhooks are still to be told
  id INTEGER PRIMARY KEY AUTOINCREMENT, project_id INTEGER NOT NULL REFERENCES projects ON DELETE CASCADE,
  tries INTEGER NOT NULL DEFAULT 0, body JSON TEXT NOT NULL);
CREATE TABLE audit (
  id INTEGER PRIMARY KEY, at INTEGER NOT NULL, user TEXT, action TEXT NOT NULL, project_id INTEGER, project TEXT,
  subject TEXT NOT NULL, detail TEXT NOT NULL);
CREATE INDEX audit_by_project ON audit (project_id)
)sql"};

}  // namespace

std::span<const char* const> migrations() { return kMigrations; }

}  // namespace penstock::server
