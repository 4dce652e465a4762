import { useStored } from '../api/queries';
import type { Run, RunDetail } from '../api/types';

export const POLL_MS = 1000;

export const isActive = (run: Run | undefined): boolean => run?.status === 'queued' || run?.status === 'running';

export const elapsedOf = ({ started_at, ended_at }: Run): number | null =>
  started_at === null ? null : Math.max((ended_at ?? Date.now()) - started_at, 0);

/** A run, kept fresh until it ends. */
export const useRun = (id: number | undefined) =>
  useStored<RunDetail>(`/runs/${id}`, undefined, {
    enabled: id !== undefined,
    refetchInterval: ({ state }) => isActive(state.data) && POLL_MS,
  });
