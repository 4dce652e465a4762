import { Modal, SegmentedControl, Stack, Text } from '@mantine/core';
import { useReactFlow } from '@xyflow/react';
import { useState } from 'react';
import { useCatalog } from '../api/catalog';
import { NODE } from '../document/layout';
import { setEditor, useEditor, type Slot } from '../editor/store';
import { t, titleOf } from '../i18n';
import { matches } from '../ui/format';
import { choicesOf } from '../ui/labels';
import { stepLook } from '../ui/looks';
import { SearchBox } from '../ui/Page';
import { Tile } from '../ui/Tile';
import { addComponent, slotAfterSelection } from './actions';
import { componentsOf, GROUPS, type Component, type Group } from './components';

export const DRAG_TYPE = 'application/x-penstock-component';

/** Those with the words in their name come before those that only describe them. */
function useComponents(search: string): Component[] {
  const all = componentsOf(
    useCatalog(),
    useEditor((state) => state.drawn.top.get('mode') === 'stream'),
  );
  const has = (text: string) => search.split(/\s+/).every((word) => matches(text, word));
  const named = all.filter(({ title, id, group }) => has(`${title} ${id} ${titleOf(group)}`));
  return [...named, ...all.filter((component) => !named.includes(component) && has(component.description))];
}

function useAdd() {
  const catalog = useCatalog();
  const { screenToFlowPosition } = useReactFlow();
  return (component: Component, slot = slotAfterSelection(catalog)) => {
    const { left = 0, top = 0, height = 0 } = document.querySelector('.canvas')?.getBoundingClientRect() ?? {};
    addComponent(catalog, component, slot, screenToFlowPosition({ x: left + 64, y: top + height / 3 - NODE.height }));
  };
}

function Entries({
  components,
  showsGroup,
  onChoose,
}: {
  components: Component[];
  showsGroup: boolean;
  onChoose: (component: Component) => void;
}) {
  return (
    <div className="library-entries">
      {components.map((component) => (
        <button
          key={component.id}
          className="plain-button"
          aria-label={
            component.system ? `${component.title} ${titleOf(component.group).toLowerCase()}` : component.title
          }
          title={component.description}
          draggable
          onDragStart={(event) => event.dataTransfer.setData(DRAG_TYPE, JSON.stringify(component))}
          onClick={() => onChoose(component)}
        >
          <Tile {...stepLook(component.type, component.system)} size={32} />
          <span className="clip">
            <b>{component.title}</b> {showsGroup && <span className="muted">{titleOf(component.group)}</span>}
            <Text component="span" display="block" size="xs" c="dimmed" truncate>
              {component.description}
            </Text>
          </span>
        </button>
      ))}
      {components.length === 0 && (
        <Text size="sm" c="dimmed" ta="center" p="md">
          {t('Nothing found')}
        </Text>
      )}
    </div>
  );
}

export function Library() {
  const [search, setSearch] = useState('');
  const [group, setGroup] = useState<Group>('input');
  const components = useComponents(search).filter((component) => search || component.group === group);
  const add = useAdd();
  return (
    <aside className="library" aria-label={t('Component library')}>
      <Stack gap={8} p={10} pb={4}>
        <SearchBox size="xs" placeholder={t('Search components')} value={search} onChange={setSearch} />
        {!search && <SegmentedControl size="xs" data={choicesOf(GROUPS)} value={group} onChange={setGroup} />}
      </Stack>
      <Entries components={components} showsGroup={!!search} onChoose={(component) => add(component)} />
    </aside>
  );
}

/** The library for the keyboard, and for a place that is already wired. */
export function QuickAdd({ slot, onClose }: { slot: Slot; onClose: () => void }) {
  const [search, setSearch] = useState('');
  const fits = ({ group }: Component) => (slot.to ? group === 'transform' : !slot.from || group !== 'input');
  const components = useComponents(search).filter(fits);
  const add = useAdd();
  function close(chosen?: Component) {
    if (chosen) add(chosen, slot);
    setEditor({ slot: undefined });
    onClose();
  }
  return (
    <Modal
      opened
      onClose={() => close()}
      withCloseButton={false}
      padding={0}
      size={420}
      yOffset="16vh"
      returnFocus={false}
      overlayProps={{ backgroundOpacity: 0.2 }}
    >
      <Stack gap={0} mah="56vh">
        <SearchBox
          p={10}
          data-autofocus
          placeholder={t('Add a step')}
          value={search}
          onChange={setSearch}
          onKeyDown={(event) => {
            if (event.key !== 'Enter' || event.nativeEvent.isComposing || !components[0]) return;
            event.stopPropagation();
            close(components[0]);
          }}
        />
        <Entries components={components} showsGroup onChoose={close} />
      </Stack>
    </Modal>
  );
}
