import { useWindowEvent } from '@mantine/hooks';
import { useReactFlow } from '@xyflow/react';
import { useCatalog } from '../api/catalog';
import { previewStep } from '../editor/Preview';
import { editor, isEditable, openStep, redo, setEditor, undo } from '../editor/store';
import { isDialogOpen } from '../ui/dialogs';
import {
  nudge,
  paste,
  removeSelection,
  selectedSteps,
  selectionAsText,
  slotAfterSelection,
  tidy,
  walk,
} from './actions';

export const GRID = 8;
export const FIT = { maxZoom: 1, padding: '40px' } as const;
// Before a dialog closes on Escape, so that the same key does not close the panel too.
const FIRST = { capture: true };

const ARROWS = { left: [-1, 0], right: [1, 0], up: [0, -1], down: [0, 1] } as const;
const OWN_KEYS = 'input:not([type=radio]), textarea, [contenteditable], [role=dialog], [role=menu], .step-panel';

const isForCanvas = ({ target }: Event) =>
  !isDialogOpen() && !editor().slot && !(target instanceof Element && target.closest(OWN_KEYS));

function chordOf({ key, ctrlKey, metaKey, shiftKey, altKey }: KeyboardEvent): string {
  const held = [(ctrlKey || metaKey) && 'mod', altKey && 'alt', shiftKey && 'shift'];
  return [...held, key.toLowerCase()].filter(Boolean).join('+');
}

export function useCanvasKeys() {
  const catalog = useCatalog();
  const { fitView } = useReactFlow();
  const withSelected = (action: (name: string) => void) => () => {
    const [step] = selectedSteps();
    if (step) action(step.name);
  };
  const commands = new Map<string, () => unknown>([
    ['mod+z', undo],
    ['mod+shift+z', redo],
    ['mod+y', redo],
    ['mod+a', () => setEditor({ selection: new Set(editor().places.keys()) })],
    ['mod+d', () => paste(selectionAsText())],
    ['delete', removeSelection],
    ['backspace', removeSelection],
    ['enter', withSelected(openStep)],
    ['escape', () => setEditor(editor().panel ? { panel: undefined } : { selection: new Set() })],
    ['a', () => isEditable(editor()) && setEditor({ slot: slotAfterSelection(catalog) })],
    ['p', withSelected((name) => previewStep(catalog, name))],
    ['l', () => (tidy(), fitView(FIT))],
    ['f', () => fitView(FIT)],
    ...Object.entries(ARROWS).flatMap(([name, [dx, dy]]): [string, () => void][] => [
      [`arrow${name}`, () => walk(dx, dy)],
      [`shift+arrow${name}`, () => nudge(2 * GRID * dx, 2 * GRID * dy)],
    ]),
  ]);

  useWindowEvent(
    'keydown',
    (event) => {
      const chord = chordOf(event);
      const command = commands.get(chord);
      const isOnControl = event.target instanceof Element && event.target.closest('button, a, input');
      const controlTakesIt = isOnControl && (chord === 'enter' || chord.startsWith('arrow'));
      if (!command || controlTakesIt || !isForCanvas(event)) return;
      event.preventDefault();
      command();
    },
    FIRST,
  );

  function copy(event: ClipboardEvent): boolean {
    const text = isForCanvas(event) && !getSelection()?.toString() && selectionAsText();
    if (!text) return false;
    event.clipboardData?.setData('text/plain', text);
    event.preventDefault();
    return true;
  }
  useWindowEvent('copy', copy);
  useWindowEvent('cut', (event) => copy(event) && removeSelection());
  useWindowEvent('paste', (event) => isForCanvas(event) && paste(event.clipboardData?.getData('text/plain') ?? ''));
}
