import { createContext, Suspense, use, useEffect, type ReactNode } from 'react';
import { useLocation } from 'wouter';
import { create } from 'zustand';

const useOpenDialogs = create<{ id: number; dialog: ReactNode }[]>(() => []);
let lastId = 0;

/** Shows a dialog above those that are open. */
export function openDialog(dialog: ReactNode) {
  useOpenDialogs.setState((open) => [...open, { id: ++lastId, dialog }], true);
}

export const isDialogOpen = () => useOpenDialogs.getState().length > 0;

const DialogContext = createContext({ close: () => {}, isTop: true });
export const useDialog = () => use(DialogContext);

export function Dialogs() {
  // A dialog belongs to the page that opened it.
  const [path] = useLocation();
  useEffect(() => () => useOpenDialogs.setState([], true), [path]);

  return useOpenDialogs().map(({ id, dialog }, index, { length }) => {
    const close = () => useOpenDialogs.setState((open) => open.filter((other) => other.id !== id), true);
    return (
      <DialogContext key={id} value={{ close, isTop: index === length - 1 }}>
        <Suspense>{dialog}</Suspense>
      </DialogContext>
    );
  });
}
