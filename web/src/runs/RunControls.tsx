import type { ButtonProps } from '@mantine/core';
import { Square, StepForward } from 'lucide-react';
import { post } from '../api/client';
import type { Run } from '../api/types';
import { useWorkspace } from '../api/workspace';
import { t } from '../i18n';
import { ToolButton } from '../ui/buttons';
import { useAction } from '../ui/useAction';
import { isActive } from './useRun';

/** Stop for a run that is going, Resume for one that was cut short. */
export function RunControls({ run, onResumed, ...button }: ButtonProps & { run: Run; onResumed?: (run: Run) => void }) {
  const { can } = useWorkspace();
  const stop = useAction(() => post(`/runs/${run.id}/stop`));
  const resume = useAction(() => post<Run>(`/runs/${run.id}/resume`).then(onResumed));
  if (!can.run) return null;
  if (isActive(run)) {
    return (
      <ToolButton
        icon={Square}
        label={t('Stop')}
        variant="filled"
        color="red"
        loading={stop.isPending}
        onClick={() => stop.mutate()}
        {...button}
      />
    );
  }
  if (run.kind !== 'run' || !['stopped', 'failed'].includes(run.status)) return null;
  return (
    <ToolButton
      icon={StepForward}
      label={t('Resume')}
      loading={resume.isPending}
      onClick={() => resume.mutate()}
      {...button}
    />
  );
}
