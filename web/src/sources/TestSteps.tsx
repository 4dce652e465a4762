import { Group, Stack, Text } from '@mantine/core';
import { CircleCheck, CircleDashed, CircleX } from 'lucide-react';
import { t, titleOf } from '../i18n';
import { describe } from '../ui/ErrorNote';

export interface TestResult {
  ok: boolean;
  steps: { name: string; status: 'passed' | 'failed' | 'skipped'; message: string; hint?: string }[];
}

const ICONS = {
  passed: <CircleCheck size={17} color="var(--good)" />,
  failed: <CircleX size={17} color="var(--bad)" />,
  skipped: <CircleDashed size={17} color="var(--faint)" />,
};

export function TestSteps({ steps }: TestResult) {
  const titles: Partial<Record<string, string>> = {
    reach: t('Reach the server'),
    login: t('Log in'),
    list: t('List tables'),
  };
  return (
    <Stack className="card" role="list" gap={8} p="sm">
      {steps.map((step) => (
        <Group key={step.name} role="listitem" gap="xs" wrap="nowrap" align="start">
          {ICONS[step.status]}
          <Text size="sm" fw={500} w={130} flex="none" lh={1.3}>
            {titles[step.name] ?? titleOf(step.name)}
          </Text>
          <Text size="xs" c="dimmed" className="prose">
            {step.status === 'failed'
              ? describe(step)
              : [titleOf(step.status), step.message].filter(Boolean).join(' · ')}
          </Text>
        </Group>
      ))}
    </Stack>
  );
}
