import { Download, Files, Trash2 } from 'lucide-react';
import { API_ROOT, remove } from '../api/client';
import type { Upload } from '../api/types';
import { useWorkspace } from '../api/workspace';
import { t } from '../i18n';
import { IconButton } from '../ui/buttons';
import { actionsColumn, DataTable } from '../ui/DataTable';
import { confirm } from '../ui/Dialog';
import { download } from '../ui/download';
import { Empty } from '../ui/Empty';
import { dateTime, size } from '../ui/format';
import { Loaded } from '../ui/Loaded';
import { Page } from '../ui/Page';
import { UploadButton, uploadPath, useUploads } from './uploads';

export default function FilesPage() {
  const workspace = useWorkspace();
  const actions = ({ name }: Upload) => (
    <>
      <IconButton
        icon={Download}
        label={t('Download')}
        onClick={() => download(name, API_ROOT + uploadPath(workspace, name))}
      />
      <IconButton
        icon={Trash2}
        label={t('Delete')}
        onClick={() =>
          confirm({
            title: t('Delete {name}?', { name }),
            text: t('This cannot be undone.'),
            action: t('Delete'),
            onSubmit: () => remove(uploadPath(workspace, name)),
          })
        }
      />
    </>
  );
  return (
    <Page
      title={t('Files')}
      description={t('What the file inputs of this project read, and its file outputs write.')}
      actions={workspace.can.run && <UploadButton variant="filled" />}
    >
      <Loaded query={useUploads()}>
        {({ items }) => (
          <DataTable<Upload>
            rows={items}
            columns={[
              { title: t('Name'), cell: ({ name }) => name },
              { title: t('Size'), cell: ({ bytes }) => size(bytes), right: true },
              { title: t('Last change'), cell: ({ modified_at }) => dateTime(modified_at) },
              workspace.can.run && actionsColumn(actions),
            ]}
            empty={
              <Empty
                icon={Files}
                title={t('No files yet')}
                text={t('Upload a CSV, JSON Lines or Parquet file to read it in a pipeline.')}
              />
            }
          />
        )}
      </Loaded>
    </Page>
  );
}
