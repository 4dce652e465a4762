import { Button, Group, InputBase, Popover, Text } from '@mantine/core';
import type { UseQueryResult } from '@tanstack/react-query';
import { ChevronsUpDown } from 'lucide-react';
import { useMemo, useRef, useState, type KeyboardEvent, type ReactNode } from 'react';
import { t } from '../i18n';
import { ErrorNote } from './ErrorNote';
import { matches } from './format';
import { Loaded } from './Loaded';
import { SearchBox } from './Page';
import { VirtualList } from './VirtualList';

const ROW_HEIGHT = 32;

export interface Choice {
  value: string;
  label: string;
  /** Shown at the end of the row. */
  aside?: ReactNode;
}

interface Props {
  label: string;
  value: string;
  onChange: (value: string) => void;
  /** Where the choices come from. It is read again whenever the list opens. */
  query: UseQueryResult;
  choices: Choice[];
  placeholder?: string;
  disabled?: boolean;
  /** Offers the search text itself, for a name with a parameter or one that does not exist yet. */
  allowsAny?: boolean;
  /** Offers to look up the search text as a whole name. */
  onExactMatch?: (name: string) => void;
}

/** A searchable list that stays quick with tens of thousands of choices. */
export function Picker({ label, value, query, placeholder, disabled, ...list }: Props) {
  const [isOpen, setOpen] = useState(false);
  const button = useRef<HTMLButtonElement>(null);
  function close() {
    setOpen(false);
    button.current?.focus();
  }
  function toggle() {
    if (!isOpen) void query.refetch({ cancelRefetch: false });
    setOpen(!isOpen);
  }
  return (
    <Popover opened={isOpen} onChange={setOpen} width="target" shadow="md" offset={4} trapFocus>
      <Popover.Target>
        <InputBase
          ref={button}
          component="button"
          type="button"
          pointer
          flex={1}
          miw={0}
          aria-label={label}
          disabled={disabled}
          rightSection={<ChevronsUpDown size={14} />}
          rightSectionPointerEvents="none"
          onClick={toggle}
        >
          <div className="clip" style={{ color: value ? undefined : 'var(--faint)' }}>
            {value || (placeholder ?? t('Choose…'))}
          </div>
        </InputBase>
      </Popover.Target>
      <Popover.Dropdown p={0} miw={300}>
        <Choices {...list} value={value} query={query} close={close} />
      </Popover.Dropdown>
    </Popover>
  );
}

function Choices(props: Omit<Props, 'label'> & { close: () => void }) {
  const { choices, query, allowsAny, onExactMatch, close } = props;
  const [search, setSearch] = useState('');
  const [active, setActive] = useState(0);
  const shown = useMemo(() => {
    const found = choices.filter(({ label }) => matches(label, search));
    const isNew = allowsAny && search && !found.some(({ label }) => label === search);
    return isNew ? [...found, { value: search, label: t('Use “{name}”', { name: search }) }] : found;
  }, [choices, search, allowsAny]);

  function choose(value: string | undefined, receive = props.onChange) {
    if (value === undefined) return;
    close();
    receive(value);
  }
  function onKeyDown(event: KeyboardEvent) {
    if (event.key === 'ArrowDown') setActive(Math.min(active + 1, shown.length - 1));
    else if (event.key === 'ArrowUp') setActive(Math.max(active - 1, 0));
    else if (event.key === 'Enter' && !event.nativeEvent.isComposing) choose(shown[active]?.value);
    else if (event.key === 'Escape') close();
    else return;
    event.preventDefault();
    event.stopPropagation();
  }

  return (
    <>
      <Group gap={6} p={6} wrap="nowrap">
        <SearchBox
          size="xs"
          flex={1}
          data-mantine-stop-propagation
          placeholder={t('Search by keyword')}
          value={search}
          onChange={(text) => {
            setSearch(text);
            setActive(0);
          }}
          onKeyDown={onKeyDown}
        />
        {onExactMatch && (
          <Button size="xs" variant="default" disabled={!search} onClick={() => choose(search, onExactMatch)}>
            {t('Exact match')}
          </Button>
        )}
      </Group>
      <ErrorNote error={query.error} />
      {shown.length > 0 ? (
        <VirtualList items={shown} rowHeight={ROW_HEIGHT} active={active} style={{ maxHeight: ROW_HEIGHT * 8.5 }}>
          {({ value, label, aside }, index) => (
            <div
              role="option"
              aria-selected={value === props.value}
              className="list-row"
              data-active={index === active}
              style={{ cursor: 'pointer', fontWeight: value === props.value ? 600 : undefined }}
              onClick={() => choose(value)}
            >
              <span className="clip" style={{ flex: 1 }}>
                {label}
              </span>
              {aside}
            </div>
          )}
        </VirtualList>
      ) : (
        !query.error && (
          <Loaded query={query}>
            {() => (
              <Text c="dimmed" size="sm" ta="center" p="md">
                {t('Nothing found')}
              </Text>
            )}
          </Loaded>
        )
      )}
    </>
  );
}
