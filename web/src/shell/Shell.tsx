import { Compass } from 'lucide-react';
import { lazy, useMemo, type ReactNode } from 'react';
import { Redirect, Route, Switch, useLocation } from 'wouter';
import type { Project } from '../api/types';
import { useChoice, useProjects, useUser, WorkspaceContext, workspaceOf } from '../api/workspace';
import { t } from '../i18n';
import { Boundary } from '../ui/Boundary';
import { Dialogs } from '../ui/dialogs';
import { Empty } from '../ui/Empty';
import { Loaded } from '../ui/Loaded';
import { SideBar } from './SideBar';
import { TopBar } from './TopBar';

const Account = lazy(() => import('../team/AccountPage'));
const Audit = lazy(() => import('../team/AuditPage'));
const Editor = lazy(() => import('../editor/EditorPage'));
const Files = lazy(() => import('../sources/FilesPage'));
const NoProject = lazy(() => import('../team/NoProjectPage'));
const Permissions = lazy(() => import('../sources/PermissionsPage'));
const Pipelines = lazy(() => import('../pipelines/PipelinesPage'));
const Members = lazy(() => import('../team/ProjectPage'));
const Run = lazy(() => import('../runs/RunPage'));
const Runs = lazy(() => import('../runs/RunsPage'));
const Schedules = lazy(() => import('../schedules/SchedulesPage'));
const Settings = lazy(() => import('../team/SettingsPage'));
const Sources = lazy(() => import('../sources/SourcesPage'));
const Users = lazy(() => import('../team/UsersPage'));

export function Shell() {
  return <Loaded query={useProjects()}>{({ items }) => <Frame projects={items} />}</Loaded>;
}

function Frame({ projects }: { projects: Project[] }) {
  const user = useUser();
  const [path] = useLocation();
  const { projectId, environment } = useChoice();
  const project = projects.find(({ id }) => id === projectId) ?? projects[0];
  const workspace = useMemo(
    () => (project ? workspaceOf(user, project, environment) : null),
    [user, project, environment],
  );
  const inProject = (page: ReactNode) => (workspace ? page : <NoProject />);
  const pages = {
    '/batch': inProject(<Pipelines mode="batch" />),
    '/streaming': inProject(<Pipelines mode="stream" />),
    '/pipelines/:id': inProject(<Editor />),
    '/runs': inProject(<Runs />),
    '/runs/:id': inProject(<Run />),
    '/schedules': inProject(<Schedules />),
    '/files': inProject(<Files />),
    '/project': inProject(<Members />),
    '/sources': <Sources />,
    '/permissions': <Permissions />,
    '/users': <Users />,
    '/audit': <Audit />,
    '/settings': <Settings />,
    '/account': <Account />,
    '/': <Redirect to="/batch" replace />,
    '/setup': <Redirect to="/batch" replace />,
    '*': <Empty icon={Compass} title={t('There is no such page')} />,
  };
  return (
    <WorkspaceContext value={workspace}>
      <div className="shell">
        <TopBar projects={projects} />
        <SideBar />
        <main>
          <Boundary key={`${path} ${project?.id} ${workspace?.environment}`}>
            <Switch>
              {Object.entries(pages).map(([pattern, page]) => (
                <Route key={pattern} path={pattern}>
                  {page}
                </Route>
              ))}
            </Switch>
          </Boundary>
        </main>
      </div>
      <Dialogs />
    </WorkspaceContext>
  );
}
