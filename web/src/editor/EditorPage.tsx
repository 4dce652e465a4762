import { Button } from '@mantine/core';
import { useDocumentTitle, useLocalStorage } from '@mantine/hooks';
import { ReactFlowProvider } from '@xyflow/react';
import { GitBranch } from 'lucide-react';
import { lazy, Suspense } from 'react';
import { useParams, useSearchParams } from 'wouter';
import { ApiError } from '../api/client';
import { useStored } from '../api/queries';
import type { StoredPipeline } from '../api/types';
import { useChoice, useProjectOf, useWorkspace } from '../api/workspace';
import { Canvas } from '../canvas/Canvas';
import { Library } from '../canvas/Library';
import { findStep } from '../document/pipeline';
import { t } from '../i18n';
import { Empty } from '../ui/Empty';
import { Loaded } from '../ui/Loaded';
import { Dock } from './Dock';
import { useEditor } from './store';
import { Toolbar, type View } from './Toolbar';
import { useDraft } from './useDraft';
import { useLatestRun, useValidation } from './useFindings';
import './editor.css';

const StepPanel = lazy(() => import('../forms/StepPanel'));
const YamlView = lazy(() => import('./YamlView'));

export default function EditorPage() {
  const { environment, isDevProd } = useWorkspace();
  // The default is left to the server, since a link may lead into a project of the other kind.
  const query = isDevProd && environment === 'prod' ? { environment } : {};
  const stored = useStored<StoredPipeline>(`/pipelines/${Number(useParams().id)}`, query, { gcTime: 0 });
  const isHere = useProjectOf(stored.data?.project_id);
  if ('environment' in query && stored.error instanceof ApiError && stored.error.status === 409 && !stored.data)
    return <Unpublished />;
  return <Loaded query={stored}>{(data) => isHere && <Draft stored={data} />}</Loaded>;
}

const Unpublished = () => (
  <Empty
    icon={GitBranch}
    title={t('Not in production')}
    text={t('Production shows the pipelines that have been published.')}
  >
    <Button onClick={() => useChoice.setState({ environment: 'dev' })}>{t('Go to Development')}</Button>
  </Empty>
);

function Draft({ stored }: { stored: StoredPipeline }) {
  useDocumentTitle(`${stored.name} · Penstock`);
  return (
    useDraft(stored) && (
      <ReactFlowProvider>
        <Editor stored={stored} />
      </ReactFlowProvider>
    )
  );
}

function Editor({ stored }: { stored: StoredPipeline }) {
  const [search, setSearch] = useSearchParams();
  const view = (search.get('view') ?? 'canvas') as View;
  const [wantsLibrary, setWantsLibrary] = useLocalStorage({
    key: 'penstock.library',
    defaultValue: true,
    getInitialValueInEffect: false,
  });
  const readOnly = useEditor((state) => state.readOnly);
  const panelId = useEditor(({ panel, drawn }) => findStep(drawn, panel?.step) && panel?.id);
  const validation = useValidation();
  useLatestRun(stored.id);
  const hasCanvas = view !== 'yaml';
  const showsLibrary = wantsLibrary && hasCanvas && !readOnly;
  return (
    <div className="editor">
      <Toolbar
        stored={stored}
        parameters={validation?.parameters ?? []}
        view={view}
        onView={(next) => setSearch({ view: next }, { replace: true })}
        library={
          hasCanvas && !readOnly ? { isOpen: showsLibrary, toggle: () => setWantsLibrary(!wantsLibrary) } : undefined
        }
      />
      <div className="editor-body">
        {showsLibrary && <Library />}
        <div className="editor-middle">
          <div className="editor-views">
            {hasCanvas && <Canvas />}
            <Suspense fallback={<div />}>{view !== 'canvas' && <YamlView problems={validation?.problems} />}</Suspense>
          </div>
          <Dock validation={validation} />
        </div>
        <Suspense>{panelId !== undefined && <StepPanel key={panelId} />}</Suspense>
      </div>
    </div>
  );
}
