import { autocompletion, closeBrackets, type Completion } from '@codemirror/autocomplete';
import { defaultKeymap, history, historyKeymap } from '@codemirror/commands';
import { StandardSQL, keywordCompletionSource } from '@codemirror/lang-sql';
import { yaml } from '@codemirror/lang-yaml';
import { HighlightStyle, syntaxHighlighting } from '@codemirror/language';
import { setDiagnostics } from '@codemirror/lint';
import { Annotation, EditorState, Transaction, type Extension } from '@codemirror/state';
import { EditorView, keymap, lineNumbers, placeholder } from '@codemirror/view';
import { tags } from '@lezer/highlight';
import { useEffect, useRef } from 'react';
import './code.css';

export interface Column {
  name: string;
  type?: string;
}

export interface Mark {
  line: number;
  message: string;
}

interface Props {
  value: string;
  onChange?: (value: string) => void;
  label: string;
  language: 'sql' | 'yaml' | 'text';
  /** A `page` has line numbers and fills its parent. A `field` grows with its text. */
  variant?: 'page' | 'field';
  hint?: string;
  columns?: Column[];
  /** What encloses a column's name that is more than a word. */
  quote?: string;
  marks?: Mark[];
  /** An offset to scroll to. */
  reveal?: number;
}

const colours = HighlightStyle.define([
  { tag: [tags.keyword, tags.propertyName, tags.definition(tags.propertyName)], color: 'var(--code-keyword)' },
  { tag: [tags.string, tags.special(tags.string)], color: 'var(--code-string)' },
  { tag: [tags.number, tags.bool, tags.null, tags.typeName], color: 'var(--code-number)' },
  { tag: tags.comment, color: 'var(--muted)', fontStyle: 'italic' },
]);

const fromOutside = Annotation.define<boolean>();

function completionOf({ name, type }: Column, quote: string): Completion {
  const isWord = /^[\p{L}_][\p{L}\p{N}_]*$/u.test(name) && (quote === '`' || name === name.toLowerCase());
  const apply = isWord ? name : quote + name.replaceAll(quote, quote + quote) + quote;
  return { label: name, detail: type, apply, boost: 50 };
}

function sqlSupport(props: { current: Props }): Extension {
  return [
    StandardSQL.language,
    closeBrackets(),
    autocompletion({
      icons: false,
      override: [
        (context) => {
          const word = context.matchBefore(/[\p{L}\p{N}_]+/u);
          if (!word && !context.explicit) return null;
          const { columns = [], quote = '"' } = props.current;
          return { from: word?.from ?? context.pos, options: columns.map((column) => completionOf(column, quote)) };
        },
        keywordCompletionSource(StandardSQL, true),
      ],
    }),
  ];
}

export function CodeEditor(props: Props) {
  const { value, label, language, variant = 'field', hint = '', marks, reveal } = props;
  const isReadOnly = !props.onChange;
  const parent = useRef<HTMLDivElement>(null);
  const view = useRef<EditorView>(null);
  const latest = useRef(props);
  useEffect(() => {
    latest.current = props;
  });

  useEffect(() => {
    const editor = new EditorView({
      parent: parent.current!,
      doc: latest.current.value,
      extensions: [
        history(),
        keymap.of([...defaultKeymap, ...historyKeymap]),
        syntaxHighlighting(colours),
        placeholder(hint),
        { sql: sqlSupport(latest), yaml: yaml(), text: [] }[language],
        variant === 'page' ? lineNumbers() : EditorView.lineWrapping,
        EditorState.readOnly.of(isReadOnly),
        EditorView.contentAttributes.of({ 'aria-label': label }),
        EditorView.updateListener.of(({ docChanged, transactions, state }) => {
          if (docChanged && !transactions.some((transaction) => transaction.annotation(fromOutside))) {
            latest.current.onChange?.(state.doc.toString());
          }
        }),
      ],
    });
    view.current = editor;
    return () => editor.destroy();
  }, [label, language, variant, hint, isReadOnly]);

  useEffect(() => {
    const editor = view.current!;
    if (editor.state.doc.eq(editor.state.toText(value))) return;
    editor.dispatch({
      changes: { from: 0, to: editor.state.doc.length, insert: value },
      annotations: [fromOutside.of(true), Transaction.addToHistory.of(false)],
    });
  }, [value]);

  useEffect(() => {
    if (!marks) return;
    const { state } = view.current!;
    const diagnostics = marks.map(({ line, message }) => {
      const { from, to, text } = state.doc.line(Math.min(Math.max(line, 1), state.doc.lines));
      return { from: from + text.length - text.trimStart().length, to, message, severity: 'error' as const };
    });
    view.current!.dispatch(setDiagnostics(state, diagnostics));
  }, [marks]);

  useEffect(() => {
    if (reveal === undefined) return;
    const offset = Math.min(reveal, view.current!.state.doc.length);
    view.current!.dispatch({ effects: EditorView.scrollIntoView(offset, { y: 'center' }) });
  }, [reveal]);

  return <div ref={parent} className={`code code-${variant}`} />;
}
