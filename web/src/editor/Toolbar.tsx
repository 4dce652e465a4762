import { Badge, Divider, SegmentedControl } from '@mantine/core';
import { useWindowEvent } from '@mantine/hooks';
import {
  Blocks,
  CalendarClock,
  CalendarRange,
  Download,
  GitBranch,
  History,
  Play,
  Redo2,
  RotateCcw,
  Save,
  ScanSearch,
  Send,
  Settings,
  SlidersHorizontal,
  Trash2,
  Undo2,
} from 'lucide-react';
import { lazy } from 'react';
import { Link, useLocation } from 'wouter';
import { get, post } from '../api/client';
import type { StoredPipeline, Validation } from '../api/types';
import { useWorkspace } from '../api/workspace';
import { t } from '../i18n';
import { exportPipeline, listPath } from '../pipelines/dialogs';
import { VersionBadges } from '../pipelines/VersionBadges';
import { RunControls } from '../runs/RunControls';
import { isActive } from '../runs/useRun';
import { IconButton, MoreMenu, ToolButton } from '../ui/buttons';
import { confirm } from '../ui/Dialog';
import { isDialogOpen, openDialog } from '../ui/dialogs';
import { useAction } from '../ui/useAction';
import { SubmitDialog } from '../versions/SubmitDialog';
import { VersionsDialog } from '../versions/VersionsDialog';
import { RunDialog, startRun, usesDates } from './RunDialog';
import { save } from './save';
import { editor, isDirty, redo, setText, undo, useEditor } from './store';

const BackfillDialog = lazy(() => import('../schedules/BackfillDialog'));
const PipelineSettings = lazy(() => import('../forms/PipelineSettings'));
const ScheduleDialog = lazy(() => import('../schedules/ScheduleDialog'));

export type View = 'canvas' | 'split' | 'yaml';

interface Props {
  stored: StoredPipeline;
  parameters: Validation['parameters'];
  view: View;
  onView: (view: View) => void;
  library?: { isOpen: boolean; toggle: () => void };
}

export function Toolbar({ stored, parameters, view, onView, library }: Props) {
  const { can, isDevProd, environment } = useWorkspace();
  const [, navigate] = useLocation();
  const dirty = useEditor(isDirty);
  const canUndo = useEditor((state) => state.past.length > 0);
  const canRedo = useEditor((state) => state.future.length > 0);
  const running = useEditor(({ run }) => (isActive(run) ? run : undefined));
  const { id, mode } = stored;

  const saving = useAction(() => save(id));
  const starting = useAction(() => startRun(id, { environment }));
  const submitting = useAction(async () => {
    if (!(await save(id))) return;
    const saved = await get<StoredPipeline>(`/pipelines/${id}`);
    openDialog(<SubmitDialog pipeline={{ ...saved, revision: editor().base.revision }} />);
  });
  const ask = (kind: 'run' | 'verify') => openDialog(<RunDialog pipelineId={id} kind={kind} parameters={parameters} />);
  const run = () => (parameters.length || usesDates() ? ask('run') : starting.mutate());
  const reset = () =>
    confirm({
      title: t('Reset the stream'),
      text: t('It forgets its position, and copies everything again at its next start.'),
      action: t('Reset'),
      onSubmit: () => post(`/pipelines/${id}/reset`, { environment }),
    });

  useWindowEvent('keydown', (event) => {
    if (!(event.ctrlKey || event.metaKey) || event.defaultPrevented || isDialogOpen()) return;
    if (event.key === 's' && can.edit) saving.mutate();
    else if (event.key === 'Enter' && can.run && !running) run();
    else return;
    event.preventDefault();
  });

  const schedules = can.schedule && mode === 'batch';
  return (
    <div className="editor-toolbar">
      <Link href={listPath(mode)} className="link" style={{ color: 'var(--muted)', fontWeight: 400 }}>
        {mode === 'stream' ? t('Streaming') : t('Batch')}
      </Link>
      <span className="muted">/</span>
      <h1 className="clip">{stored.name}</h1>
      {isDevProd && <VersionBadges {...stored} changed={stored.changed && environment === 'dev'} />}
      {dirty && <Badge color="orange">{t('Unsaved')}</Badge>}
      {!can.edit && <Badge color="gray">{t('Read only')}</Badge>}
      <span style={{ flex: 1 }} />
      {can.edit && (
        <>
          <IconButton icon={Undo2} label={t('Undo')} keys="Ctrl+Z" disabled={!canUndo} onClick={undo} />
          <IconButton icon={Redo2} label={t('Redo')} keys="Ctrl+Shift+Z" disabled={!canRedo} onClick={redo} />
        </>
      )}
      <SegmentedControl
        size="xs"
        value={view}
        onChange={onView}
        data={[
          { value: 'canvas', label: t('Canvas') },
          { value: 'split', label: t('Both') },
          { value: 'yaml', label: 'YAML' },
        ]}
      />
      {library && (
        <ToolButton
          icon={Blocks}
          label={t('Component library')}
          variant={library.isOpen ? 'light' : 'default'}
          onClick={library.toggle}
        />
      )}
      <Divider orientation="vertical" my={12} />
      {isDevProd && (
        <ToolButton
          icon={GitBranch}
          label={t('Versions')}
          onClick={() => openDialog(<VersionsDialog pipelineId={id} />)}
        />
      )}
      {can.edit && (
        <ToolButton
          icon={Save}
          label={t('Save')}
          disabled={!dirty}
          loading={saving.isPending}
          onClick={() => saving.mutate()}
        />
      )}
      {can.submit && (
        <ToolButton
          icon={Send}
          label={t('Submit')}
          loading={submitting.isPending}
          onClick={() => submitting.mutate()}
        />
      )}
      {running ? (
        <RunControls run={running} />
      ) : (
        can.run && (
          <ToolButton icon={Play} label={t('Run')} variant="filled" loading={starting.isPending} onClick={run} />
        )
      )}
      <MoreMenu
        actions={[
          {
            icon: Settings,
            label: t('Pipeline settings'),
            onClick: () => openDialog(<PipelineSettings stored={stored} />),
          },
          can.run && { icon: SlidersHorizontal, label: t('Run with options'), onClick: () => ask('run') },
          can.run && { icon: ScanSearch, label: t('Verify the target'), onClick: () => ask('verify') },
          { icon: History, label: t('Run history'), onClick: () => navigate(`/runs?pipeline=${id}`) },
          schedules && {
            icon: CalendarClock,
            label: t('Schedule'),
            onClick: () => openDialog(<ScheduleDialog pipelineId={id} />),
          },
          schedules && {
            icon: CalendarRange,
            label: t('Backfill'),
            onClick: () => openDialog(<BackfillDialog pipelineId={id} />),
          },
          {
            icon: Download,
            label: dirty ? t('Export what is saved') : t('Export'),
            onClick: () => exportPipeline(stored),
          },
          can.run &&
            mode === 'stream' && { icon: RotateCcw, label: t('Reset the stream'), danger: true, onClick: reset },
          dirty && {
            icon: Trash2,
            label: t('Discard changes'),
            danger: true,
            onClick: () => setText(editor().base.text),
          },
        ]}
      />
    </div>
  );
}
