import { Alert, Stack, Text } from '@mantine/core';
import { CircleAlert } from 'lucide-react';
import { ApiError } from '../api/client';
import type { Failure, Problem } from '../api/types';
import { declared, titleOf } from '../i18n';
import { Needs } from '../sources/Needs';

const MAX_PROBLEMS = 8;
const PLACES = ['step', 'table', 'column', 'key'] as const;

export const describe = ({ message, hint }: { message: string; hint?: string }): string =>
  hint ? `${declared(message)} — ${declared(hint)}` : declared(message);

/** The server's own words, where they apply, and a way to ask for any permission that is missing. */
export function ErrorNote({ error }: { error: Error | Failure | null | undefined }) {
  if (!error) return null;
  const failure: Failure & { problems?: Problem[] } = error instanceof ApiError ? error.failure : error;
  const place = PLACES.filter((part) => failure[part]).map((part) => `${titleOf(part)} ${failure[part]}`);
  return (
    <Alert color="red" icon={<CircleAlert size={18} />} p="sm" style={{ flex: 'none' }}>
      <Stack gap={4} className="prose">
        {place.length > 0 && <Text size="xs">{place.join(' · ')}</Text>}
        <Text size="sm" fw={500}>
          {declared(failure.message)}
        </Text>
        {failure.hint && <Text size="xs">{declared(failure.hint)}</Text>}
        {failure.problems?.slice(0, MAX_PROBLEMS).map((problem, index) => (
          <Text size="xs" key={index}>
            {problem.step && `${problem.step}: `}
            {describe(problem)}
          </Text>
        ))}
        <Needs needs={failure.needs} />
      </Stack>
    </Alert>
  );
}
