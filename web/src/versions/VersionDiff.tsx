import { Badge, Group, Stack } from '@mantine/core';
import { useStored } from '../api/queries';
import { DiffView, type DiffLine } from '../ui/DiffView';
import { Loaded } from '../ui/Loaded';

export const DRAFT = 'draft';

interface Diff {
  lines: DiffLine[];
  steps: Record<'added' | 'removed' | 'changed', string[]>;
}

const MARKS = [
  ['added', '+', 'green'],
  ['removed', '−', 'red'],
  ['changed', '~', 'blue'],
] as const;

export function VersionDiff({ pipelineId, from, to }: { pipelineId: number; from: string; to: string }) {
  return (
    <Loaded query={useStored<Diff>(`/pipelines/${pipelineId}/diff`, { from, to }, { gcTime: 0 })}>
      {({ lines, steps }) => (
        <Stack gap="xs">
          <Group gap={4}>
            {MARKS.flatMap(([kind, sign, colour]) =>
              steps[kind].map((name) => (
                <Badge key={name} color={colour}>
                  {sign} {name}
                </Badge>
              )),
            )}
          </Group>
          <DiffView lines={lines} />
        </Stack>
      )}
    </Loaded>
  );
}
