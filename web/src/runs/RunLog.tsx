import { useQuery } from '@tanstack/react-query';
import { useEffect } from 'react';
import { get } from '../api/client';
import { queryClient } from '../api/queries';
import type { List, Run } from '../api/types';
import { t } from '../i18n';
import { clock } from '../ui/format';
import { Loaded } from '../ui/Loaded';
import { isActive, POLL_MS } from './useRun';
import './runs.css';

interface Line {
  id: number;
  at: number;
  level: string;
  text: string;
}

const PAGE_LINES = 1000;
const MAX_LINES = 2000;

async function readLog(runId: number, known: Line[] = []): Promise<Line[]> {
  const { items } = await get<List<Line>>(`/runs/${runId}/log`, { after: known.at(-1)?.id, limit: PAGE_LINES });
  const lines = [...known, ...items].slice(-MAX_LINES);
  return items.length === PAGE_LINES ? readLog(runId, lines) : lines;
}

export function RunLog({ run }: { run: Run }) {
  const log = useQuery({
    queryKey: ['log', run.id],
    queryFn: ({ queryKey }) => readLog(run.id, queryClient.getQueryData(queryKey)),
    refetchInterval: isActive(run) && POLL_MS,
  });
  const { refetch } = log;
  useEffect(() => void refetch(), [run.status, refetch]);
  return (
    <div className="run-log mono" role="log">
      <Loaded query={log}>
        {(lines) => (
          <div>
            {lines.length === 0 && <span className="muted">{t('Nothing has been logged.')}</span>}
            {lines.map(({ id, at, level, text }) => (
              <p key={id} data-level={level}>
                <time>{clock(at)}</time>
                <span className="prose">{text}</span>
              </p>
            ))}
          </div>
        )}
      </Loaded>
    </div>
  );
}
