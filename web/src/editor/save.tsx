import { Button, Text } from '@mantine/core';
import { applyPatch, diffLines, structuredPatch } from 'diff';
import { ApiError, put } from '../api/client';
import { refreshStored } from '../api/queries';
import type { StoredPipeline } from '../api/types';
import { parsePipeline } from '../document/pipeline';
import { t } from '../i18n';
import { FormDialog } from '../ui/Dialog';
import { openDialog, useDialog } from '../ui/dialogs';
import { DiffView } from '../ui/DiffView';
import { editor, isDirty, setEditor, setText } from './store';

async function write(id: number, text: string, revision: number): Promise<StoredPipeline> {
  const { key } = editor();
  const saved = await put<StoredPipeline>(`/pipelines/${id}`, { text, revision });
  if (editor().key === key) setEditor({ base: { text, revision: saved.revision } });
  void refreshStored();
  return saved;
}

/** Returns false if someone else saved first. The user is then asked what to keep. */
export async function save(id: number): Promise<boolean> {
  const state = editor();
  try {
    if (isDirty(state)) await write(id, state.pipeline.text, state.base.revision);
    return true;
  } catch (error) {
    if (!(error instanceof ApiError && error.reply.current)) throw error;
    openDialog(<ConflictDialog theirs={error.reply.current as StoredPipeline} />);
    return false;
  }
}

/** Their text with my changes, if the two touch different lines. */
function merged(base: string, mine: string, theirs: string): string | undefined {
  const text = applyPatch(theirs, structuredPatch('', '', base, mine, '', '', { context: 2 }));
  return text === false || parsePipeline(text).error ? undefined : text;
}

function ConflictDialog({ theirs }: { theirs: StoredPipeline }) {
  const { close } = useDialog();
  const { base, pipeline } = editor();
  const both = merged(base.text, pipeline.text, theirs.text);
  const lines = diffLines(theirs.text, pipeline.text).flatMap(({ value, added, removed }) =>
    value
      .replace(/\n$/, '')
      .split('\n')
      .map((text) => ({ op: added ? '+' : removed ? '-' : ' ', text })),
  );
  function continueFrom(text: string) {
    setEditor({ base: { text: theirs.text, revision: theirs.revision } });
    setText(text);
    close();
  }
  return (
    <FormDialog
      title={t('{name} saved this pipeline while you were editing', { name: theirs.updated_by })}
      size="xl"
      danger
      action={t('Overwrite with mine')}
      done={t('Saved')}
      onSubmit={() => write(theirs.id, pipeline.text, theirs.revision)}
      extra={
        <>
          {both !== undefined && <Button onClick={() => continueFrom(both)}>{t('Combine both')}</Button>}
          <Button variant="default" onClick={() => continueFrom(theirs.text)}>
            {t('Load theirs')}
          </Button>
        </>
      }
    >
      <Text size="sm">
        {t('Nothing has been overwritten. Lines marked − are only in theirs, and lines marked + only in yours.')}
      </Text>
      <DiffView lines={lines} />
    </FormDialog>
  );
}
