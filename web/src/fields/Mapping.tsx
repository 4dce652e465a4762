import { Group, SegmentedControl, Text } from '@mantine/core';
import { Cable } from 'lucide-react';
import { useMemo } from 'react';
import type { Failure, Field } from '../api/types';
import { useWorkspace } from '../api/workspace';
import { excerptUpTo } from '../document/pipeline';
import { isOptions, pairsOf, textOf } from '../document/value';
import { useEditor } from '../editor/store';
import { useAnswer, useScope } from '../forms/scope';
import { t } from '../i18n';
import { Empty } from '../ui/Empty';
import { ErrorNote } from '../ui/ErrorNote';
import { Spinner } from '../ui/Loaded';
import { FieldTools } from './FieldTools';
import { MappingBoard, type Link } from './MappingBoard';
import { useFieldList } from './useFieldList';

interface Answer {
  target: Field[] | null;
  pairs: { target: string; input: string }[];
  problem: Failure | null;
  /** By the input's type, then the target's name. */
  risks: Record<string, Record<string, string> | undefined>;
}

const BY_HAND = 'by_hand';

export function Mapping() {
  const { step, input, table, set, disabled } = useScope();
  const { can } = useWorkspace();
  const pipeline = useEditor((state) => state.drawn);
  const text = useMemo(() => (step.from.length ? excerptUpTo(pipeline, step.name) : undefined), [pipeline, step]);
  const answer = useAnswer<Answer>('mapping', text, step.name);
  const inputs = input.data?.fields;
  const targets = table.data?.table?.fields ?? answer.data?.target ?? undefined;
  const list = useFieldList(targets ?? (table.isFetching ? undefined : inputs));
  const value = step.options.get('mapping');
  const way = isOptions(value) ? BY_HAND : textOf(value) || 'by_name';

  const links = useMemo((): Link[] => {
    const pairs = isOptions(value)
      ? pairsOf(value).map(([target, input]) => ({ target, input }))
      : (answer.data?.pairs ?? []);
    const types = new Map(inputs?.map(({ name, type }) => [name, type]));
    return pairs.map(({ target, input }) => {
      const risks = answer.data?.risks[types.get(input) ?? ''] ?? {};
      return { target, input, risk: Object.hasOwn(risks, target) ? risks[target] : undefined };
    });
  }, [value, answer.data, inputs]);
  const setLinks = (next: Link[]) => set({ mapping: new Map(next.map(({ target, input }) => [target, input])) });
  const risky = links.filter(({ risk }) => risk).length;

  if (!can.run) {
    return (
      <Empty
        compact
        icon={Cable}
        title={t('No permission')}
        text={t(
          'Fields are read from the databases, which takes the right to run here. The YAML view shows the mapping.',
        )}
      />
    );
  }
  if (step.from.length === 0) {
    return (
      <Empty
        compact
        icon={Cable}
        title={t('No fields yet')}
        text={t('Connect a step to this one, and its fields appear here.')}
      />
    );
  }
  return (
    <>
      <Group gap={6} justify="space-between">
        <SegmentedControl
          size="xs"
          disabled={disabled}
          data={[
            { value: 'by_name', label: t('By name') },
            { value: 'by_row', label: t('By row') },
            { value: BY_HAND, label: t('By hand') },
          ]}
          value={way}
          onChange={(next) =>
            next === BY_HAND ? setLinks(links) : set({ mapping: next === 'by_name' ? undefined : next })
          }
        />
        {!disabled && <FieldTools list={list} />}
      </Group>
      {inputs ? (
        <MappingBoard inputs={inputs} list={list} links={links} onChange={disabled ? undefined : setLinks} />
      ) : (
        input.isFetching && <Spinner />
      )}
      {inputs && (
        <Group justify="space-between" fz="xs" c="dimmed" gap={4}>
          <span>
            {t('{mapped} of {all} fields mapped. Drag from an input field to an output field.', {
              mapped: links.length,
              all: list.entries.length,
            })}
          </span>
          {risky > 0 && (
            <Text size="xs" c="var(--warning)">
              {t('Could lose data: {count}', { count: risky })}
            </Text>
          )}
        </Group>
      )}
      <ErrorNote error={input.error ?? list.error ?? answer.error ?? answer.data?.problem} />
    </>
  );
}
