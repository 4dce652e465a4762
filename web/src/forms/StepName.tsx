import { TextInput } from '@mantine/core';
import { useState } from 'react';
import { renameStep } from '../document/edits';
import { isStepName } from '../document/names';
import { findStep } from '../document/pipeline';
import { applyToGraph, editor, setEditor } from '../editor/store';
import { t } from '../i18n';
import { useScope } from './scope';

export function rename(oldName: string, newName: string) {
  const { panel, pipeline } = editor();
  if (findStep(pipeline, newName)) return;
  applyToGraph(renameStep(oldName, newName), `name ${panel?.id}`);
  setEditor({ panel: panel && { ...panel, step: newName }, selection: new Set([newName]) });
}

export function StepName() {
  const { step, disabled } = useScope();
  const [refused, setRefused] = useState<{ name: string; reason: string }>();
  function change(name: string) {
    const isTaken = name !== step.name && findStep(editor().pipeline, name);
    const reason = isTaken
      ? t('This name is taken')
      : !isStepName(name) && t('Use Chinese characters, letters, digits and _, at most 64');
    setRefused(reason ? { name, reason } : undefined);
    if (!reason) rename(step.name, name);
  }
  return (
    <TextInput
      label={t('Step name')}
      disabled={disabled}
      value={refused?.name ?? step.name}
      error={refused?.reason}
      onChange={(event) => change(event.currentTarget.value)}
    />
  );
}
