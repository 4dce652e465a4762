import { Group, Kbd, SimpleGrid, Text } from '@mantine/core';
import { t } from '../i18n';
import { Dialog } from '../ui/Dialog';

export function ShortcutsDialog() {
  const shortcuts = [
    ['A', t('Add a step')],
    ['Enter', t('Configure')],
    ['P', t('Preview')],
    ['← ↑ → ↓', t('Select a neighbour')],
    ['Shift ←', t('Move')],
    ['Delete', t('Delete')],
    ['Ctrl C V', t('Copy and paste')],
    ['Ctrl D', t('Duplicate')],
    ['Ctrl A', t('Select all')],
    ['Shift', t('Drag to select several')],
    ['Ctrl Z', t('Undo')],
    ['Ctrl Shift Z', t('Redo')],
    ['L', t('Tidy up')],
    ['F', t('Fit to view')],
    ['Ctrl S', t('Save')],
    ['Ctrl Enter', t('Run')],
  ] as const;
  return (
    <Dialog title={t('Keyboard shortcuts')} size={640}>
      <SimpleGrid cols={2} spacing={40} verticalSpacing="xs">
        {shortcuts.map(([keys, action]) => (
          <Group key={keys} gap={4}>
            <Text size="sm" flex={1}>
              {action}
            </Text>
            {keys.split(' ').map((key) => (
              <Kbd key={key}>{key}</Kbd>
            ))}
          </Group>
        ))}
      </SimpleGrid>
    </Dialog>
  );
}
