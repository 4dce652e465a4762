import { Group, Stack, Text } from '@mantine/core';
import { useMutation } from '@tanstack/react-query';
import { CircleAlert, CircleCheck, Info, PlugZap } from 'lucide-react';
import { post } from '../api/client';
import type { Failure, Problem, Validation } from '../api/types';
import { useWorkspace } from '../api/workspace';
import { t } from '../i18n';
import { Needs } from '../sources/Needs';
import { ToolButton } from '../ui/buttons';
import { Empty } from '../ui/Empty';
import { describe, ErrorNote } from '../ui/ErrorNote';
import { Spinner } from '../ui/Loaded';
import { openStep, useEditor } from './store';

export function Problems({ validation }: { validation?: Validation }) {
  const { base, environment, can } = useWorkspace();
  const text = useEditor((state) => state.pipeline.text);
  const check = useMutation({
    mutationFn: (checked: string) =>
      post<{ problems: Problem[]; notices: (string | Failure)[] }>(`${base}/check`, { text: checked, environment }),
  });
  if (!validation) return <Spinner />;
  const isCurrent = check.variables === text;
  const checked = isCurrent ? check.data : undefined;
  const problems = checked?.problems ?? validation.problems;
  const isClean = problems.length + validation.needs.length === 0;
  const checkButton = can.run && (
    <ToolButton
      icon={PlugZap}
      label={t('Check against the databases')}
      loading={check.isPending}
      onClick={() => check.mutate(text)}
    />
  );
  return (
    <>
      {problems.map((problem, index) => (
        <button key={index} className="plain-button problem-row" onClick={() => problem.step && openStep(problem.step)}>
          <CircleAlert size={15} color="var(--warning)" />
          {problem.step && <b className="link">{problem.step}</b>}
          <span className="prose">{describe(problem)}</span>
          {problem.line && (
            <Text span size="xs" c="dimmed" flex="none">
              {t('line {number}', { number: problem.line })}
            </Text>
          )}
        </button>
      ))}
      {checked?.notices.map((notice, index) => (
        <div key={index} className="problem-row">
          <Info size={15} className="muted" />
          <span className="prose">{typeof notice === 'string' ? notice : describe(notice)}</span>
        </div>
      ))}
      <Stack px={14} py={6} gap="xs">
        <Needs needs={validation.needs} />
        {isCurrent && <ErrorNote error={check.error} />}
        {!isClean && checked && <Group>{checkButton}</Group>}
      </Stack>
      {isClean && (
        <Empty
          compact
          icon={CircleCheck}
          title={checked ? t('The check found no problems') : t('No problems')}
          text={
            checked ? undefined : t('A check also connects, and tries types, privileges and values without writing.')
          }
        >
          {checkButton}
        </Empty>
      )}
    </>
  );
}
