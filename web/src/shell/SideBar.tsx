import { Badge, Tooltip } from '@mantine/core';
import { useMediaQuery } from '@mantine/hooks';
import {
  Activity,
  CalendarClock,
  Database,
  Files,
  History,
  ScrollText,
  Settings,
  ShieldCheck,
  UserCog,
  Users,
  Workflow,
  type LucideIcon,
} from 'lucide-react';
import { Link, useLocation } from 'wouter';
import { useStored } from '../api/queries';
import type { Grant, List } from '../api/types';
import { ALL, useOptionalWorkspace, useUser } from '../api/workspace';
import { t } from '../i18n';

export function SideBar() {
  const [path] = useLocation();
  const { admin } = useUser();
  const administers = useOptionalWorkspace()?.can.administer;
  const isNarrow = useMediaQuery('(max-width: 900px)') || path.startsWith('/pipelines/');
  const grants = useStored<List<Grant>>('/grants', { scope: 'owned', ...ALL }, { refetchInterval: 60_000 });
  const waiting = grants.data?.items.filter(({ status, renewal }) => status === 'pending' || renewal).length;

  const link = (href: string, Icon: LucideIcon, label: string, count = 0) => (
    <Tooltip label={label} position="right" disabled={!isNarrow}>
      <Link href={href} aria-label={label} aria-current={path.startsWith(href) ? 'page' : undefined}>
        <Icon size={16} />
        {!isNarrow && label}
        {!isNarrow && count > 0 && (
          <Badge ml="auto" color="orange">
            {count}
          </Badge>
        )}
      </Link>
    </Tooltip>
  );

  return (
    <nav className="side-bar" data-narrow={isNarrow}>
      <h2>{t('Develop')}</h2>
      {link('/batch', Workflow, t('Batch pipelines'))}
      {link('/streaming', Activity, t('Streaming pipelines'))}
      <h2>{t('Operate')}</h2>
      {link('/runs', History, t('Runs'))}
      {link('/schedules', CalendarClock, t('Schedules'))}
      <h2>{t('Data')}</h2>
      {link('/sources', Database, t('Data sources'))}
      {link('/files', Files, t('Files'))}
      {link('/permissions', ShieldCheck, t('Permissions'), waiting)}
      <h2>{t('Manage')}</h2>
      {link('/project', Users, t('Project and members'))}
      {admin && link('/users', UserCog, t('Users'))}
      {(admin || administers) && link('/audit', ScrollText, t('Audit log'))}
      {admin && link('/settings', Settings, t('Server settings'))}
    </nav>
  );
}
