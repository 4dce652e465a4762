import { Alert, Button, Group, MultiSelect } from '@mantine/core';
import { ArrowLeftRight, ChevronDown, ChevronRight } from 'lucide-react';
import { useState } from 'react';
import { findType, useCatalog, type Option } from '../api/catalog';
import { canConnect } from '../canvas/actions';
import { joinSource } from '../document/pipeline';
import { oneOrMore } from '../document/value';
import { useEditor } from '../editor/store';
import { t } from '../i18n';
import { IconButton } from '../ui/buttons';
import { describe } from '../ui/ErrorNote';
import { OptionField } from './OptionField';
import { optionWith, useScope } from './scope';
import { StepName } from './StepName';

const STRUCTURE = ['name', 'type', 'from', 'system'];
/** What a pipeline of each mode would refuse. */
const OF_STREAMS = ['start', 'changes', 'add_columns', 'delay', 'lookup', 'cache'];
const OF_BATCHES = ['incremental', 'before', 'after'];
/** Where to connect comes first, in the order in which one is chosen from the last. */
const LEADING: Option['picker'][] = ['source', 'upload', 'database', 'table', 'partition'];

const rank = ({ picker }: Option) => (LEADING.includes(picker) ? LEADING.indexOf(picker) : LEADING.length);

/** A pipeline on the server cannot read the environment. */
const needsEnvironment = ({ picker, shape }: Option) => !picker && shape.label?.includes('${env:');

export function StepForm() {
  const { step, options, set } = useScope();
  const problems = useEditor((state) => state.problems.get(step.name)) ?? [];
  const misplaced = useEditor((state) => (state.drawn.top.get('mode') === 'stream' ? OF_BATCHES : OF_STREAMS));
  const hasTable = optionWith(options, 'table');
  const shown = options
    .filter(({ name, picker }) => !STRUCTURE.includes(name) && picker !== 'fields' && picker !== 'mapping')
    .filter(({ name }) => !(hasTable && name === 'query'))
    .filter((option) => !needsEnvironment(option) || step.options.has(option.name))
    .filter(({ name }) => !misplaced.includes(name) || step.options.has(name))
    .sort((a, b) => rank(a) - rank(b));
  const advanced = shown.filter((option) => option.advanced);
  const [showsAdvanced, setShowsAdvanced] = useState(advanced.some(({ name }) => step.options.has(name)));
  const visible = [...shown.filter((option) => !option.advanced), ...(showsAdvanced ? advanced : [])];
  const unplaced = problems.filter(({ option }) => !visible.some(({ name }) => name === option));

  const field = (option: Option) => (
    <OptionField
      key={option.name}
      option={option}
      value={step.options.get(option.name)}
      error={problems
        .filter((problem) => problem.option === option.name)
        .map(describe)
        .join('\n')}
      onChange={(value) => set({ [option.name]: value }, option.name)}
    />
  );
  return (
    <>
      <StepName />
      <Sources />
      {visible.filter((option) => !option.advanced).map(field)}
      {advanced.length > 0 && (
        <Button
          variant="subtle"
          color="gray"
          size="compact-sm"
          w="fit-content"
          flex="none"
          aria-expanded={showsAdvanced}
          leftSection={showsAdvanced ? <ChevronDown size={14} /> : <ChevronRight size={14} />}
          onClick={() => setShowsAdvanced(!showsAdvanced)}
        >
          {t('Advanced')}
        </Button>
      )}
      {showsAdvanced && advanced.map(field)}
      {unplaced.length > 0 && (
        <Alert color="orange" p="xs" flex="none" className="prose">
          {unplaced.map(describe).join('\n')}
        </Alert>
      )}
    </>
  );
}

/** The same as drawing wires, for the keyboard. */
function Sources() {
  const catalog = useCatalog();
  const { step, set, disabled } = useScope();
  const steps = useEditor((state) => state.drawn.steps);
  const [isOpen, setOpen] = useState(false);
  const room = findType(catalog, step.type)?.max_inputs;
  if (!room) return null;
  const offered = (isOpen ? steps : []).flatMap(({ name, type: typeName }) => {
    const type = findType(catalog, typeName);
    const exits = type?.exits.length ? type.exits : [undefined];
    return type?.yields_rows && canConnect(name, step.name) ? exits.map((exit) => joinSource(name, exit)) : [];
  });
  return (
    <Group gap={6} align="end" wrap="nowrap">
      <MultiSelect
        flex={1}
        label={room === 2 ? t('Reads from (left, right)') : t('Reads from')}
        searchable
        disabled={disabled}
        dropdownOpened={isOpen}
        onDropdownOpen={() => setOpen(true)}
        onDropdownClose={() => setOpen(false)}
        data={[...new Set([...step.from, ...offered])]}
        value={step.from}
        onChange={(sources) => set({ from: oneOrMore(sources.slice(-room)) })}
      />
      {room === 2 && (
        <IconButton
          icon={ArrowLeftRight}
          label={t('Swap')}
          mb={4}
          disabled={disabled}
          onClick={() => set({ from: oneOrMore(step.from.toReversed()) })}
        />
      )}
    </Group>
  );
}
