import { useWindowEvent } from '@mantine/hooks';
import { useEffect, useLayoutEffect } from 'react';
import type { StoredPipeline } from '../api/types';
import { useWorkspace } from '../api/workspace';
import { editor, follow, isDirty, load, setEditor, useEditor, type Base } from './store';

/**
 * Loads the editor, and follows the server's copy while nothing is unsaved. Unsaved text is kept in the tab's storage,
 * so it outlasts a visit to another page, a reload and a new login. Returns whether the editor is ready.
 */
export function useDraft({ id, text, revision }: StoredPipeline): boolean {
  const { user, environment, can } = useWorkspace();
  const key = `penstock.draft.${user.id}.${environment}.${id}.${can.edit}`;

  useLayoutEffect(() => {
    const stored = { text, revision };
    const state = editor();
    if (state.key !== key) {
      const draft = JSON.parse(sessionStorage.getItem(key) ?? 'null') as { base: Base; text: string } | null;
      load(key, draft?.base ?? stored, draft?.text ?? text, !can.edit);
    } else if (revision >= state.base.revision) {
      if (text === state.base.text) setEditor({ base: stored });
      else if (!isDirty(state)) follow(stored);
    }
  }, [key, text, revision, can.edit]);

  useEffect(
    () =>
      useEditor.subscribe((state, before) => {
        if (state.pipeline === before.pipeline && state.base === before.base) return;
        sessionStorage.removeItem(state.key);
        if (!isDirty(state)) return;
        try {
          sessionStorage.setItem(state.key, JSON.stringify({ base: state.base, text: state.pipeline.text }));
        } catch {
          // The storage is full or turned off. The browser still warns before the tab is left.
        }
      }),
    [],
  );

  useWindowEvent('beforeunload', (event) => isDirty(editor()) && event.preventDefault());
  return useEditor((state) => state.key === key);
}
