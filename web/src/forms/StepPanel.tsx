import { Button, Tabs, Text } from '@mantine/core';
import { Eye, X } from 'lucide-react';
import { useState } from 'react';
import { findType, useCatalog } from '../api/catalog';
import { useWorkspace } from '../api/workspace';
import { kindOf, plain } from '../canvas/components';
import { findStep, type Step } from '../document/pipeline';
import { previewStep } from '../editor/Preview';
import { setEditor, useEditor } from '../editor/store';
import { InputFields } from '../fields/InputFields';
import { Mapping } from '../fields/Mapping';
import { t } from '../i18n';
import { IconButton, ToolButton } from '../ui/buttons';
import { stepLook } from '../ui/looks';
import { Tile } from '../ui/Tile';
import { optionWith, ScopeContext, useStepScope } from './scope';
import { StepForm } from './StepForm';
import { rename } from './StepName';

export default function StepPanel() {
  const step = useEditor(({ drawn, panel }) => findStep(drawn, panel?.step));
  return step && <Panel step={step} />;
}

function close() {
  setEditor({ panel: undefined });
  document.querySelector<HTMLElement>('.canvas')?.focus();
}

/** Each change goes into the pipeline at once. Cancel puts back what the step had when the panel opened. */
function Panel({ step }: { step: Step }) {
  const catalog = useCatalog();
  const { can } = useWorkspace();
  const scope = useStepScope(step);
  const [original] = useState(step);
  const [tab, setTab] = useState<string | null>('settings');
  const kind = kindOf(catalog, step.type, scope.system);
  const maps = optionWith(scope.options, 'mapping');

  function cancel() {
    const keys = [...step.options.keys(), ...original.options.keys()].filter((key) => key !== 'name' && key !== 'from');
    scope.set(Object.fromEntries(keys.map((key) => [key, original.options.get(key)])));
    if (step.name !== original.name) rename(step.name, original.name);
    close();
  }

  return (
    <ScopeContext value={scope}>
      <aside className="step-panel" aria-label={t('Step settings')} data-wide={tab === 'fields'}>
        <header>
          <Tile {...stepLook(step.type, scope.system)} size={36} />
          <div style={{ flex: 1, minWidth: 0 }}>
            <Text component="h2" fw={600} lh={1.3}>
              {kind}
            </Text>
            <Text size="xs" c="dimmed">
              {plain(findType(catalog, step.type)?.description ?? '')}
            </Text>
          </div>
          <IconButton icon={X} label={t('Close')} onClick={close} />
        </header>
        <Tabs value={tab} onChange={setTab}>
          <Tabs.List px={8}>
            <Tabs.Tab value="settings">{t('Settings')}</Tabs.Tab>
            {optionWith(scope.options, 'fields') && (
              <Tabs.Tab value="fields">{maps ? t('Field mapping') : t('Output fields')}</Tabs.Tab>
            )}
          </Tabs.List>
        </Tabs>
        <div className="step-panel-content" key={tab}>
          {tab === 'settings' ? <StepForm /> : maps ? <Mapping /> : <InputFields />}
        </div>
        <footer>
          {can.run && <ToolButton icon={Eye} label={t('Preview')} onClick={() => previewStep(catalog, step.name)} />}
          <span style={{ flex: 1 }} />
          {!scope.disabled && (
            <Button size="xs" variant="default" onClick={cancel}>
              {t('Cancel')}
            </Button>
          )}
          <Button size="xs" miw={72} onClick={close}>
            {t('OK')}
          </Button>
        </footer>
      </aside>
    </ScopeContext>
  );
}
