import { useDebouncedValue } from '@mantine/hooks';
import { keepPreviousData } from '@tanstack/react-query';
import { useEffect, useMemo } from 'react';
import { useLive, useStored } from '../api/queries';
import type { List, Problem, Run, Validation } from '../api/types';
import { useWorkspace } from '../api/workspace';
import { t } from '../i18n';
import { useRun } from '../runs/useRun';
import { editor, setEditor, useEditor } from './store';

const TYPING_MS = 250;

/** Validates the text after each edit, and hands each step its problems. */
export function useValidation() {
  const { base, environment } = useWorkspace();
  const [text] = useDebouncedValue(
    useEditor((state) => state.pipeline.text),
    TYPING_MS,
  );
  const { data, error } = useLive<Validation>(
    `${base}/validate`,
    { text, environment },
    { placeholderData: keepPreviousData, staleTime: 0, gcTime: 0 },
  );
  const validation = useMemo((): Validation | undefined => {
    return error
      ? { problems: [{ step: null, option: null, message: error.message }], needs: [], parameters: [] }
      : data;
  }, [data, error]);

  useEffect(() => {
    const problems = new Map<string, Problem[]>();
    const add = (problem: Problem) =>
      problems.set(problem.step ?? '', [...(problems.get(problem.step ?? '') ?? []), problem]);
    validation?.problems.forEach(add);
    for (const { name, options } of editor().drawn.steps) {
      if (!validation?.needs.some(({ source }) => source === options.get('connection'))) continue;
      add({ step: name, option: null, message: t('A permission on the data source is missing') });
    }
    setEditor({ problems });
  }, [validation]);
  return validation;
}

/** Follows the pipeline's latest run, whoever started it. */
export function useLatestRun(pipelineId: number) {
  const { base, environment } = useWorkspace();
  const query = { pipeline_id: pipelineId, environment, limit: 1 };
  const latest = useStored<List<Run>>(`${base}/runs`, query, { refetchInterval: 5000 }).data?.items[0];
  const run = useRun(latest?.id).data;
  useEffect(() => setEditor({ run }), [run]);
}
