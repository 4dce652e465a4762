import { FileButton, type ButtonProps } from '@mantine/core';
import { Upload as UploadIcon } from 'lucide-react';
import { useRef } from 'react';
import { put, withQuery } from '../api/client';
import { refreshLive, useStored } from '../api/queries';
import type { List, Upload } from '../api/types';
import { useWorkspace, type Workspace } from '../api/workspace';
import { t } from '../i18n';
import { ToolButton } from '../ui/buttons';
import { confirm } from '../ui/Dialog';
import { useAction } from '../ui/useAction';

export const uploadPath = ({ base, environment }: Workspace, name: string) =>
  withQuery(`${base}/uploads/${encodeURIComponent(name)}`, { environment });

export function useUploads() {
  const { base, environment } = useWorkspace();
  return useStored<List<Upload>>(`${base}/uploads`, { environment });
}

export function UploadButton({ onUploaded, ...button }: ButtonProps & { onUploaded?: (name: string) => void }) {
  const workspace = useWorkspace();
  const existing = useUploads().data?.items;
  const reset = useRef<() => void>(null);
  async function send(file: File) {
    await put(uploadPath(workspace, file.name), file);
    void refreshLive();
    onUploaded?.(file.name);
  }
  const upload = useAction(send, t('File uploaded'));
  function choose(file: File | null) {
    reset.current?.();
    if (!file) return;
    if (!existing?.some(({ name }) => name === file.name)) return upload.mutate(file);
    confirm({
      title: t('Replace {name}?', { name: file.name }),
      text: t('The project already has a file of this name.'),
      action: t('Replace'),
      onSubmit: () => send(file),
    });
  }
  return (
    <FileButton onChange={choose} resetRef={reset}>
      {({ onClick }) => (
        <ToolButton
          icon={UploadIcon}
          label={t('Upload')}
          size="sm"
          loading={upload.isPending}
          onClick={onClick}
          {...button}
        />
      )}
    </FileButton>
  );
}
