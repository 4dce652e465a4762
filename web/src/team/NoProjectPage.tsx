import { FolderKanban } from 'lucide-react';
import { useUser } from '../api/workspace';
import { t } from '../i18n';
import { Empty } from '../ui/Empty';
import { NewProjectButton } from './NewProjectDialog';

export default function NoProjectPage() {
  return useUser().admin ? (
    <Empty
      icon={FolderKanban}
      title={t('Start with a project')}
      text={t('A project holds pipelines, their runs, and the people who work on them.')}
    >
      <NewProjectButton />
    </Empty>
  ) : (
    <Empty
      icon={FolderKanban}
      title={t('You are in no project yet')}
      text={t('Ask an administrator to add you to one.')}
    />
  );
}
