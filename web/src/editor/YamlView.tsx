import { useMemo } from 'react';
import type { Problem } from '../api/types';
import { findStep, offsetOf } from '../document/pipeline';
import { t } from '../i18n';
import { CodeEditor } from '../ui/CodeEditor';
import { describe } from '../ui/ErrorNote';
import { editor, setText, useEditor } from './store';

export default function YamlView({ problems }: { problems?: Problem[] }) {
  const text = useEditor((state) => state.pipeline.text);
  const readOnly = useEditor((state) => state.readOnly);
  const [selected] = useEditor((state) => state.selection);
  const marks = useMemo(
    () =>
      (problems ?? []).flatMap((problem) => (problem.line ? [{ line: problem.line, message: describe(problem) }] : [])),
    [problems],
  );
  const reveal = useMemo(() => {
    const step = findStep(editor().pipeline, selected);
    return step && offsetOf(editor().pipeline, step);
  }, [selected]);
  return (
    <CodeEditor
      label={t('Pipeline text')}
      language="yaml"
      variant="page"
      value={text}
      marks={marks}
      reveal={reveal}
      onChange={readOnly ? undefined : (next) => setText(next, 'yaml')}
    />
  );
}
